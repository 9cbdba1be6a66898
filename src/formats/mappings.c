#include "formats/mappings.h"

#include <limits.h>

#include "base/text.h"
#include "binary/naming.h"
#include "binary/regular_file.h"

// No linker places a fixed program higher, and no loader places a movable one this low.
#define HIGHEST_LINKED_BASE 0x8048000
#define MAX_MAPPINGS_TO_OPEN 4096

void mappings_deinit(struct mappings *mappings)
{
    FOR_EACH (image, &mappings->images)
        image_destroy(*image);
    vector_deinit(&mappings->images);
    vector_deinit(&mappings->list);
}

static struct error *open_image(const char *path, struct image **image, struct stat *status)
{
    AUTO_CLOSE int fd = open_regular_file(-1, path);
    if (fd < 0 || fstat(fd, status) != 0)
        return error_from_errno("cannot open %s", path);
    return image_open(fd, path, -1, image);
}

static bool has_build_id(const struct profile *profile, const struct foreign_mapping *mapping,
                         const struct image *image)
{
    return mapping->build_id &&
           strcmp(profile_text(profile, mapping->build_id), image->build_id) == 0;
}

// The one with the file's build ID, else the one with its name, else the first.
static const struct foreign_mapping *find_program(const struct mappings *mappings,
                                                  const struct image *image)
{
    FOR_EACH (mapping, &mappings->list)
        if (has_build_id(mappings->profile, mapping, image))
            return mapping;
    FOR_EACH (mapping, &mappings->list)
        if (strcmp(path_base_name(profile_text(mappings->profile, mapping->path)),
                   path_base_name(image->path)) == 0)
            return mapping;
    return mappings->list.items;
}

static struct error *open_program(struct mappings *mappings, const char *binary)
{
    struct profile *profile = mappings->profile;
    OWNED(image) *image = NULL;
    struct stat status = {0};
    TRY(open_image(binary, &image, &status));
    const struct foreign_mapping *mapping = find_program(mappings, image);
    const char *path = profile_text(profile, mapping->path);
    if (mapping->build_id && *image->build_id && !has_build_id(profile, mapping, image))
        return error_create("%s is not the build that was profiled: its build ID is %s, and that "
                            "of %s is %s",
                            binary, image->build_id, path,
                            profile_text(profile, mapping->build_id));
    if (!has_build_id(profile, mapping, image) && mapping->inode != status.st_ino &&
        strcmp(path_base_name(path), path_base_name(binary)) != 0) {
        AUTO_FREE char *note = string_format("the names in %s come from %s", path, binary);
        profile_add_note(profile, note, "they are wrong unless that is the same build");
    }
    mappings->images.items[mapping->module] = TAKE(image);
    mappings->has_program = true;
    return NULL;
}

static bool is_system_library(const char *path)
{
    static const char *const folders[] = {"/lib/", "/lib64/", "/usr/lib/", "/usr/lib64/"};
    for (size_t i = 0; i < ARRAY_LENGTH(folders); i++)
        if (text_starts_with(path, folders[i]))
            return !strstr(path, "/..") && strstr(path_base_name(path), ".so");
    return false;
}

static struct image *open_library(const struct profile *profile,
                                  const struct foreign_mapping *mapping)
{
    const char *path = profile_text(profile, mapping->path);
    if (!is_system_library(path))
        return NULL;
    OWNED(image) *image = NULL;
    struct stat status = {0};
    OWNED(error) *failure = open_image(path, &image, &status);
    bool proven = !failure && (mapping->build_id ? has_build_id(profile, mapping, image)
                                                 : mapping->inode == status.st_ino);
    return proven ? TAKE(image) : NULL;
}

// The name of its file goes into the name of each address in it.
static struct error *add_module(struct profile *profile, struct foreign_mapping *mapping)
{
    const char *path = profile_text(profile, mapping->path);
    if (strlen(path) > PATH_MAX || strlen(path_base_name(path)) > NAME_MAX)
        return error_create("a mapping has a longer path than any file can have");
    enum module_kind kind = text_starts_with(path, "[kernel.") ? MODULE_KERNEL : MODULE_USER;
    mapping->module = table_intern(&profile->modules, {mapping->path, mapping->build_id, kind});
    return NULL;
}

struct error *mappings_open(struct mappings *mappings, const char *binary)
{
    struct profile *profile = mappings->profile;
    if (binary && !mappings->list.count)
        vector_push(&mappings->list, {.end = UINT64_MAX, .path = profile_string(profile, binary)});
    FOR_EACH (mapping, &mappings->list)
        TRY(add_module(profile, mapping));
    vector_extend(&mappings->images, profile->modules.count);
    if (!binary)
        return NULL;
    TRY(open_program(mappings, binary));
    FOR_EACH (mapping, &mappings->list)
        if (!mappings->images.items[mapping->module] &&
            mapping - mappings->list.items < MAX_MAPPINGS_TO_OPEN)
            mappings->images.items[mapping->module] = open_library(profile, mapping);
    return NULL;
}

uint64_t mappings_elf_address(const struct mappings *mappings,
                              const struct foreign_mapping *mapping, uint64_t address)
{
    if (!mapping || mapping->start - mapping->offset <= HIGHEST_LINKED_BASE ||
        mappings->profile->modules.items[mapping->module].kind == MODULE_KERNEL)
        return address;
    const struct image *image = mappings->images.items[mapping->module];
    uint64_t offset = address - mapping->start + mapping->offset;
    return image && image_address_of_offset(image, offset, &address) ? address : offset;
}

frame_id mappings_frame(struct mappings *mappings, const struct foreign_mapping *mapping,
                        uint64_t address)
{
    struct frame frame = {mappings_elf_address(mappings, mapping, address),
                          mapping ? mapping->module : 0};
    if (!frame.module || !mappings->images.items[frame.module]) {
        frame.site = profile_unnamed_site(mappings->profile, frame.module, frame.address);
        mappings->lacks_names = true;
    }
    return profile_frame(mappings->profile, frame);
}

void mappings_finish(struct mappings *mappings)
{
    for (module_id module = 1; module < mappings->images.count; module++)
        if (mappings->images.items[module])
            profile_name_module(mappings->profile, module, mappings->images.items[module], NULL);
    if (mappings->lacks_names && !mappings->has_program)
        profile_add_note(mappings->profile, "the file has addresses without names",
                         "give the program that was profiled with --binary PROGRAM");
}

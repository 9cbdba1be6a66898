#include "binary/program_file.h"

#include "base/text.h"
#include "binary/debuginfod.h"
#include "binary/naming.h"

struct error *program_search_init(struct program_search *search, const char *binary,
                                  struct debug_search debug)
{
    *search = (struct program_search){binary, debug};
    if (debug.use_debuginfod)
        TRY(debuginfod_check());
    if (binary) {
        OWNED(image) *image = NULL;
        TRY(image_open_path(binary, &image));
        memcpy(search->binary_id, image->build_id, sizeof search->binary_id);
    }
    return debug_search_learn(&search->debug);
}

void program_search_deinit(struct program_search *search)
{
    debug_search_forget(&search->debug);
}

// A separate debug file has its program's build ID and segments, but nothing in them.
static bool has_code(const struct image *image)
{
    if (image->sections.count && !image_section(image, ".text"))
        return false;
    FOR_EACH (segment, &image->segments)
        if (segment->executable && segment->file_size)
            return true;
    return false;
}

static struct image *open_if_same(const char *path, const char *build_id)
{
    OWNED(image) *image = NULL;
    error_destroy(image_open_path(path, &image));
    return image && strcmp(image->build_id, build_id) == 0 && has_code(image) ? TAKE(image) : NULL;
}

static struct image *open_perfs_copy(const char *path, const char *build_id)
{
    const char *home = getenv("HOME");
    size_t length = strlen(build_id);
    if (!home || length < 2 || strspn(build_id, "0123456789abcdef") != length)
        return NULL;
    AUTO_FREE char *copy = string_format("%s/.debug/.build-id/%.2s/%s/%s", home, build_id,
                                         build_id + 2, strcmp(path, "[vdso]") ? "elf" : "vdso");
    return open_if_same(copy, build_id);
}

static bool is_users_binary(const struct program_search *search, const char *path,
                            const char *build_id)
{
    return search->binary &&
           (*build_id ? strcmp(build_id, search->binary_id) == 0
                      : strcmp(path_base_name(path), path_base_name(search->binary)) == 0);
}

struct image *program_file_find(const struct program_search *search, const char *path,
                                const char *build_id)
{
    struct image *image = is_users_binary(search, path, build_id)
                              ? open_if_same(search->binary, search->binary_id)
                              : NULL;
    if (image || !*build_id)
        return image;
    image = *path == '/' ? open_if_same(path, build_id) : NULL;
    FOR_EACH (file, &search->debug.known_files)
        if (!image && strcmp(file->build_id, build_id) == 0)
            image = open_if_same(file->path, build_id);
    return image ? image : open_perfs_copy(path, build_id);
}

#include "binary/debug_file.h"

#include <libdeflate.h>
#include <lzma.h>

#include "base/cursor.h"
#include "base/text.h"
#include "binary/debug_section.h"
#include "binary/debuginfod.h"
#include "binary/elf_symbols.h"
#include "binary/regular_file.h"

#define SYSTEM_DIRECTORY "/usr/lib/debug"
#define EMBEDDED_MAX_SIZE (256 * MIB)

enum richness {
    HAS_ANYTHING = 1,
    HAS_SYMBOLS = 2,
    HAS_DWARF = 4,
};

struct hunt {
    const char *build_id;
    const char *link; // the name in .gnu_debuglink, or NULL
    uint32_t link_checksum;
    const struct debug_search *search;

    struct image *best;
    unsigned richness; // to beat
};

bool image_has_dwarf(const struct image *image)
{
    return debug_section_find(image, "info");
}

static unsigned richness_of(const struct image *image)
{
    return HAS_ANYTHING | (elf_symbols_of(image, SHT_SYMTAB).count ? HAS_SYMBOLS : 0) |
           (image_has_dwarf(image) ? HAS_DWARF : 0);
}

static bool is_over(const struct hunt *hunt)
{
    return hunt->richness & HAS_DWARF;
}

static bool matches(const struct hunt *hunt, const struct image *image)
{
    if (*hunt->build_id && *image->build_id)
        return strcmp(hunt->build_id, image->build_id) == 0;
    return hunt->link && libdeflate_crc32(0, image->file.bytes.data, image->file.bytes.size) ==
                             hunt->link_checksum;
}

static PRINTF(3) void try_path(struct hunt *hunt, int root_fd, const char *format, ...)
{
    if (is_over(hunt))
        return;
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *path = string_vformat(format, arguments);
    va_end(arguments);
    AUTO_CLOSE int fd = open_regular_file(root_fd, path);
    OWNED(image) *image = NULL;
    if (fd >= 0)
        error_destroy(image_open_for_names(fd, path, &image));
    if (image && richness_of(image) > hunt->richness && matches(hunt, image)) {
        image_destroy(hunt->best);
        hunt->richness = richness_of(image);
        hunt->best = TAKE(image);
    }
}

static void try_directory(struct hunt *hunt, int root_fd, const char *directory)
{
    if (*hunt->build_id)
        try_path(hunt, root_fd, "%s/.build-id/%.2s/%s.debug", directory, hunt->build_id,
                 hunt->build_id + 2);
}

static void try_users_places(struct hunt *hunt)
{
    FOR_EACH (file, &hunt->search->known_files)
        if (strcmp(file->build_id, hunt->build_id) == 0)
            try_path(hunt, -1, "%s", file->path);
    for (size_t i = 0; i < hunt->search->directory_count; i++) {
        try_directory(hunt, -1, hunt->search->directories[i]);
        if (hunt->link)
            try_path(hunt, -1, "%s/%s", hunt->search->directories[i], hunt->link);
    }
}

static int directory_length(const char *path)
{
    return (int)(path_base_name(path) - path);
}

static void try_usual_places(struct hunt *hunt, int root_fd, const char *module_path)
{
    try_directory(hunt, root_fd, SYSTEM_DIRECTORY);
    if (!hunt->link)
        return;
    int length = directory_length(module_path);
    try_path(hunt, root_fd, "%.*s%s", length, module_path, hunt->link);
    try_path(hunt, root_fd, "%.*s.debug/%s", length, module_path, hunt->link);
    try_path(hunt, root_fd, SYSTEM_DIRECTORY "/%.*s%s", length, module_path, hunt->link);
}

static struct image *finish_hunt(struct hunt *hunt, int root_fd, const char *module_path)
{
    try_users_places(hunt);
    if (root_fd >= 0)
        try_usual_places(hunt, root_fd, module_path);
    try_usual_places(hunt, -1, module_path);
    if (!is_over(hunt) && hunt->search->use_debuginfod && *hunt->build_id) {
        AUTO_FREE char *path = debuginfod_fetch(hunt->build_id);
        if (path)
            try_path(hunt, -1, "%s", path);
    }
    return hunt->best;
}

static struct cursor section_cursor(const struct image *image, const char *name)
{
    const struct section *section = image_section(image, name);
    return cursor_over(section ? section->bytes : (struct bytes){0});
}

struct image *debug_file_find(const struct image *module, const struct debug_search *search)
{
    struct cursor link = section_cursor(module, ".gnu_debuglink");
    const char *name = cursor_string(&link);
    cursor_skip(&link, 3 - strlen(name) % 4);
    uint32_t checksum = cursor_u32(&link);
    struct hunt hunt = {module->build_id, link.failed ? NULL : name, checksum, search,
                        .richness = richness_of(module)};
    return finish_hunt(&hunt, module->root_fd, module->path);
}

struct image *debug_file_find_by_id(const char *build_id, const char *path,
                                    const struct debug_search *search)
{
    struct hunt hunt = {build_id, .search = search};
    try_path(&hunt, -1, "%s", path);
    return finish_hunt(&hunt, -1, path);
}

struct image *debug_file_find_shared(const struct image *debug, int root_fd,
                                     const struct debug_search *search)
{
    struct cursor link = section_cursor(debug, ".gnu_debugaltlink");
    const char *name = cursor_string(&link);
    char build_id[BUILD_ID_TEXT_SIZE];
    build_id_format(cursor_bytes(&link, cursor_left(&link)), build_id);
    if (!*build_id)
        return NULL;
    struct hunt hunt = {build_id, .search = search};
    int length = *name == '/' ? 0 : directory_length(debug->path);
    if (root_fd >= 0)
        try_path(&hunt, root_fd, "%.*s%s", length, debug->path, name);
    try_path(&hunt, -1, "%.*s%s", length, debug->path, name);
    return finish_hunt(&hunt, root_fd, "");
}

static bool unpack_xz(struct bytes packed, struct buffer *plain)
{
    CLEANUP(lzma_end) lzma_stream stream = {.next_in = packed.data, .avail_in = packed.size};
    lzma_ret status = lzma_stream_decoder(&stream, EMBEDDED_MAX_SIZE, 0);
    while (status == LZMA_OK && plain->count < EMBEDDED_MAX_SIZE) {
        vector_reserve(plain, 64 * KIB);
        stream.next_out = plain->items + plain->count;
        stream.avail_out = plain->capacity - plain->count;
        status = lzma_code(&stream, LZMA_FINISH);
        plain->count = stream.total_out;
    }
    return status == LZMA_STREAM_END;
}

struct image *debug_file_embedded(const struct image *module)
{
    const struct section *section = image_section(module, ".gnu_debugdata");
    CLEANUP(buffer_deinit) struct buffer plain = {0};
    struct image *image = NULL;
    if (section && unpack_xz(section->bytes, &plain))
        error_destroy(image_from_memory(buffer_bytes(&plain), module->path, &image));
    return image;
}

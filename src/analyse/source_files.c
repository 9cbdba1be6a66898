#include "analyse/source_files.h"

#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"
#include "binary/regular_file.h"

#define TAB_WIDTH 8
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct hunt {
    struct source_file *file;
    const struct source_places *places;
    bool is_vouched_for;
};

void source_file_deinit(struct source_file *file)
{
    free(file->path);
    vector_deinit(&file->lines);
    arena_deinit(&file->storage);
}

static struct error *check_directory(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return error_from_errno("cannot look for sources in %s", path);
    return S_ISDIR(status.st_mode) ? NULL
                                   : error_create("cannot look for sources in %s: it is not a "
                                                  "directory",
                                                  path);
}

static const char *map_destination(const char *map)
{
    return strchr(map, '=') + 1;
}

struct error *source_places_check(const struct source_places *places)
{
    for (size_t i = 0; i < places->map_count; i++) {
        if (!strchr(places->maps[i], '='))
            return error_create("--source-map takes OLD=NEW, not '%s'", places->maps[i]);
        TRY(check_directory(map_destination(places->maps[i])));
    }
    for (size_t i = 0; i < places->directory_count; i++)
        TRY(check_directory(places->directories[i]));
    return NULL;
}

// What follows the first `length` bytes of `folder` in the path, or NULL if it lies elsewhere.
static const char *path_within(const char *path, const char *folder, size_t length)
{
    while (length && folder[length - 1] == '/')
        length--;
    return strncmp(path, folder, length) == 0 && (!length || path[length] == '/') ? path + length
                                                                                  : NULL;
}

static bool lies_inside(const char *real_path, const char *directory)
{
    AUTO_FREE char *real = realpath(directory, NULL);
    return real && path_within(real_path, real, strlen(real));
}

static bool is_in_users_places(const char *real_path, const struct source_places *places)
{
    for (size_t i = 0; i < places->map_count; i++)
        if (lies_inside(real_path, map_destination(places->maps[i])))
            return true;
    for (size_t i = 0; i < places->directory_count; i++)
        if (lies_inside(real_path, places->directories[i]))
            return true;
    return false;
}

static void add_line(struct source_file *file, struct buffer *line, const char *text, size_t length)
{
    line->count = 0;
    length -= length && text[length - 1] == '\r';
    for (size_t i = 0; i < length && line->count < SOURCE_MAX_LINE; i++) {
        if (text[i] == '\t')
            buffer_format(line, "%*s", (int)(TAB_WIDTH - line->count % TAB_WIDTH), "");
        else
            buffer_add_byte(line, text[i]);
    }
    vector_push(&file->lines, arena_copy_text(&file->storage, buffer_string(line), line->count));
}

static void split_lines(struct source_file *file, struct buffer *contents)
{
    CLEANUP(buffer_deinit) struct buffer line = {0};
    const char *at = buffer_string(contents), *end = at + contents->count;
    at += text_starts_with(at, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    while (at < end) {
        const char *line_end = memchr(at, '\n', end - at) ?: end;
        add_line(file, &line, at, line_end - at);
        at = line_end + 1;
    }
}

static const char *read_lines(struct source_file *file, const char *path)
{
    AUTO_CLOSE int fd = open_regular_file(-1, path);
    CLEANUP(buffer_deinit) struct buffer contents = {0};
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        return "is not a regular file that can be read";
    if ((size_t)status.st_size > SOURCE_MAX_SIZE)
        return "is larger than the limit of 64 MiB";
    if (!file_read_all(fd, &contents))
        return "cannot be read";
    split_lines(file, &contents);
    file->modified = status.st_mtime;
    return NULL;
}

static void try_path(const struct hunt *hunt, const char *folder, const char *rest)
{
    struct source_file *file = hunt->file;
    if (file->path)
        return;
    AUTO_FREE char *path =
        folder ? string_format("%s/%s", folder, rest + strspn(rest, "/")) : string_copy(rest);
    AUTO_FREE char *real = realpath(path, NULL);
    if (!real || !(hunt->is_vouched_for || is_in_users_places(real, hunt->places)))
        return;
    file->obstacle = read_lines(file, real);
    file->path = file->obstacle ? NULL : TAKE(path);
}

void source_file_read(struct source_file *file, const char *path, bool is_vouched_for,
                      const struct source_places *places)
{
    const struct hunt hunt = {file, places, is_vouched_for};
    // The same words whether or not such a file exists, which is not the recording's to learn.
    file->obstacle = is_vouched_for ? "was not found"
                                    : "was not read, as no local binary of the recording names it";
    for (size_t i = 0; i < places->map_count; i++) {
        const char *map = places->maps[i], *rest = path_within(path, map, strcspn(map, "="));
        if (rest)
            try_path(&hunt, map_destination(map), rest);
    }
    try_path(&hunt, NULL, path);
    for (const char *rest = path; rest; rest = *rest ? strchr(rest + 1, '/') : NULL)
        for (size_t i = 0; i < places->directory_count; i++)
            try_path(&hunt, places->directories[i], rest);
}

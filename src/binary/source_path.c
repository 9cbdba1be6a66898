#include "binary/source_path.h"

#include "base/text.h"

// Resolves "." and ".." by the text alone.
static char *tidy(char *path)
{
    struct buffer tidied = {0};
    size_t removable = 0;
    const char *start = *path == '/' ? "/" : "";
    for (char *part; (part = strsep(&path, "/"));) {
        bool is_parent = strcmp(part, "..") == 0;
        if (is_parent && removable) {
            const char *text = buffer_string(&tidied), *slash = strrchr(text, '/');
            tidied.count = slash ? slash - text : 0;
            removable--;
        } else if (*part && strcmp(part, ".") != 0) {
            buffer_add_string(&tidied, tidied.count ? "/" : start);
            buffer_add_string(&tidied, part);
            removable += !is_parent;
        }
    }
    return (char *)buffer_string(&tidied);
}

// libdw has joined the two already where the file lies in that very directory.
static bool is_complete(const char *directory, const char *name)
{
    return *name == '/' || !directory || !*directory ||
           (text_starts_with(name, directory) && name[strlen(directory)] == '/');
}

char *source_path(const char *directory, const char *name)
{
    AUTO_FREE char *path =
        is_complete(directory, name) ? string_copy(name) : string_format("%s/%s", directory, name);
    // Only the file system knows where ".." leads after a link, as in /bin/../include.
    char *real = *path == '/' && strstr(path, "/../") ? realpath(path, NULL) : NULL;
    return real ?: tidy(path);
}

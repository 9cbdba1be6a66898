#include "collect/counters/folder.h"

#include <dirent.h>

struct folder folder_list(int parent, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *path = string_vformat(format, arguments);
    va_end(arguments);
    struct folder folder = {0};
    AUTO_FREE struct dirent **entries = NULL;
    int count = scandirat(parent, path, &entries, NULL, versionsort);
    for (int i = 0; i < count; i++) {
        if (entries[i]->d_name[0] != '.')
            vector_push(&folder, string_copy(entries[i]->d_name));
        free(entries[i]);
    }
    return folder;
}

void folder_deinit(struct folder *folder)
{
    FOR_EACH (name, folder)
        free(*name);
    vector_deinit(folder);
}

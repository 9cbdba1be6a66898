// NVTX's strings as UTF-8.
#pragma once

#include <wchar.h>

// It is cut where it would not fit.
struct name {
    size_t length;
    char text[1024];
};

void name_add(struct name *name, const char *text);
void name_add_wide(struct name *name, const wchar_t *text);

// A copy that lasts as long as the process. Equal texts get the same one.
const char *name_keep(const char *text);
const char *name_keep_wide(const wchar_t *text);

// The names in a folder of sysfs or tracefs.
#pragma once

#include "base/vector.h"

struct folder {
    VECTOR_FIELDS(char *);
};

// Sorted, with numbers in order, and without hidden names. Empty if it cannot be read.
struct folder folder_list(int parent, const char *format, ...) PRINTF(2);
void folder_deinit(struct folder *folder);

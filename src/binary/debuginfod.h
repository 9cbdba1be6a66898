// Debug files from the servers that DEBUGINFOD_URLS lists. The client library is loaded on first
// use.
#pragma once

#include "base/error.h"

// Says why no download could work, if so.
MUST_USE struct error *debuginfod_check(void);
// The file's path in the client's cache, which the caller frees, or NULL.
char *debuginfod_fetch(const char *build_id);

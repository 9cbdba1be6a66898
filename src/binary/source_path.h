// One spelling for a source file, however the units that include it reached it.
#pragma once

// `directory`, where the compiler ran, may be NULL. The caller frees the result.
char *source_path(const char *directory, const char *name);

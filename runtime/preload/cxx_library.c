#include "preload/cxx_library.h"

#include <dlfcn.h>
#include <stdlib.h>

#include "base/compiler.h"

void *cxx_library_symbol(const char *calling_file, const char *name)
{
    // The functions of a linked one call each other through this library, too.
    static __thread const char *last_found;
    const char *files[] = {calling_file, "libstdc++.so.6", "libc++.so.1", last_found};
    for (size_t i = 0; i < ARRAY_LENGTH(files); i++) {
        void *library = files[i] ? dlopen(files[i], RTLD_LAZY | RTLD_NOLOAD) : NULL;
        void *function = library ? dlsym(library, name) : NULL;
        if (function && function != dlsym(RTLD_DEFAULT, name)) {
            last_found = files[i];
            return function;
        }
    }
    abort();
}

#include "base/library.h"

#include <dlfcn.h>
#include <string.h>

struct error *library_load(const char *file, const char *package, const char *const *names,
                           void *functions)
{
    void *library = dlopen(file, RTLD_LAZY);
    for (size_t i = 0; names[i]; i++) {
        void *function = library ? dlsym(library, names[i]) : NULL;
        if (!function)
            return error_create("cannot load %s; install the package %s", dlerror(), package);
        memcpy((void **)functions + i, &function, sizeof function);
    }
    return NULL;
}

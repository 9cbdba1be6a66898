// Standing in for a function of the C library.
#pragma once

#include <dlfcn.h>

#define EXPORTED __attribute__((visibility("default")))

// Defines real_NAME(), which gives the function that this library hides. It is looked up when the
// library is loaded, since dlsym() is not safe after vfork() or in a signal handler; or earlier,
// if another library's constructor needs it.
#define DEFINE_REAL(name)                                                                          \
    static __typeof__(name) *real_##name(void)                                                     \
    {                                                                                              \
        static void *_Atomic function;                                                             \
        if (!function)                                                                             \
            function = dlsym(RTLD_NEXT, #name);                                                    \
        return (__typeof__(name) *)function;                                                       \
    }                                                                                              \
    __attribute__((constructor)) static void find_real_##name(void)                                \
    {                                                                                              \
        real_##name();                                                                             \
    }

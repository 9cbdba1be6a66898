// Loads a heavy library on first use, so that the other commands start without it.
//
//     #define PFM_FUNCTIONS(X) X(pfm_initialize) X(pfm_strerror)
//     DEFINE_LIBRARY(pfm, "libpfm.so.4", "libpfm4", PFM_FUNCTIONS);
//     ...
//     TRY(pfm_load());
//     pfm.pfm_initialize();
#pragma once

#include "base/error.h"

#define LIBRARY_POINTER_(name) __typeof__(name) *name;
#define LIBRARY_NAME_(name) #name,

#define DEFINE_LIBRARY(library, file, package, FUNCTIONS)                                          \
    static struct {                                                                                \
        FUNCTIONS(LIBRARY_POINTER_)                                                                \
    } library;                                                                                     \
    static MUST_USE struct error *library##_load(void)                                             \
    {                                                                                              \
        static const char *const names[] = {FUNCTIONS(LIBRARY_NAME_) NULL};                        \
        return library_load(file, package, names, &library);                                       \
    }                                                                                              \
    _Static_assert(true, "")

// `functions` is a struct with one pointer for each name.
MUST_USE struct error *library_load(const char *file, const char *package, const char *const *names,
                                    void *functions);

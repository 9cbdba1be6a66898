#include "heap/operators.h"

#include <link.h>
#include <stdlib.h>
#include <string.h>

#include "heap/allocator.h"
#include "heap/objects.h"
#include "interpose.h"
#include "preload/cxx_library.h"

// Each takes up to two more words: a size, an alignment or std::nothrow.
typedef void *new_function(size_t size, size_t second, size_t third);
typedef void delete_function(void *block, size_t second, size_t third);

// The mangled names, and for `new` whether it is aligned.
#define NEW_FORMS(X)                                                                               \
    X(_Znwm, false)                                                                                \
    X(_Znam, false)                                                                                \
    X(_ZnwmRKSt9nothrow_t, false)                                                                  \
    X(_ZnamRKSt9nothrow_t, false)                                                                  \
    X(_ZnwmSt11align_val_t, true)                                                                  \
    X(_ZnamSt11align_val_t, true)                                                                  \
    X(_ZnwmSt11align_val_tRKSt9nothrow_t, true)                                                    \
    X(_ZnamSt11align_val_tRKSt9nothrow_t, true)
#define DELETE_FORMS(X)                                                                            \
    X(_ZdlPv)                                                                                      \
    X(_ZdaPv)                                                                                      \
    X(_ZdlPvm)                                                                                     \
    X(_ZdaPvm)                                                                                     \
    X(_ZdlPvRKSt9nothrow_t)                                                                        \
    X(_ZdaPvRKSt9nothrow_t)                                                                        \
    X(_ZdlPvSt11align_val_t)                                                                       \
    X(_ZdaPvSt11align_val_t)                                                                       \
    X(_ZdlPvmSt11align_val_t)                                                                      \
    X(_ZdaPvmSt11align_val_t)                                                                      \
    X(_ZdlPvSt11align_val_tRKSt9nothrow_t)                                                         \
    X(_ZdaPvSt11align_val_tRKSt9nothrow_t)

#define AS_INDEX(name, ...) FORM##name,
#define AS_TEXT(name, ...) #name,

enum form {
    NEW_FORMS(AS_INDEX) DELETE_FORMS(AS_INDEX) FORM_COUNT
};

static const char *const names[FORM_COUNT] = {NEW_FORMS(AS_TEXT) DELETE_FORMS(AS_TEXT)};
static void *hidden[FORM_COUNT]; // NULL in a program that started without C++
static bool are_plain, are_found;

static bool is_allocators(const void *function)
{
    struct object allocator = object_at((uint64_t)real.malloc);
    return object_contains(&allocator, (uint64_t)function);
}

static bool is_standard(const void *function)
{
    const struct link_map *library = object_at((uint64_t)function).link_map;
    return library &&
           (strstr(library->l_name, "/libstdc++.") || strstr(library->l_name, "/libc++"));
}

void operators_find(void)
{
    bool has_any = symbol_behind(names[0]);
    are_plain = !has_any || allocator_is_hooked();
    for (size_t i = 0; has_any && i < FORM_COUNT; i++) {
        hidden[i] = symbol_behind(names[i]);
        are_plain &= symbol_is_ours(names[i]) &&
                     (!hidden[i] || is_standard(hidden[i]) || is_allocators(hidden[i]));
    }
    are_found = true;
}

static new_function *find_for(const void *caller, enum form form)
{
    const struct link_map *calling = object_at((uint64_t)caller).link_map;
    return (new_function *)cxx_library_symbol(calling ? calling->l_name : NULL, names[form]);
}

static inline void *allocate(size_t size, bool is_aligned, size_t alignment)
{
    return HOOK_ALLOCATE(size, is_aligned ? real.memalign(alignment, size) : real.malloc(size));
}

// With no memory left, it is for the real one to call the new-handler or to throw.
static void *pass_new_on(enum form form, size_t size, size_t second, size_t third,
                         const void *caller)
{
    new_function *function = hidden[form] ? (new_function *)hidden[form] : find_for(caller, form);
    void *block = function(size, second, third);
    return are_plain && is_allocators(function) ? HOOK_ALLOCATE(size, block) : block;
}

static inline bool operators_are_plain(void)
{
    if (UNLIKELY(!are_found) && hook_enter())
        hook_leave();
    return LIKELY(are_plain);
}

#define DEFINE_NEW(name, is_aligned)                                                               \
    EXPORTED void *name(size_t size, size_t second, size_t third)                                  \
    {                                                                                              \
        void *block = operators_are_plain() || !hidden[FORM##name]                                 \
                          ? allocate(size, is_aligned, second)                                     \
                          : NULL;                                                                  \
        return LIKELY(block)                                                                       \
                   ? block                                                                         \
                   : pass_new_on(FORM##name, size, second, third, __builtin_return_address(0));    \
    }

#define DEFINE_DELETE(name)                                                                        \
    EXPORTED void name(void *block, size_t second, size_t third)                                   \
    {                                                                                              \
        if (LIKELY(are_plain) || !hidden[FORM##name])                                              \
            HOOK_FREE(block, real.free(block));                                                    \
        else                                                                                       \
            ((delete_function *)hidden[FORM##name])(block, second, third);                         \
    }

NEW_FORMS(DEFINE_NEW)
DELETE_FORMS(DEFINE_DELETE)

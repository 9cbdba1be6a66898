// D's types, and C's rules for its integers.
#pragma once

#include "base/compiler.h"

enum type_kind {
    TYPE_VOID,
    TYPE_INTEGER,
    TYPE_POINTER,    // into the kernel, or into what copyin() has copied
    TYPE_TRANSLATED, // such as psinfo_t: a kernel object whose members the library defines
    // The value of these two is their address.
    TYPE_ARRAY,
    TYPE_STRUCT,
    TYPE_STRING, // `size` bytes, a multiple of eight: the text and then only zeros
    // These can only be printed, or be keys of aggregations.
    TYPE_KERNEL_STACK,
    TYPE_USER_STACK,
    TYPE_KERNEL_SYMBOL,
    TYPE_USER_SYMBOL,
};

struct type {
    enum type_kind kind;
    uint32_t size;
    bool is_signed;
    const struct type *target; // of a pointer or an array
    const char *name;          // of a struct or a translated type
    uint32_t kernel_id;        // of a struct
};

#define INTEGER_TYPE(bytes, has_sign) ((struct type){TYPE_INTEGER, bytes, has_sign})
#define CHAR_TYPE INTEGER_TYPE(1, true)
#define INT_TYPE INTEGER_TYPE(4, true)
#define LONG_TYPE INTEGER_TYPE(8, true)
#define UNSIGNED_LONG_TYPE INTEGER_TYPE(8, false)
#define VOID_TYPE ((struct type){TYPE_VOID})
#define STRING_TYPE(bytes) ((struct type){TYPE_STRING, bytes})

// It fits a register.
static inline bool type_is_scalar(struct type type)
{
    return type.kind >= TYPE_INTEGER && type.kind <= TYPE_ARRAY;
}

static inline bool type_is_stack(struct type type)
{
    return type.kind == TYPE_KERNEL_STACK || type.kind == TYPE_USER_STACK;
}

// For names such as "uint32_t" and "pid_t".
bool type_find_integer(const char *name, struct type *type);
// The type in which C computes with the two.
struct type type_common(struct type a, struct type b);
// Values are held in 64 bits, extended from their type's size as its sign demands.
int64_t type_wrap(struct type type, uint64_t value);
// For messages, as in "a string".
const char *type_describe(struct type type);

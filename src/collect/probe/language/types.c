#include "collect/probe/language/types.h"

#include "collect/probe/storage.h"

static const struct {
    const char *name;
    uint8_t size;
    bool is_signed;
} integers[] = {
    {"int8_t", 1, true},     {"int16_t", 2, true},       {"int32_t", 4, true},
    {"int64_t", 8, true},    {"uint8_t", 1, false},      {"uint16_t", 2, false},
    {"uint32_t", 4, false},  {"uint64_t", 8, false},     {"intptr_t", 8, true},
    {"uintptr_t", 8, false}, {"size_t", 8, false},       {"ssize_t", 8, true},
    {"uchar_t", 1, false},   {"ushort_t", 2, false},     {"uint_t", 4, false},
    {"ulong_t", 8, false},   {"longlong_t", 8, true},    {"u_longlong_t", 8, false},
    {"pid_t", 4, true},      {"id_t", 4, true},          {"uid_t", 4, false},
    {"gid_t", 4, false},     {"off_t", 8, true},         {"offset_t", 8, true},
    {"dev_t", 8, false},     {"time_t", 8, true},        {"hrtime_t", 8, true},
    {"mode_t", 4, false},    {"processorid_t", 4, true},
};

bool type_find_integer(const char *name, struct type *type)
{
    for (size_t i = 0; i < ARRAY_LENGTH(integers); i++) {
        if (is_same(name, integers[i].name)) {
            *type = INTEGER_TYPE(integers[i].size, integers[i].is_signed);
            return true;
        }
    }
    return false;
}

static struct type promote(struct type type)
{
    return type.kind != TYPE_INTEGER ? UNSIGNED_LONG_TYPE : type.size < 4 ? INT_TYPE : type;
}

struct type type_common(struct type a, struct type b)
{
    a = promote(a);
    b = promote(b);
    if (a.size != b.size)
        return a.size > b.size ? a : b;
    return INTEGER_TYPE(a.size, a.is_signed && b.is_signed);
}

int64_t type_wrap(struct type type, uint64_t value)
{
    unsigned unused = type.kind == TYPE_INTEGER ? 64 - 8 * type.size : 0;
    return type.is_signed ? (int64_t)(value << unused) >> unused
                          : (int64_t)(value << unused >> unused);
}

const char *type_describe(struct type type)
{
    static const char *const descriptions[] = {
        [TYPE_VOID] = "no value",
        [TYPE_INTEGER] = "an integer",
        [TYPE_POINTER] = "a pointer",
        [TYPE_TRANSLATED] = "a structure",
        [TYPE_ARRAY] = "an array",
        [TYPE_STRUCT] = "a structure",
        [TYPE_STRING] = "a string",
        [TYPE_KERNEL_STACK] = "a kernel stack",
        [TYPE_USER_STACK] = "a user stack",
        [TYPE_KERNEL_SYMBOL] = "a kernel symbol",
        [TYPE_USER_SYMBOL] = "a user symbol",
    };
    return descriptions[type.kind];
}

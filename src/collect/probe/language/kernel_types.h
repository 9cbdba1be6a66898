// The running kernel's types, from its BTF. libbpf would copy those megabytes, so they are read in
// place, from the first use on.
#pragma once

#include "base/file.h"
#include "base/string_table.h"
#include "collect/probe/language/types.h"

struct kernel_types {
    struct arena *arena;
    struct file_contents file;
    const char *names;
    VECTOR(uint32_t) offsets;   // in the file, by ID
    struct string_table sought; // each look-up reads all of the types
    VECTOR(uint32_t) found;
};

struct kernel_member {
    struct type type;
    uint32_t bit_offset;
    uint32_t bit_count; // 0 unless it is a bit field
};

MUST_USE struct error *kernel_types_load(struct kernel_types *types);
void kernel_types_deinit(struct kernel_types *types);

// The rest need kernel_types_load().

// `kind` is a BTF_KIND_. 0 if there is none.
uint32_t kernel_types_find(struct kernel_types *types, const char *name, unsigned kind);
struct type kernel_type(const struct kernel_types *types, uint32_t id);
bool kernel_type_member(const struct kernel_types *types, uint32_t id, const char *name,
                        struct kernel_member *member);
// The number of a function's parameters, or of those that a pointer to one takes.
unsigned kernel_parameter_count(const struct kernel_types *types, uint32_t id);
// The type of a function's parameter or, for the index after the last, of its result.
uint32_t kernel_parameter_type(const struct kernel_types *types, uint32_t id, unsigned index);

// Where a process has which code, at this moment. Its events are applied in time order, so each
// sample is resolved against the mappings of its own time.
#pragma once

#include "machine/code.h"

struct mapping {
    uint64_t start, end;
    uint64_t bias; // an address in the process, less this, is one in the ELF file
    struct code *code;
};

struct address_space {
    VECTOR_FIELDS(struct mapping); // sorted, and never overlapping
};

void address_space_deinit(struct address_space *space);
void address_space_copy(struct address_space *to, const struct address_space *from);
// It takes the place of whatever was there: the kernel does not report unmapping.
void address_space_map(struct address_space *space, struct mapping mapping);
// NULL if there is no code at the address.
const struct mapping *address_space_find(const struct address_space *space, uint64_t address);

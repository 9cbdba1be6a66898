// The instructions by which a function begins, leaves or starts over, found by reading its code.
//
// A probe on each of them takes the place of a return probe that swaps the return address, which
// would break exceptions, longjmp and Go's moving stacks.
#pragma once

#include "collect/probe/providers/modules.h"

// What decides whether an instruction goes where it may. `__branches` in library.d reads this.
enum branch_test {
    BRANCH_ALWAYS,
    BRANCH_BY_FLAGS,    // the second byte is x86's condition code
    BRANCH_BY_REGISTER, // it leaves if the register in the second byte points outside
    BRANCH_BY_MEMORY,   // the same for the word at base, index and scale, in the next three bytes
};

struct branch {
    uint64_t address;
    // An `enum branch_test` in the first byte. Registers count from 1, as in struct pt_regs.
    uint32_t test;
    int32_t displacement;
    bool starts_over; // else it leaves
};

struct branches {
    VECTOR_FIELDS(struct branch);
    uint64_t function_size;
    uint64_t first_target; // of its own jumps; 0 if that is not known
};

// All of these need zydis_load().

// Adds the functions that an IFUNC chooses from, under its name, or else the IFUNC itself. A
// process calls only the one that it chose, so probes on all of them see just its calls.
void find_versions(const struct module_file *file, const struct module_function *chooser,
                   struct module_functions *versions);

// These two return why that place cannot be probed safely, or NULL. The entry is the first
// instruction or, where that only fills a vector register, the first one that can be probed.
const char *find_entry(const struct module_file *file, const struct module_function *function,
                       const struct branches *branches, uint64_t *address);
const char *find_branches(const struct module_file *file, const struct module_function *function,
                          struct branches *branches);

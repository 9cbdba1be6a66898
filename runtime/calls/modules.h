// The program and the libraries that hooks and their callers were met in.
#pragma once

#include "unwind/cfi.h"
#include "wire/calls.h"

struct module {
    struct module *next;
    uint64_t start;
    struct cfi cfi;                // its addresses are those of the process
    uint64_t code_start, code_end; // of the mapping that the recorder was told of
    uint32_t mapping;
    uint32_t first_path; // none before this one is in it
    struct place *_Atomic places;
    atomic_bool is_unloaded;
};

// NULL if no file is loaded at the address. It calls the C library: see vectors.h.
struct module *module_at(uint64_t address);

static inline struct code_address module_address(const struct module *module, uint64_t address)
{
    return module && address >= module->code_start && address < module->code_end
               ? (struct code_address){module->mapping, (uint32_t)(address - module->code_start)}
               : (struct code_address){0};
}

// Names for code that a JIT compiler made, from the perf map (/tmp/perf-PID.map) or the jitdump
// (jit-PID.dump) that it writes. The file may grow meanwhile, and may end in half a record.
//
// Runtimes buffer these files, and Java writes its map only at exit or on request. Ask again when
// the process has ended for an address that had no name. An object is for one thread at a time.
#pragma once

#include "binary/jit_code.h"
#include "binary/symbols.h"

struct jit_symbols;

// Takes over the descriptor, which must be a regular file's. The contents tell the format.
struct jit_symbols *jit_symbols_create(int fd);
void jit_symbols_destroy(struct jit_symbols *symbols);
DEFINE_DESTROYER(jit_symbols)

// Reads what the file has gained. The lines of a perf map have no times, so the new ones count
// from `since`, and among them the last wins.
void jit_symbols_update(struct jit_symbols *symbols, uint64_t since);
// Passes over what the file holds now.
void jit_symbols_disregard(struct jit_symbols *symbols);
// How many pieces of code it has named.
size_t jit_symbols_count(const struct jit_symbols *symbols);

// Names the code that lay at an address of the process at `time`, in nanoseconds of
// CLOCK_MONOTONIC. False if there was none. The answer holds for the address's tenancy.
bool jit_symbols_locate(struct jit_symbols *symbols, uint64_t address, uint64_t time,
                        struct location *location);
struct jit_tenancy jit_symbols_tenancy(struct jit_symbols *symbols, uint64_t address,
                                       uint64_t time);

// Names for code that a JIT compiler made, from the perf map (/tmp/perf-PID.map) or the jitdump
// (jit-PID.dump) that it writes. The file may grow meanwhile, and may end in half a record.
//
// Runtimes buffer these files, and Java writes its map only at exit or on request. Ask again when
// the process has ended for an address that had no name. An object is for one thread at a time.
#pragma once

#include "binary/symbols.h"

struct jit_symbols;

// Takes over the descriptor, which must be a regular file's. The contents tell the format.
struct jit_symbols *jit_symbols_create(int fd);
void jit_symbols_destroy(struct jit_symbols *symbols);
DEFINE_DESTROYER(jit_symbols)

// Reads what the file has gained, and names the code that lay at an address of the process at
// `time`, in nanoseconds of CLOCK_MONOTONIC. A perf map has no times: its last line wins.
// False if there was none. Addresses are used again, so an answer holds only for its time.
bool jit_symbols_locate(struct jit_symbols *symbols, uint64_t address, uint64_t time,
                        struct location *location);

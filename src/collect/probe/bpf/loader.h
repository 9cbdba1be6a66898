// Hands programs to the kernel.
#pragma once

#include "collect/probe/bpf/maps.h"

// A refusal is told as a place in the script and one line of cause.
MUST_USE struct error *load_program(const struct program *program, struct maps *maps, int *fd);

// How often the kernel has skipped the program, because it was running on that CPU already.
uint64_t program_misses(int fd);

// The code generator: from a checked program to BPF instructions.
#pragma once

#include "collect/probe/bpf/assembler.h"
#include "collect/probe/bpf/maps.h"

// The main function, followed by the bodies of its loops.
struct object_code {
    VECTOR_FIELDS(struct instruction);
    VECTOR(uint32_t) function_starts;
    bool reads_process; // so it would gain by being able to sleep
};

MUST_USE struct error *generate_program(const struct program *program, struct maps *maps,
                                        bool sleeps, struct object_code *object);
void object_code_deinit(struct object_code *object);

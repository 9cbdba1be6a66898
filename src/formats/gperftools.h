// What the CPU and heap profiles of gperftools share: stacks of addresses, then a memory map.
#pragma once

#include "formats/mappings.h"
#include "formats/slice.h"

struct known_address {
    uint64_t address;
    frame_id frame;
};

struct gperftools_process {
    struct mappings mappings; // by address
    TABLE(struct known_address) known;
};

void gperftools_process_deinit(struct gperftools_process *process);
// `map` is text like that of /proc/PID/maps. `binary` may be NULL.
MUST_USE struct error *gperftools_process_open(struct gperftools_process *process, struct slice map,
                                               const char *binary);
// NULL if no code is mapped there.
const struct foreign_mapping *gperftools_mapping_at(const struct gperftools_process *process,
                                                    uint64_t address);
// The innermost address comes first.
MUST_USE struct error *gperftools_stack(struct gperftools_process *process,
                                        const uint64_t *addresses, size_t count, stack_id *stack);

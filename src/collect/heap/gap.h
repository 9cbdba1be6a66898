// Finishes the stacks that the target could not: see runtime/heap/mirror.h.
#pragma once

#include "machine/machine.h"
#include "wire/heap.h"

struct heap_mirror {
    uint8_t *bytes; // HEAP_MIRROR_SIZE of them, once a part has come
    stack_id outer; // of the last gap: its frame and that one's callers
};

void heap_mirror_deinit(struct heap_mirror *mirror);
// The part begins `depth` bytes below the stack's end.
void heap_mirror_take_part(struct heap_mirror *mirror, uint64_t depth, struct bytes part);
// Sets `outer`. False if that is truncated.
bool heap_mirror_unwind(struct heap_mirror *mirror, struct machine *machine,
                        struct process *process, struct heap_gap gap);

// The innermost `depth` frames of `inner`, as called by `outer`.
stack_id heap_graft(struct profile *profile, stack_id outer, stack_id inner, uint32_t depth);

// The stacks of a perf.data file's samples, in whichever way perf was asked to record them.
#pragma once

#include "perf/layout.h"
#include "perf/replay.h"

// Counts of samples.
struct recorded_stacks {
    uint64_t all;
    uint64_t outgrew_copy, outgrew_chain, broken_chain;
    uint64_t in_branch_records, of_other_cpu; // of which only the innermost frames are read
};

stack_id recorded_stack(struct recorded_stacks *stacks, struct machine *machine,
                        struct thread *thread, const struct layout *layout,
                        const struct perf_event_attr *attributes, struct record *record);
// Adds a note for each way in which many fell short.
void recorded_stacks_explain(const struct recorded_stacks *stacks, struct profile *profile);

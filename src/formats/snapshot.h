// Adds the samples of a file that may list one stack several times. A later value of a snapshot
// metric would replace the earlier one, so those are summed here and added last.
#pragma once

#include "profile/profile.h"

struct snapshot_sum {
    struct {
        track_id track;
        stack_id stack;
        uint64_t metric;
    } key;
    uint64_t value;
};

struct snapshot {
    TABLE(struct snapshot_sum) sums;
};

void snapshot_deinit(struct snapshot *snapshot);
// Leaves out weights of zero.
void snapshot_add_sample(struct snapshot *snapshot, struct profile *profile, struct fact sample);
void snapshot_finish(const struct snapshot *snapshot, struct profile *profile);

// What a report opens with: what was recorded, and how far it can be trusted.
#pragma once

#include "analyse/study.h"
#include "base/output.h"

// All of it. `name` stands in for the command where the profile has none.
void heading_write(struct output *output, const struct study *study, const char *name);
// Only the line with the truncated, unnamed and lost shares.
void heading_write_shares(struct output *output, const struct study *study);

// The parts of wall time, for a profile that has time off the CPU.
struct time_parts {
    size_t count;
    struct time_part {
        const char *title;
        metric_id metric;
    } items[3];
};

struct time_parts time_parts_of(const struct study *study);

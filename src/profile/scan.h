// Streams a profile's facts, with their times corrected to the recording's clock.
//
//     OWNED(scan) *scan = scan_create(profile, (struct scan_options){.kinds = SCAN(FACT_SAMPLE)});
//     for (const struct fact *fact; (fact = scan_next(scan));)
//         use(fact);
//     return scan_outcome(scan);
#pragma once

#include "profile/profile.h"

#define SCAN(kind) (1U << (kind))
#define SCAN_ALL (SCAN(FACT_KINDS) - 1)

struct scan_options {
    uint32_t kinds;
    // Only facts that touch this range of time; `until` is exclusive, and 0 means no end.
    uint64_t from, until;
    // By time, instead of as they were added. Of two that start together, the longer comes first.
    // It holds in memory the blocks that overlap in time.
    bool in_time_order;
    const bool *tracks; // by track: whether its facts are wanted; NULL for all
};

struct scan;

// The profile may gain rows during a scan, but no facts. It must have no running writer.
struct scan *scan_create(struct profile *profile, struct scan_options options);
void scan_destroy(struct scan *scan);
DEFINE_DESTROYER(scan)

// Valid until the next call. NULL at the end, and at damage.
const struct fact *scan_next(struct scan *scan);
// An error if the scan ended at damage.
MUST_USE struct error *scan_outcome(const struct scan *scan);

struct time_range {
    uint64_t start, end;
};

// From when the recording began to when it ended; both are 0 if it has no times.
struct time_range profile_time_range(struct profile *profile);

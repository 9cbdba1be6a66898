// The series of analyse/system/series.h, each summed up over the recording.
#pragma once

#include "analyse/system/series.h"
#include "profile/scan.h"

#define TREND_MARKS 5 // the start, the end, and the quarters between

// All zero for a series that the recording lacks. Values have their decimals applied.
struct trend {
    bool exists;
    double mean; // by time, from its first point on
    double sum;  // of value times seconds: the amount that a rate gives
    double peak;
    double marks[TREND_MARKS];
    double last;
    uint64_t first_time, last_time;
};

// The target and its machine, or one device.
struct source {
    track_id track;
    struct trend of[SERIES_COUNT];
    double disk_waiting; // ns, of all requests together
    uint64_t disk_time;  // up to when that is summed
};

struct trends {
    TABLE(struct source) sources; // the first is track 0
    struct time_range range;
    double paused; // ns
};

// Fills zeroed trends.
MUST_USE struct error *trends_sum(struct trends *trends, struct profile *profile);
void trends_deinit(struct trends *trends);

static inline const struct trend *trend_of(const struct trends *trends, enum series series)
{
    return &trends->sources.items[0].of[series];
}

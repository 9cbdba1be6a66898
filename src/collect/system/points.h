// Turns readings into the points of analyse/system/series.h. All under the profile's lock.
#pragma once

#include "analyse/system/reading.h"
#include "collect/system/gpus.h"
#include "collect/system/ledger.h"
#include "profile/profile.h"

struct points {
    struct profile *profile;
    VECTOR(struct point_source) sources;
};

// On the recording's clock.
struct period {
    uint64_t start, end;
};

void points_deinit(struct points *points);

void points_of_target(struct points *points, struct period period,
                      const struct ledger_usage *usage);
// Ends the target's rates, so that a last burst does not seem to go on while sonde finishes.
void points_end_target(struct points *points, uint64_t time);
void points_of_machine(struct points *points, struct period period,
                       const struct system_reading *before, const struct system_reading *after);

#define POINTS_GPU_FIGURES                                                                         \
    (GPU_WANT(GPU_BUSY) | GPU_WANT(GPU_MEMORY_USED) | GPU_WANT(GPU_TEMPERATURE) |                  \
     GPU_WANT(GPU_POWER) | GPU_WANT(GPU_CLOCK_REASONS) | GPU_WANT_PROCESSES)

void points_of_gpus(struct points *points, struct period period, const struct gpu_reading *reading,
                    const struct ledger *target);

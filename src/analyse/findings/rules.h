// What the rules have to go on, and how they word a finding.
#pragma once

#include "analyse/findings/budget.h"
#include "analyse/findings/findings.h"
#include "analyse/frames.h"
#include "base/clock.h"

struct inquiry {
    const struct study *study;
    const struct profile *profile;
    struct trends trends;
    struct budget budget;
    struct frame_sets frame_sets;
    double cpu, whole; // the budget's sums of DOING_CPU and DOING_ANYTHING
    double seconds;    // from start to end
};

// Fills in the finding and returns its importance, which is about the share of the program's time
// at stake; or returns 0 and leaves the finding alone.
typedef double rule(const struct inquiry *inquiry, struct finding *finding);

rule find_cpu_bound, find_kernel_heavy, find_interrupt_heavy, find_allocation_heavy,
    find_single_threaded;                                                  // cpu_rules.c
rule find_cpu_starved, find_lock_contention, find_io_bound, find_sleeping; // wait_rules.c
rule find_memory_growth, find_swapping;                                    // memory_rules.c
rule find_heap_growth, find_heap_peak, find_heap_churn;                    // heap_rules.c
rule find_gpu_starved, find_gpu_throttled, find_gpu_memory_full;           // gpu_rules.c
rule find_slow_frames;                                                     // frame_rules.c
rule find_wasted_cache_lines;                                              // cache_rules.c

#define TIME(name, value)                                                                          \
    {                                                                                              \
        name, EXHIBIT_TIME, value                                                                  \
    }
#define BYTES(name, value)                                                                         \
    {                                                                                              \
        name, EXHIBIT_BYTES, value                                                                 \
    }
#define SHARE(name, value)                                                                         \
    {                                                                                              \
        name, EXHIBIT_SHARE, value                                                                 \
    }
#define PERCENT(name, value) SHARE(name, (value) / 100)
#define COUNT(name, value)                                                                         \
    {                                                                                              \
        name, EXHIBIT_COUNT, value                                                                 \
    }
#define TEXT(name, text)                                                                           \
    {                                                                                              \
        name, EXHIBIT_TEXT, 0, text                                                                \
    }

// Adds to the evidence: `STATE(finding, "waited {}", TIME("waited", time))`.
#define STATE(finding, words, ...)                                                                 \
    finding_state(finding, words, (const struct exhibit[]){__VA_ARGS__})
void finding_state(struct finding *finding, const char *words, const struct exhibit *exhibits);

// Names the function behind most of those activities, if one stands out.
void finding_blame(struct finding *finding, const struct inquiry *inquiry, unsigned activities);

// Makes the next step `sonde report`, by that metric. `view` is an option that takes the finding's
// function, or NULL; `otherwise` stands in for both if either is missing.
void finding_suggest_report(struct finding *finding, const struct inquiry *inquiry,
                            const char *metric, const char *view, const char *otherwise);
// Makes it a new recording of the same program, by `sonde run` with these options, if any.
void finding_suggest_rerun(struct finding *finding, const struct inquiry *inquiry,
                           const char *options);
// The same by `sonde heap`, which has to start the program itself. False if that would not help.
bool finding_suggest_heap(struct finding *finding, const struct inquiry *inquiry);
void finding_suggest(struct finding *finding, const char *command);

// The share of the program's time that those activities took.
static inline double inquiry_share(const struct inquiry *inquiry, unsigned activities)
{
    return inquiry->whole > 0 ? budget_sum(&inquiry->budget, activities) / inquiry->whole : 0;
}

static inline const struct trend *inquiry_trend(const struct inquiry *inquiry, enum series series)
{
    return trend_of(&inquiry->trends, series);
}

#include "analyse/findings/findings.h"

#include "analyse/findings/rules.h"

// A shorter recording is mostly the program's start.
#define SHORTEST_TIME (100.0 * MILLISECOND)
#define MOST_LOST 0.2

static const struct {
    const char *id;
    rule *find;
    enum {
        NEEDS_SERIES,
        NEEDS_SAMPLES,   // enough of the program's time
        NEEDS_WALL_TIME, // that, and the time that passed
        NEEDS_LONG_RUN,  // only that enough time passed
    } needs;
} rules[] = {
    {"slow-frames", find_slow_frames, NEEDS_SERIES},
    {"wasted-cache-lines", find_wasted_cache_lines, NEEDS_SERIES},
    {"swapping", find_swapping, NEEDS_SERIES},
    {"memory-growth", find_memory_growth, NEEDS_SERIES},
    {"heap-growth", find_heap_growth, NEEDS_SERIES},
    {"heap-peak", find_heap_peak, NEEDS_SERIES},
    {"heap-churn", find_heap_churn, NEEDS_SERIES},
    {"gpu-memory-full", find_gpu_memory_full, NEEDS_SERIES},
    {"gpu-throttled", find_gpu_throttled, NEEDS_SERIES},
    {"gpu-starved", find_gpu_starved, NEEDS_WALL_TIME},
    {"cpu-starved", find_cpu_starved, NEEDS_LONG_RUN},
    {"lock-contention", find_lock_contention, NEEDS_WALL_TIME},
    {"io-bound", find_io_bound, NEEDS_WALL_TIME},
    {"sleeping", find_sleeping, NEEDS_WALL_TIME},
    {"interrupt-heavy", find_interrupt_heavy, NEEDS_SAMPLES},
    {"kernel-heavy", find_kernel_heavy, NEEDS_SAMPLES},
    {"allocation-heavy", find_allocation_heavy, NEEDS_SAMPLES},
    {"single-threaded", find_single_threaded, NEEDS_WALL_TIME},
    {"cpu-bound", find_cpu_bound, NEEDS_WALL_TIME},
};

void findings_deinit(struct findings *findings)
{
    FOR_EACH (finding, findings) {
        buffer_deinit(&finding->evidence);
        vector_deinit(&finding->exhibits);
        buffer_deinit(&finding->next);
    }
    vector_deinit(findings);
}

static void inquiry_deinit(struct inquiry *inquiry)
{
    trends_deinit(&inquiry->trends);
    frame_sets_deinit(&inquiry->frame_sets);
    budget_deinit(&inquiry->budget);
}

static struct error *inquiry_init(struct inquiry *inquiry, const struct study *study)
{
    struct profile *profile = study->profile;
    *inquiry = (struct inquiry){study, profile};
    TRY(trends_sum(&inquiry->trends, profile));
    TRY(frame_sets_find(&inquiry->frame_sets, profile, study->selection, 1));
    budget_init(&inquiry->budget, profile, &study->weights, &inquiry->trends);
    inquiry->cpu = budget_sum(&inquiry->budget, DOING_CPU);
    inquiry->whole = budget_sum(&inquiry->budget, DOING_ANYTHING);
    inquiry->seconds = (double)(inquiry->trends.range.end - inquiry->trends.range.start) / SECOND;
    return NULL;
}

// Of two that are as important, the earlier rule's stays first.
static void insert(struct findings *findings, struct finding finding)
{
    vector_push(findings, finding);
    struct finding *place = vector_last(findings);
    for (; place > findings->items && place[-1].importance < finding.importance; place--)
        *place = place[-1];
    *place = finding;
}

struct error *findings_draw(struct findings *findings, const struct study *study)
{
    if (selection_is_narrowed(study->selection) || study->arcs.rows.count)
        return NULL;
    CLEANUP(inquiry_deinit) struct inquiry inquiry = {0};
    TRY(inquiry_init(&inquiry, study));
    bool is_sound = study->quality.lost <= MOST_LOST;
    bool has_samples = is_sound && inquiry.whole >= SHORTEST_TIME;
    const bool has[] = {[NEEDS_SERIES] = true,
                        [NEEDS_SAMPLES] = has_samples,
                        [NEEDS_WALL_TIME] = has_samples && inquiry.budget.wall,
                        [NEEDS_LONG_RUN] = is_sound && inquiry.budget.wall >= SHORTEST_TIME};
    for (size_t i = 0; i < ARRAY_LENGTH(rules); i++) {
        struct finding finding = {rules[i].id};
        finding.importance = has[rules[i].needs] ? rules[i].find(&inquiry, &finding) : 0;
        if (finding.evidence.count)
            insert(findings, finding);
    }
    return NULL;
}

#include "collect/system/points.h"

#include "analyse/system/rates.h"
#include "analyse/system/series.h"

// The target and its machine, which have no name, or a device.
struct point_source {
    string_id name;
    uint32_t number;
    track_id track; // 0 until a device has a point
    struct {
        bool is_begun;
        int64_t value;
        uint64_t zero_since; // until it is begun
    } last[SERIES_COUNT];
};

void points_deinit(struct points *points)
{
    vector_deinit(&points->sources);
}

static struct point_source *find_source(struct points *points, const char *name, uint32_t number)
{
    string_id wanted = profile_string(points->profile, name);
    FOR_EACH (source, &points->sources)
        if (source->name == wanted)
            return source;
    vector_push(&points->sources, {wanted, number});
    return vector_last(&points->sources);
}

static void add_fact(struct profile *profile, struct point_source *source, enum series series,
                     uint64_t time, int64_t value)
{
    if (source->name && !source->track)
        source->track = profile_add_track(
            profile, (struct track){0, TRACK_DEVICE, source->number, source->name});
    struct weight weight = {series_metric(profile, series), value};
    profile_add(profile, &(struct fact){FACT_COUNTER, source->track, time, .weights = &weight,
                                        .weight_count = 1});
}

static void set(struct points *points, struct point_source *source, enum series series,
                uint64_t time, double real)
{
    double scaled = round(real * series_scale(series));
    if (!(scaled >= 0 && scaled < 0x1p62))
        return;
    __auto_type last = &source->last[series];
    int64_t value = (int64_t)scaled;
    if (!last->is_begun && !value && series != SERIES_GPU_BUSY) {
        last->zero_since = last->zero_since ? last->zero_since : time;
        return;
    }
    if (!last->is_begun && last->zero_since && last->zero_since < time)
        add_fact(points->profile, source, series, last->zero_since, 0);
    if (!last->is_begun || value != last->value)
        add_fact(points->profile, source, series, time, value);
    last->is_begun = true;
    last->value = value;
}

void points_of_target(struct points *points, struct period period, const struct ledger_usage *usage)
{
    struct point_source *own = find_source(points, NULL, 0);
    double length = (double)(period.end - period.start), seconds = length / SECOND;
    set(points, own, SERIES_TARGET_MEMORY, period.end, usage->resident);
    set(points, own, SERIES_TARGET_READS, period.start, usage->counts[LEDGER_READ] / seconds);
    set(points, own, SERIES_TARGET_WRITES, period.start, usage->counts[LEDGER_WRITTEN] / seconds);
    set(points, own, SERIES_TARGET_MAJOR_FAULTS, period.start,
        usage->counts[LEDGER_MAJOR_FAULTS] / seconds);
    set(points, own, SERIES_TARGET_RUN_QUEUE, period.start, usage->waiting / length);
}

void points_end_target(struct points *points, uint64_t time)
{
    for (enum series series = SERIES_TARGET_READS; series <= SERIES_TARGET_MAJOR_FAULTS; series++)
        set(points, find_source(points, NULL, 0), series, time, 0);
}

static void add_cpus(struct points *points, uint64_t time, struct cpu_shares shares)
{
    struct point_source *own = find_source(points, NULL, 0);
    const double *of = shares.of;
    set(points, own, SERIES_MACHINE_USER, time, 100 * (of[TICKS_USER] + of[TICKS_NICE]));
    set(points, own, SERIES_MACHINE_SYSTEM, time, 100 * of[TICKS_SYSTEM]);
    set(points, own, SERIES_MACHINE_IRQ, time, 100 * (of[TICKS_IRQ] + of[TICKS_SOFTIRQ]));
    set(points, own, SERIES_MACHINE_STEAL, time, 100 * of[TICKS_STEAL]);
    set(points, own, SERIES_MACHINE_IOWAIT, time, 100 * of[TICKS_IOWAIT]);
}

static void add_disk(struct points *points, uint64_t time, const struct disk_figures *figures,
                     struct disk_rates rates)
{
    struct point_source *disk = find_source(points, figures->name, 0);
    set(points, disk, SERIES_DISK_READS, time, rates.of[REQUEST_READ].bytes);
    set(points, disk, SERIES_DISK_WRITES, time, rates.of[REQUEST_WRITE].bytes);
    set(points, disk, SERIES_DISK_REQUESTS, time, rates.all.requests);
    set(points, disk, SERIES_DISK_WAIT, time, rates.all.wait * MILLISECOND);
    set(points, disk, SERIES_DISK_QUEUE, time, rates.queue);
    set(points, disk, SERIES_DISK_BUSY, time, 100 * rates.busy_share);
}

void points_of_machine(struct points *points, struct period period,
                       const struct system_reading *before, const struct system_reading *after)
{
    add_cpus(points, period.start, cpu_shares(&before->all_cpus, &after->all_cpus));
    struct point_source *own = find_source(points, NULL, 0);
    set(points, own, SERIES_MACHINE_RUNNABLE, period.start, figure_real(after->runnable) - 1);
    set(points, own, SERIES_MACHINE_MEMORY, period.start,
        100 * system_memory_used(after) / system_memory_size(after));
    struct traffic swapping = system_swap_traffic(before, after);
    set(points, own, SERIES_MACHINE_SWAP_IN, period.start, swapping.in);
    set(points, own, SERIES_MACHINE_SWAP_OUT, period.start, swapping.out);
    set(points, own, SERIES_CGROUP_THROTTLING, period.start,
        100 * cgroup_throttled_share(&before->cgroup, &after->cgroup));
    FOR_EACH (disk, &after->disks)
        if (disk->is_whole && disk_was_used(NULL, disk))
            add_disk(points, period.start, disk, system_disk_rates(before, after, disk));
}

static double memory_of_target(const struct gpu_figures *gpu, const struct ledger *target)
{
    double sum = gpu->knows_processes ? 0 : NAN;
    FOR_EACH (process, &gpu->processes)
        if (ledger_has(target, process->pid))
            sum += figure_real(process->memory);
    return sum;
}

void points_of_gpus(struct points *points, struct period period, const struct gpu_reading *reading,
                    const struct ledger *target)
{
    FOR_EACH (figures, &reading->gpus) {
        AUTO_FREE char *name = string_format("GPU %u %s", figures->index, figures->name);
        struct point_source *gpu = find_source(points, name, figures->index);
        const uint64_t *values = figures->values;
        set(points, gpu, SERIES_GPU_BUSY, period.start, figure_real(values[GPU_BUSY]));
        set(points, gpu, SERIES_GPU_MEMORY, period.start,
            100 * figure_real(values[GPU_MEMORY_USED]) / figure_real(values[GPU_MEMORY_TOTAL]));
        set(points, gpu, SERIES_GPU_TEMPERATURE, period.start,
            figure_real(values[GPU_TEMPERATURE]));
        set(points, gpu, SERIES_GPU_POWER, period.start, figure_real(values[GPU_POWER]) / 1000);
        if (values[GPU_CLOCK_REASONS] != FIGURE_UNKNOWN)
            set(points, gpu, SERIES_GPU_THROTTLING, period.start,
                values[GPU_CLOCK_REASONS] & GPU_THROTTLING_REASONS ? 100 : 0);
        set(points, gpu, SERIES_TARGET_GPU_MEMORY, period.start, memory_of_target(figures, target));
    }
}

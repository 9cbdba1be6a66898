#include "analyse/system/rates.h"

#define SECTOR_SIZE 512

static double average(double sum, double count)
{
    return count == 0 && !isnan(sum) ? 0 : sum / count;
}

struct cpu_shares cpu_shares(const struct cpu_figures *before, const struct cpu_figures *after)
{
    struct cpu_shares shares;
    double total = 0;
    for (size_t kind = 0; kind < TICK_KINDS; kind++) {
        // The kernel may take back idle time that it gave to iowait, and the reverse.
        double rise =
            before ? figure_real(after->ticks[kind]) - figure_real(before->ticks[kind]) : NAN;
        shares.of[kind] = rise < 0 ? 0 : rise;
        total += shares.of[kind];
    }
    double busy = total - shares.of[TICKS_IDLE] - shares.of[TICKS_IOWAIT];
    shares.busy = total > 0 ? busy / total : NAN;
    for (size_t kind = 0; kind < TICK_KINDS; kind++)
        shares.of[kind] = total > 0 ? shares.of[kind] / total : NAN;
    return shares;
}

// Old kernels count neither discards nor flushes.
static uint64_t counted(const struct disk_figures *disk, enum disk_counter counter)
{
    return disk && disk->counters[counter] != FIGURE_UNKNOWN ? disk->counters[counter] : 0;
}

static uint64_t completed(const struct disk_figures *disk)
{
    return counted(disk, DISK_READS) + counted(disk, DISK_WRITES) + counted(disk, DISK_DISCARDS) +
           counted(disk, DISK_FLUSHES);
}

bool disk_was_used(const struct disk_figures *before, const struct disk_figures *after)
{
    return completed(after) != completed(before);
}

static bool was_made_again(const struct disk_figures *before, const struct disk_figures *after)
{
    static const enum disk_counter sectors[] = {DISK_READ_SECTORS, DISK_WRITE_SECTORS,
                                                DISK_DISCARD_SECTORS};
    for (size_t i = 0; i < ARRAY_LENGTH(sectors); i++)
        if (counted(before, sectors[i]) &&
            counted(after, sectors[i]) >= counted(before, sectors[i]))
            return false;
    return completed(after) < completed(before);
}

struct disk_change {
    const uint64_t *before, *after;
};

static double rise(struct disk_change change, size_t counter)
{
    return figure_rise(change.before[counter], change.after[counter]);
}

// Times have 32 bits in every kernel. One that seems to leap half of their range has fallen.
static double time_rise(struct disk_change change, size_t counter)
{
    uint64_t before = change.before[counter], after = change.after[counter];
    uint32_t wrapped = (uint32_t)(after - before);
    return after < before && before <= UINT32_MAX && wrapped <= INT32_MAX ? wrapped
                                                                          : rise(change, counter);
}

struct request_sums {
    double requests, merges, bytes, time;
};

// `first` is the first of a kind's four counters.
static struct request_sums sum_requests(struct disk_change change, size_t first)
{
    return (struct request_sums){rise(change, first), rise(change, first + 1),
                                 SECTOR_SIZE * rise(change, first + 2),
                                 time_rise(change, first + 3)};
}

static struct request_rates request_rates(struct request_sums sums, double seconds)
{
    return (struct request_rates){
        .requests = sums.requests / seconds,
        .merges = sums.merges / seconds,
        .bytes = sums.bytes / seconds,
        .merged_share = average(sums.merges, sums.merges + sums.requests),
        .wait = average(sums.time, sums.requests),
        .size = average(sums.bytes, sums.requests),
        .total_bytes = sums.bytes,
    };
}

struct disk_rates disk_rates(const struct disk_figures *before, const struct disk_figures *after,
                             double seconds)
{
    static const struct disk_figures unused;
    if (!before || was_made_again(before, after))
        before = &unused;
    seconds = seconds > 0 ? seconds : NAN;
    struct disk_change change = {before->counters, after->counters};
    struct request_sums all = {0}, sums[REQUEST_KINDS] = {
                                       [REQUEST_READ] = sum_requests(change, DISK_READS),
                                       [REQUEST_WRITE] = sum_requests(change, DISK_WRITES),
                                       [REQUEST_DISCARD] = sum_requests(change, DISK_DISCARDS),
                                       [REQUEST_FLUSH] = {rise(change, DISK_FLUSHES),
                                                          .time = time_rise(change, DISK_FLUSH_MS)},
                                   };
    struct disk_rates rates;
    for (size_t kind = 0; kind < REQUEST_KINDS; kind++)
        rates.of[kind] = request_rates(sums[kind], seconds);
    bool has_discards = after->counters[DISK_DISCARDS] != FIGURE_UNKNOWN;
    for (size_t kind = 0; kind <= (has_discards ? REQUEST_DISCARD : REQUEST_WRITE); kind++)
        all = (struct request_sums){all.requests + sums[kind].requests,
                                    all.merges + sums[kind].merges, all.bytes + sums[kind].bytes,
                                    all.time + sums[kind].time};
    rates.all = request_rates(all, seconds);
    rates.queue = time_rise(change, DISK_QUEUE_MS) / 1000 / seconds;
    // The kernel counts whole ticks, and so may count more time than has passed.
    double busy_share = time_rise(change, DISK_BUSY_MS) / 1000 / seconds;
    rates.busy_share = busy_share > 1 ? 1 : busy_share;
    return rates;
}

struct disk_rates system_disk_rates(const struct system_reading *before,
                                    const struct system_reading *after,
                                    const struct disk_figures *disk)
{
    struct disk_figures unknown;
    memset(unknown.counters, 0xff, sizeof unknown.counters);
    const struct disk_figures *earlier =
        before->uptime && !before->disks.count
            ? &unknown
            : system_find_disk(before, disk->name, disk - after->disks.items);
    return disk_rates(earlier, disk, system_seconds(before, after));
}

unsigned disk_marks(const struct disk_figures *disk, const struct disk_rates *rates)
{
    unsigned marks = 0;
    if (rates->of[REQUEST_READ].wait > DISK_SLOW_WAIT ||
        rates->of[REQUEST_WRITE].wait > DISK_SLOW_WAIT)
        marks |= DISK_MARK_SLOW;
    if (rates->queue > (disk->is_rotating ? DISK_LONG_QUEUE_ROTATING : DISK_LONG_QUEUE))
        marks |= DISK_MARK_QUEUED;
    if (disk->is_rotating && rates->busy_share >= DISK_SATURATED_SHARE)
        marks |= DISK_MARK_SATURATED;
    return marks;
}

// One device that is unknown does not hide what the others did.
static void add_traffic(struct traffic *sum, double in, double out)
{
    if (!isnan(in))
        sum->in = isnan(sum->in) ? in : sum->in + in;
    if (!isnan(out))
        sum->out = isnan(sum->out) ? out : sum->out + out;
}

struct traffic system_disk_traffic(const struct system_reading *before,
                                   const struct system_reading *after)
{
    struct traffic sum = {NAN, NAN};
    FOR_EACH (disk, &after->disks) {
        if (!disk->is_whole || disk->is_stacked)
            continue;
        struct disk_rates rates = system_disk_rates(before, after, disk);
        add_traffic(&sum, rates.of[REQUEST_READ].bytes, rates.of[REQUEST_WRITE].bytes);
    }
    return sum;
}

struct traffic system_network_traffic(const struct system_reading *before,
                                      const struct system_reading *after)
{
    static const struct network_figures at_boot;
    struct traffic sum = {NAN, NAN};
    double seconds = system_seconds(before, after);
    FOR_EACH (network, &after->networks) {
        // One that is new may be an old one, renamed or moved here, with all of its past.
        const struct network_figures *earlier =
            before->uptime
                ? system_find_network(before, network->name, network - after->networks.items)
                : &at_boot;
        if (strcmp(network->name, "lo") == 0)
            add_traffic(&sum, 0, 0);
        else if (earlier)
            add_traffic(&sum, figure_rate(earlier->received, network->received, seconds),
                        figure_rate(earlier->sent, network->sent, seconds));
    }
    return sum;
}

struct traffic system_swap_traffic(const struct system_reading *before,
                                   const struct system_reading *after)
{
    double seconds = system_seconds(before, after);
    return (struct traffic){
        figure_rate(before->paging.swapped_in, after->paging.swapped_in, seconds),
        figure_rate(before->paging.swapped_out, after->paging.swapped_out, seconds)};
}

double cgroup_throttled_share(const struct cgroup_figures *before,
                              const struct cgroup_figures *after)
{
    return average(figure_rise(before->throttled_periods, after->throttled_periods),
                   figure_rise(before->periods, after->periods));
}

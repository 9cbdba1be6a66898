// The rates of entry.h.
#include "collect/processes/entry.h"

#define GROWTH_STEP (5 * SECOND) // growth is measured over one to two of these

void entry_count_from_birth(struct entry *entry, uint64_t time)
{
    entry->last.time = time;
}

void entry_bequeath(const struct entry *child, struct entry *parent)
{
    if (child->last.disk.read == FIGURE_UNKNOWN || child->last.disk.written == FIGURE_UNKNOWN)
        return;
    parent->bequeathed.read += child->last.disk.read;
    parent->bequeathed.written += child->last.disk.written;
}

static float rate_without(uint64_t before, uint64_t after, uint64_t seen, double seconds)
{
    double rate = figure_rate(before, after, seconds) - (double)seen / seconds;
    return rate < 0 ? 0 : (float)rate;
}

static void update_disk_rates(struct entry *entry, double seconds)
{
    struct disk_bytes before = entry->last.disk, after = entry->now.disk, seen = {0};
    if (entry->now.children_faults != entry->last.children_faults) {
        seen = entry->bequeathed;
        entry->bequeathed = (struct disk_bytes){0};
    }
    entry->task.read_rate = rate_without(before.read, after.read, seen.read, seconds);
    entry->task.write_rate = rate_without(before.written, after.written, seen.written, seconds);
}

static void update_growth(struct entry *entry)
{
    struct resident_at now = {entry->now.time, entry->task.resident};
    if (!entry->older.time)
        entry->older = entry->newer = now;
    if (now.time - entry->newer.time >= GROWTH_STEP) {
        entry->older = entry->newer;
        entry->newer = now;
    }
    double seconds = (double)(now.time - entry->older.time) / SECOND;
    double change = figure_real(now.bytes) - figure_real(entry->older.bytes);
    entry->task.growth = seconds > 0 ? (float)(change / seconds) : NAN;
}

void entry_update_rates(struct entry *entry)
{
    const struct counters *last = &entry->last, *now = &entry->now;
    double seconds = last->time ? (double)(now->time - last->time) / SECOND : NAN;
    entry->task.cpu = (float)(figure_rate(last->cpu_time, now->cpu_time, seconds) / SECOND);
    update_disk_rates(entry, seconds);
    update_growth(entry);
    entry->last = *now;
}

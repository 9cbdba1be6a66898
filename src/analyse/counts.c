#include "analyse/counts.h"

#include <math.h>

// Clocks that are read one after another differ a little, even if no counter was shared.
static bool ran_throughout(uint64_t enabled, uint64_t running)
{
    return running >= enabled - enabled / 10000;
}

void tally_add(struct tally *tally, struct reading reading, double scale)
{
    if (ran_throughout(reading.enabled, reading.running))
        reading.enabled = reading.running;
    else if (reading.running)
        scale *= (double)reading.enabled / (double)reading.running;
    else
        tally->unseen += reading.enabled;
    tally->estimate += (double)reading.value * scale;
    tally->enabled += reading.enabled;
    tally->running += reading.running;
}

void mean_add(struct mean *mean, double value)
{
    double step = value - mean->value;
    mean->value += step / (double)++mean->count;
    mean->squares += step * (value - mean->value);
}

double mean_error(const struct mean *mean)
{
    double count = (double)mean->count;
    return mean->count > 1 ? sqrt(mean->squares / (count - 1) / count) : NAN;
}

// A target that never ran has a true count of zero; a counter that never ran has none.
void count_add_run(struct count *count, const struct tally *tally)
{
    if (count->obstacle)
        return;
    count->enabled += tally->enabled;
    count->running += tally->running;
    if (!tally->unseen)
        mean_add(&count->total, tally->estimate);
    else if (tally->running)
        mean_add(&count->total, tally->estimate * (double)tally->enabled /
                                    (double)(tally->enabled - tally->unseen));
}

enum count_status count_status(const struct count *count)
{
    if (count->obstacle)
        return count->obstacle;
    if (!count->total.count)
        return COUNT_NOT_COUNTED;
    return count->running < count->enabled ? COUNT_SCALED : COUNT_EXACT;
}

double count_value(const struct count *count)
{
    return count_status(count) <= COUNT_SCALED ? count->total.value : NAN;
}

void counts_restart(struct counts *counts)
{
    FOR_EACH (count, counts) {
        count->total = (struct mean){0};
        count->enabled = count->running = 0;
    }
    counts->elapsed = counts->user = counts->system = (struct mean){0};
}

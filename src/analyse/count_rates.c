// The figures that stand beside counts.
#include <math.h>

#include "analyse/counts.h"

static const struct ratio {
    const char *part, *whole, *unit;
} ratios[] = {
    {"instructions", "cycles", "insn per cycle"},
    {"stalled-cycles-frontend", "cycles", "% frontend cycles idle"},
    {"stalled-cycles-backend", "cycles", "% backend cycles idle"},
    {"branch-misses", "branches", "% of all branches"},
    {"cache-misses", "cache-references", "% of all cache refs"},
    {"L1-dcache-load-misses", "L1-dcache-loads", "% of all L1-dcache accesses"},
    {"L1-icache-load-misses", "L1-icache-loads", "% of all L1-icache accesses"},
    {"LLC-load-misses", "LLC-loads", "% of all LL-cache accesses"},
    {"dTLB-load-misses", "dTLB-loads", "% of all dTLB cache accesses"},
    {"iTLB-load-misses", "iTLB-loads", "% of all iTLB cache accesses"},
};

static bool is(const struct count *count, const char *generic_name)
{
    return count->generic_name && strcmp(count->generic_name, generic_name) == 0;
}

static bool is_clock(const struct count *count)
{
    return is(count, "task-clock") || is(count, "cpu-clock");
}

// One of the same group is best: if counters were shared, it covers the same moments.
static double find_whole(const struct counts *counts, const struct count *part, const char *name)
{
    double whole = NAN;
    FOR_EACH (count, counts)
        if (count->cpu == part->cpu && count->core_type == part->core_type &&
            count->exclusions == part->exclusions && is(count, name) &&
            (isnan(whole) || count->group == part->group))
            whole = count_value(count);
    return whole;
}

static double cpu_seconds(const struct counts *counts, int cpu)
{
    FOR_EACH (count, counts)
        if (count->cpu == cpu && is_clock(count))
            return count_value(count) / 1e3;
    return NAN;
}

static struct count_rate per_second(double rate)
{
    static const char *const units[] = {"/sec", "K/sec", "M/sec", "G/sec"};
    size_t step = 0;
    for (; rate >= 1000 && step + 1 < ARRAY_LENGTH(units); step++)
        rate /= 1000;
    return (struct count_rate){rate, units[step], 3};
}

static struct count_rate find_rate(const struct counts *counts, const struct count *count)
{
    double value = count_value(count), elapsed = counts->elapsed.value / 1e9;
    if (is_clock(count))
        return (struct count_rate){value / 1e3 / elapsed, "CPUs utilized", 3};
    if (strcmp(count->unit, "MiB") == 0)
        return (struct count_rate){value * MIB / 1e9 / elapsed, "GB/sec", 3};
    if (strcmp(count->unit, "Joules") == 0)
        return (struct count_rate){value / elapsed, "Watts", 3};
    if (*count->unit || count->role)
        return (struct count_rate){NAN};
    for (const struct ratio *ratio = ratios; ratio < ratios + ARRAY_LENGTH(ratios); ratio++) {
        double whole = is(count, ratio->part) ? find_whole(counts, count, ratio->whole) : NAN;
        if (whole > 0)
            return (struct count_rate){value / whole * (*ratio->unit == '%' ? 100 : 1), ratio->unit,
                                       2};
    }
    double rate = value / (count->is_machine_wide ? elapsed : cpu_seconds(counts, count->cpu));
    // The clock covers every level and core type, so only all the cycles give a frequency.
    if (is(count, "cycles") && !count->exclusions && !count->core_type)
        return (struct count_rate){rate / 1e9, "GHz", 3};
    return per_second(rate);
}

struct count_rate *count_rates(const struct counts *counts)
{
    // Only generic events divide others, and a pattern may have added thousands of tracepoints.
    AUTO_FREE struct counts generic = {.elapsed = counts->elapsed};
    FOR_EACH (count, counts)
        if (count->generic_name)
            vector_push(&generic, *count);
    struct count_rate *rates = NEW_ARRAY(struct count_rate, counts->count);
    for (size_t i = 0; i < counts->count; i++) {
        struct count_rate rate = find_rate(&generic, &counts->items[i]);
        rates[i] = isfinite(rate.value) ? rate : (struct count_rate){NAN, ""};
    }
    return rates;
}

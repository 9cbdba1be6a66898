// profile-N interrupts every CPU. tick-N is run by sonde itself, since the kernel skips a timer's
// program while any other is running on that CPU.
#include "base/clock.h"
#include "base/text.h"
#include "collect/probe/providers/provider.h"

#define SHORTEST_PERIOD (200 * MICROSECOND)

// In ns; 0 if the name is not like "profile-997" or "tick-10ms".
static uint64_t period_of(const char *name)
{
    static const struct {
        const char *letters, *word;
        uint64_t size;
    } units[] = {{"ns", "nsec", 1},           {"us", "usec", MICROSECOND},
                 {"ms", "msec", MILLISECOND}, {"s", "sec", SECOND},
                 {"m", "min", 60 * SECOND},   {"h", "hour", 3600 * SECOND},
                 {"d", "day", 86400 * SECOND}};
    if (!text_starts_with(name, "profile-") && !text_starts_with(name, "tick-"))
        return 0;
    char *unit;
    uint64_t number = strtoull(strchr(name, '-') + 1, &unit, 10);
    if (number && (!*unit || strcasecmp(unit, "hz") == 0))
        return MAX(SECOND / number, 1U);
    for (size_t i = 0; i < ARRAY_LENGTH(units); i++)
        if (strcasecmp(unit, units[i].letters) == 0 || strcasecmp(unit, units[i].word) == 0)
            return number <= INT64_MAX / units[i].size ? number * units[i].size : 0;
    return 0;
}

static void offer(struct listing *listing, const char *name)
{
    listing_offer(listing, (struct probe){{"profile", "", "", name}, .number = period_of(name)});
}

static struct error *list(struct listing *listing)
{
    static const char *const usual[] = {"profile-97", "profile-997", "tick-1s"};
    if (period_of(listing->pattern[PART_NAME]))
        offer(listing, listing->pattern[PART_NAME]);
    else
        for (size_t i = 0; i < ARRAY_LENGTH(usual); i++)
            offer(listing, usual[i]);
    return NULL;
}

static struct error *attach(const struct hook *hook, int program_fd, struct numbers *fds)
{
    struct perf_event_attr clock = {PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CPU_CLOCK,
                                    .sample_period = hook->number};
    CLEANUP(numbers_deinit) struct numbers cpus = {0};
    procfs_online_cpus(&cpus);
    FOR_EACH (cpu, &cpus)
        TRY(attach_perf_event(clock, (struct perf_place){-1, *cpu}, hook->sites.items, program_fd,
                              fds));
    return NULL;
}

static struct error *place(struct catalogue *catalogue, const struct probe *probe)
{
    if (probe->number < SHORTEST_PERIOD)
        return error_create("it may fire at most %d times a second",
                            (int)(SECOND / SHORTEST_PERIOD));
    struct hook tick = {"", FIRES_BY_CLOCK, BPF_PROG_TYPE_RAW_TRACEPOINT,
                        .is_rare = probe->number >= 10 * MILLISECOND};
    struct hook profile = {"arg0 = __word(__CS) & 3 ? 0 : __word(__RIP);"
                           "arg1 = __word(__CS) & 3 ? __word(__RIP) : 0;",
                           .program_type = BPF_PROG_TYPE_PERF_EVENT, .attach = attach};
    struct hook hook = *probe->parts[PART_NAME] == 't' ? tick : profile;
    hook.target = probe->parts[PART_NAME];
    hook.number = probe->number;
    catalogue_add_site(catalogue, hook, (struct probe_site){probe});
    return NULL;
}

const struct provider profile_provider = {"profile", .list = list, .place = place};

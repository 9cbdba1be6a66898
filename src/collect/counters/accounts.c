#include "collect/counters/accounts.h"

#include <math.h>

double timeval_nanoseconds(struct timeval time)
{
    return (double)time.tv_sec * 1e9 + (double)time.tv_usec * 1e3;
}

double accounts_look_up(const struct generic_event *event, const struct rusage *usage,
                        double elapsed)
{
    if (event->type == EVENT_TYPE_TIME && event->config == TIME_ELAPSED)
        return elapsed;
    if (!usage || generic_event_needs_core(event))
        return NAN;
    if (event->type == EVENT_TYPE_TIME)
        return timeval_nanoseconds(event->config == TIME_USER ? usage->ru_utime : usage->ru_stime);
    switch (event->config) {
    case PERF_COUNT_SW_CPU_CLOCK:
    case PERF_COUNT_SW_TASK_CLOCK:
        return (timeval_nanoseconds(usage->ru_utime) + timeval_nanoseconds(usage->ru_stime)) / 1e6;
    case PERF_COUNT_SW_CONTEXT_SWITCHES:
        return (double)(usage->ru_nvcsw + usage->ru_nivcsw);
    case PERF_COUNT_SW_PAGE_FAULTS:
        return (double)(usage->ru_minflt + usage->ru_majflt);
    case PERF_COUNT_SW_PAGE_FAULTS_MIN:
        return (double)usage->ru_minflt;
    case PERF_COUNT_SW_PAGE_FAULTS_MAJ:
        return (double)usage->ru_majflt;
    default:
        return NAN;
    }
}

const struct generic_event *accounts_find(const struct event *event, bool has_usage)
{
    static const struct rusage any_usage;
    const struct generic_event *generic = generic_event_of(&event->attr);
    bool is_held = generic && !isnan(accounts_look_up(generic, has_usage ? &any_usage : NULL, 0));
    return is_held && !event->names_levels ? generic : NULL;
}

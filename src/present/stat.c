// What the three layouts share.
#include "present/stat.h"

#include <math.h>

const char *stat_status_name(enum count_status status)
{
    static const char *const names[] = {
        [COUNT_EXACT] = "counted",
        [COUNT_SCALED] = "scaled",
        [COUNT_NOT_COUNTED] = "not counted",
        [COUNT_NOT_SUPPORTED] = "not supported",
        [COUNT_NOT_PERMITTED] = "not permitted",
    };
    return names[status];
}

double stat_running_percent(const struct count *count)
{
    if (count->obstacle)
        return NAN;
    return count->enabled ? 100.0 * (double)count->running / (double)count->enabled : 100;
}

double stat_spread_percent(const struct mean *mean)
{
    return 100 * mean_error(mean) / (mean->value ? mean->value : 1);
}

int stat_decimals(const struct count *count)
{
    return *count->unit && strcmp(count->unit, "ns") != 0 ? 2 : 0;
}

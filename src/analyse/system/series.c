#include "analyse/system/series.h"

#include <math.h>

static const struct series_type {
    const char *name;
    enum metric_unit unit;
    uint32_t decimals;
    const char *unit_name;
} types[SERIES_COUNT] = {
    [SERIES_TARGET_MEMORY] = {"target-memory", UNIT_BYTES},
    [SERIES_TARGET_READS] = {"target-reads/s", UNIT_BYTES},
    [SERIES_TARGET_WRITES] = {"target-writes/s", UNIT_BYTES},
    [SERIES_TARGET_MAJOR_FAULTS] = {"target-major-faults/s", UNIT_COUNT, 1},
    [SERIES_TARGET_RUN_QUEUE] = {"target-run-queue", UNIT_OTHER, 2, "threads"},
    [SERIES_TARGET_HEAP] = {"target-heap", UNIT_BYTES},
    [SERIES_MACHINE_USER] = {"machine-user", UNIT_PERCENT, 1},
    [SERIES_MACHINE_SYSTEM] = {"machine-system", UNIT_PERCENT, 1},
    [SERIES_MACHINE_IRQ] = {"machine-irq", UNIT_PERCENT, 1},
    [SERIES_MACHINE_STEAL] = {"machine-steal", UNIT_PERCENT, 1},
    [SERIES_MACHINE_IOWAIT] = {"machine-iowait", UNIT_PERCENT, 1},
    [SERIES_MACHINE_RUNNABLE] = {"machine-runnable", UNIT_OTHER, 0, "threads"},
    [SERIES_MACHINE_MEMORY] = {"machine-memory", UNIT_PERCENT, 1},
    [SERIES_MACHINE_SWAP_IN] = {"machine-swap-in/s", UNIT_BYTES},
    [SERIES_MACHINE_SWAP_OUT] = {"machine-swap-out/s", UNIT_BYTES},
    [SERIES_CGROUP_THROTTLING] = {"cgroup-throttling", UNIT_PERCENT, 1},
    [SERIES_DISK_READS] = {"disk-reads/s", UNIT_BYTES},
    [SERIES_DISK_WRITES] = {"disk-writes/s", UNIT_BYTES},
    [SERIES_DISK_REQUESTS] = {"disk-requests/s", UNIT_COUNT, 1},
    [SERIES_DISK_WAIT] = {"disk-wait", UNIT_NANOSECONDS},
    [SERIES_DISK_QUEUE] = {"disk-queue", UNIT_OTHER, 2, "requests"},
    [SERIES_DISK_BUSY] = {"disk-busy", UNIT_PERCENT, 1},
    [SERIES_GPU_BUSY] = {"gpu-busy", UNIT_PERCENT},
    [SERIES_GPU_MEMORY] = {"gpu-memory", UNIT_PERCENT, 1},
    [SERIES_GPU_TEMPERATURE] = {"gpu-temperature", UNIT_OTHER, 0, "°C"},
    [SERIES_GPU_POWER] = {"gpu-power", UNIT_OTHER, 1, "W"},
    [SERIES_GPU_THROTTLING] = {"gpu-throttling", UNIT_PERCENT},
    [SERIES_TARGET_GPU_MEMORY] = {"target-gpu-memory", UNIT_BYTES},
};

const char *series_name(enum series series)
{
    return types[series].name;
}

double series_scale(enum series series)
{
    return exp10(types[series].decimals);
}

metric_id series_metric(struct profile *profile, enum series series)
{
    const struct series_type *type = &types[series];
    return profile_define_metric(profile,
                                 (struct metric){profile_string(profile, type->name), type->unit,
                                                 profile_string(profile, type->unit_name),
                                                 METRIC_SNAPSHOT, type->decimals});
}

enum series series_of_metric(const struct profile *profile, metric_id metric)
{
    const char *name = profile_text(profile, profile->metrics.items[metric].name);
    enum series series = 0;
    while (series < SERIES_COUNT && strcmp(types[series].name, name) != 0)
        series++;
    return series;
}

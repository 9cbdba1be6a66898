#include "analyse/system/reading.h"

// The first `item` that meets the condition, from `position` on and then from the start.
#define FIND_FROM(vector, position, condition)                                                     \
    ({                                                                                             \
        const void *found = NULL;                                                                  \
        for (size_t i = 0; !found && i < (vector)->count; i++) {                                   \
            __auto_type item = &(vector)->items[((position) + i) % (vector)->count];               \
            found = (condition) ? item : NULL;                                                     \
        }                                                                                          \
        found;                                                                                     \
    })

void system_reading_deinit(struct system_reading *reading)
{
    vector_deinit(&reading->cpus);
    vector_deinit(&reading->disks);
    vector_deinit(&reading->networks);
}

const struct cpu_figures *system_find_cpu(const struct system_reading *reading, unsigned number,
                                          size_t position)
{
    return FIND_FROM(&reading->cpus, position, item->number == number);
}

const struct disk_figures *system_find_disk(const struct system_reading *reading, const char *name,
                                            size_t position)
{
    return FIND_FROM(&reading->disks, position, strcmp(item->name, name) == 0);
}

const struct network_figures *system_find_network(const struct system_reading *reading,
                                                  const char *name, size_t position)
{
    return FIND_FROM(&reading->networks, position, strcmp(item->name, name) == 0);
}

static bool is_memory_limited(const struct system_reading *reading)
{
    return reading->cgroup.memory_limit && reading->cgroup.memory_limit < reading->memory.total;
}

double system_memory_size(const struct system_reading *reading)
{
    return figure_real(is_memory_limited(reading) ? reading->cgroup.memory_limit
                                                  : reading->memory.total);
}

double system_memory_used(const struct system_reading *reading)
{
    return is_memory_limited(reading)
               ? figure_real(reading->cgroup.memory_used)
               : figure_rise(reading->memory.available, reading->memory.total);
}

double system_usable_cpus(const struct system_reading *reading)
{
    double allowed = 0, quota = figure_real(reading->cgroup.cpu_limit) / SECOND;
    FOR_EACH (cpu, &reading->cpus)
        allowed += cpu->is_allowed;
    return !allowed ? NAN : quota > 0 && quota < allowed ? quota : allowed;
}

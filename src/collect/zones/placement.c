#include "collect/zones/placement.h"

#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"

#define COUNT_INTERVAL (10 * MILLISECOND)
#define MOST_READY_PER_CPU 2

void placement_init(struct placement *placement)
{
    *placement = (struct placement){.usual_priority = getpriority(PRIO_PROCESS, 0)};
    sched_getaffinity(0, sizeof placement->allowed, &placement->allowed);
    placement->chosen = placement->allowed;
}

// The kernel divides a group's share among the CPUs by the weight on each. At a raised priority on
// another CPU, sonde would leave the program almost none against the processes of other groups.
static void lower(struct placement *placement, pid_t thread)
{
    int priority = getpriority(PRIO_PROCESS, thread);
    if (priority < placement->usual_priority &&
        setpriority(PRIO_PROCESS, thread, placement->usual_priority) == 0) {
        placement->raised_priority = priority;
        vector_push(&placement->lowered, thread);
    }
}

static void choose(struct placement *placement, const cpu_set_t *cpus)
{
    if (CPU_EQUAL(cpus, &placement->chosen))
        return;
    placement->chosen = *cpus;
    CLEANUP(numbers_deinit) struct numbers threads = {0};
    procfs_threads(getpid(), &threads);
    FOR_EACH (thread, &threads)
        sched_setaffinity(*thread, sizeof *cpus, cpus);
    bool is_narrow = !CPU_EQUAL(cpus, &placement->allowed);
    FOR_EACH (thread, &threads) {
        if (is_narrow)
            lower(placement, *thread);
        else
            FOR_EACH (lowered, &placement->lowered)
                if (*lowered == *thread)
                    setpriority(PRIO_PROCESS, *thread, placement->raised_priority);
    }
    if (!is_narrow)
        placement->lowered.count = 0;
}

// There is no CPU to spare then, and sonde needs its priority.
static bool is_crowded(struct placement *placement)
{
    uint64_t now = clock_now();
    if (now >= placement->next_count) {
        AUTO_FREE char *load = file_read_text("/proc/loadavg");
        char ready[16] = "";
        placement->is_crowded =
            load && sscanf(load, "%*s %*s %*s %15s", ready) == 1 &&
            strtol(ready, NULL, 10) > MOST_READY_PER_CPU * sysconf(_SC_NPROCESSORS_ONLN);
        placement->next_count = now + COUNT_INTERVAL;
    }
    return placement->is_crowded;
}

void placement_deinit(struct placement *placement)
{
    choose(placement, &placement->allowed);
    numbers_deinit(&placement->lowered);
}

void placement_avoid(struct placement *placement, const cpu_set_t *busy)
{
    cpu_set_t others;
    CPU_AND(&others, &placement->allowed, busy);
    CPU_XOR(&others, &others, &placement->allowed);
    bool can_avoid = CPU_COUNT(busy) && CPU_COUNT(&others) && !is_crowded(placement);
    choose(placement, can_avoid ? &others : &placement->allowed);
}

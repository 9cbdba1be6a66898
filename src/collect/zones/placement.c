#include "collect/zones/placement.h"

#include <unistd.h>

#include "collect/procfs.h"

void placement_init(struct placement *placement)
{
    *placement = (struct placement){0};
    sched_getaffinity(0, sizeof placement->allowed, &placement->allowed);
    placement->chosen = placement->allowed;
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
}

void placement_deinit(struct placement *placement)
{
    choose(placement, &placement->allowed);
}

void placement_avoid(struct placement *placement, const cpu_set_t *busy)
{
    cpu_set_t others;
    CPU_AND(&others, &placement->allowed, busy);
    CPU_XOR(&others, &others, &placement->allowed);
    choose(placement, CPU_COUNT(&others) ? &others : &placement->allowed);
}

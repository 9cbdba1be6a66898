#include "collect/processes/monitor.h"

#include <sys/resource.h>

#define GPU_WANTED                                                                                 \
    (GPU_WANT(GPU_BUSY) | GPU_WANT(GPU_MEMORY_TOTAL) | GPU_WANT(GPU_MEMORY_USED) |                 \
     GPU_WANT(GPU_TEMPERATURE) | GPU_WANT(GPU_POWER) | GPU_WANT(GPU_CLOCK_REASONS) |               \
     GPU_WANT_PROCESSES)

void monitor_init(struct monitor *monitor)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    *monitor = (struct monitor){.overview.tasks = &monitor->table.tasks};
    system_reader_init(&monitor->reader, NULL, 0);
    process_table_init(&monitor->table);
}

void monitor_deinit(struct monitor *monitor)
{
    process_table_deinit(&monitor->table);
    system_reader_deinit(&monitor->reader);
    for (size_t i = 0; i < ARRAY_LENGTH(monitor->readings); i++)
        system_reading_deinit(&monitor->readings[i]);
    gpu_reader_destroy(monitor->gpus);
}

// Whether a process that is not listed holds nothing. In a container, the driver may name processes
// by the host's numbers.
static bool knows_gpu_users(const struct gpu_reading *reading)
{
    bool is_host = procfs_is_first_pid_namespace();
    FOR_EACH (gpu, &reading->gpus) {
        if (!gpu->knows_processes)
            return false;
        FOR_EACH (user, &gpu->processes)
            if (!is_host && !procfs_is_alive(user->pid))
                return false;
    }
    return true;
}

static void share_out_gpu_memory(struct process_table *table, const struct gpu_reading *reading)
{
    bool is_known = knows_gpu_users(reading);
    FOR_EACH (task, &table->tasks)
        (*task)->gpu_memory = is_known && !(*task)->identity.tid ? 0 : FIGURE_UNKNOWN;
    FOR_EACH (gpu, &reading->gpus) {
        FOR_EACH (user, &gpu->processes) {
            struct task *task = process_table_find(table, user->pid);
            if (task && user->memory != FIGURE_UNKNOWN)
                task->gpu_memory =
                    user->memory + (task->gpu_memory == FIGURE_UNKNOWN ? 0 : task->gpu_memory);
            else if (task && !task->gpu_memory)
                task->gpu_memory = FIGURE_UNKNOWN;
        }
    }
}

void monitor_refresh(struct monitor *monitor)
{
    struct overview *overview = &monitor->overview;
    struct system_reading *reading = &monitor->readings[monitor->refreshes % 2];
    system_read(&monitor->reader, SYSTEM_ALL, reading);
    overview->before = overview->now;
    overview->now = reading;
    process_table_refresh(&monitor->table, reading);
    if (monitor->refreshes++ == 1)
        error_destroy(gpu_reader_create(&monitor->gpus)); // most machines have none
    if (!monitor->gpus)
        return;
    overview->gpus = gpu_read(monitor->gpus, GPU_WANTED);
    share_out_gpu_memory(&monitor->table, overview->gpus);
}

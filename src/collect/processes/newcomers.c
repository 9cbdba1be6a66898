#include "collect/processes/newcomers.h"

// With more, listing is no dearer, and the PIDs might have come full circle.
#define MAX_TRIED 1024

void newcomers_deinit(struct newcomers *newcomers)
{
    kernel_file_deinit(&newcomers->loadavg);
}

static uint64_t read_last_pid(struct newcomers *newcomers, struct kernel_files *files)
{
    const char *last_word =
        strrchr(kernel_file_read(files, &newcomers->loadavg, "/proc/loadavg"), ' ');
    uint64_t pid = last_word ? first_figure(last_word) : 0;
    return pid ? pid : FIGURE_UNKNOWN; // sandboxes make one up
}

void newcomers_find(struct newcomers *newcomers, struct entry_source *source, uint64_t forks,
                    bool lists_all, struct numbers *pids)
{
    uint64_t last_pid = read_last_pid(newcomers, &source->files);
    // A fork that had its PID at the last look may not have been finished.
    uint64_t first_pid = newcomers->last_pid_before + 1;
    bool can_try = source->has_own_pids && figure_rise(newcomers->forks, forks) <= MAX_TRIED &&
                   figure_rise(newcomers->last_pid_before, newcomers->last_pid) +
                           figure_rise(newcomers->last_pid, last_pid) <=
                       MAX_TRIED;
    if (lists_all || !can_try)
        procfs_processes(pids);
    else
        for (uint64_t pid = first_pid; pid <= last_pid; pid++)
            if (process_cpu_time((int)pid) != FIGURE_UNKNOWN)
                vector_push(pids, (int)pid);
    newcomers->last_pid_before = newcomers->last_pid;
    newcomers->last_pid = last_pid;
    newcomers->forks = forks;
}

#include "collect/system/series.h"

#include "base/text.h"
#include "base/worker.h"
#include "collect/system/points.h"
#include "collect/system/reader.h"

#define FIRST_DELAY (20 * MILLISECOND)
#define USUAL_INTERVAL (250 * MILLISECOND)
// With thousands of threads or disks, ticks come more seldom, to use a 400th of a CPU at most.
#define TIME_FOR_EACH_SPENT 400
#define LONGEST_INTERVAL (5 * SECOND)
// The kernel counts CPU time in hundredths of a second, which say little of a shorter period.
#define SHORTEST_MACHINE_PERIOD (50 * MILLISECOND)

struct series_recorder {
    const struct sampling *sampling;
    struct profile *profile;
    struct worker worker;
    struct points points;
    uint64_t last_tick;
    bool is_finishing; // under the profile's lock

    struct system_reader reader;
    struct system_reading before, after;
    struct ledger ledger;
    struct gpu_reader *gpus;
    enum {
        GPUS_UNWANTED,
        GPUS_WANTED,
        GPUS_TRIED
    } gpu_state;
};

// A process of the cgroup whose limits matter, or 0 for sonde's own.
static int cgroup_member(const struct sampling *sampling)
{
    const struct scope *scope = sampling->scope;
    if (scope->cgroup_path) {
        AUTO_FREE char *members = string_format("%s/cgroup.procs", scope->cgroup_path);
        return (int)file_read_number(members, 0);
    }
    if (scope->kind == SCOPE_TASKS)
        return scope->pids.count ? scope->pids.items[0] : scope->tids.items[0];
    return 0;
}

// Waking the driver can take a second, which a program that has no use for it should not pay.
static bool has_gpu_library(const struct machine *machine)
{
    ID_MAP_FOR_EACH (entry, &machine->files.by_identity) {
        const char *name = path_base_name(((const struct code *)entry->object)->path);
        if (text_starts_with(name, "libcuda.so") || text_starts_with(name, "libnvidia-"))
            return true;
    }
    return false;
}

static void follow_target(struct series_recorder *recorder)
{
    const struct sampling *sampling = recorder->sampling;
    enum scope_kind kind = sampling->scope->kind;
    if (recorder->gpu_state == GPUS_UNWANTED &&
        (kind == SCOPE_CPUS || has_gpu_library(sampling->machine)))
        recorder->gpu_state = GPUS_WANTED;
    if (kind == SCOPE_CPUS)
        return;
    ID_MAP_FOR_EACH (entry, &sampling->machine->threads) {
        const struct thread *thread = entry->object;
        if (!thread->exit_time && thread->process->pid > 0)
            ledger_add(&recorder->ledger, thread->process->pid, thread->tid);
    }
    if (kind == SCOPE_COMMAND && recorder->is_finishing && !sampling->target->is_running)
        recorder->ledger.own_child_usage = &sampling->target->usage;
}

static void read_machine(struct series_recorder *recorder)
{
    struct system_reading spare = recorder->before;
    recorder->before = recorder->after;
    recorder->after = spare;
    system_read(&recorder->reader, SYSTEM_CPUS | SYSTEM_MEMORY | SYSTEM_DISKS | SYSTEM_CGROUP,
                &recorder->after);
    // Its file is the longest, and without swap it has nothing to say.
    recorder->after.paging = (struct paging_figures){FIGURE_UNKNOWN, FIGURE_UNKNOWN};
    if (recorder->after.memory.swap_total)
        system_read(&recorder->reader, SYSTEM_PAGING, &recorder->after);
}

static void store_period(struct series_recorder *recorder, bool is_last)
{
    struct period period = {recorder->last_tick, clock_now()};
    recorder->last_tick = period.end;
    bool is_worthwhile = !is_last || period.end - period.start >= SHORTEST_MACHINE_PERIOD;
    if (is_worthwhile)
        read_machine(recorder);
    struct ledger_usage usage = ledger_read(&recorder->ledger, &recorder->reader.files);
    const struct gpu_reading *gpus =
        recorder->gpus && !is_last ? gpu_read(recorder->gpus, POINTS_GPU_FIGURES) : NULL;

    profile_lock(recorder->profile);
    if (!recorder->sampling->is_paused) {
        points_of_target(&recorder->points, period, &usage);
        if (is_last)
            points_end_target(&recorder->points, period.end);
        if (is_worthwhile && recorder->before.uptime)
            points_of_machine(&recorder->points, period, &recorder->before, &recorder->after);
        if (gpus)
            points_of_gpus(&recorder->points, period, gpus, &recorder->ledger);
    }
    profile_unlock(recorder->profile);
}

static void tick(void *context)
{
    struct series_recorder *recorder = context;
    uint64_t spent_before = clock_read(CLOCK_THREAD_CPUTIME_ID);
    bool is_first = !recorder->after.uptime;
    profile_lock(recorder->profile);
    follow_target(recorder);
    bool is_last = recorder->is_finishing;
    profile_unlock(recorder->profile);
    store_period(recorder, is_last);

    // The first tick opens the files, and so says little of what the others cost.
    uint64_t spent = is_first ? 0 : clock_read(CLOCK_THREAD_CPUTIME_ID) - spent_before;
    recorder->worker.interval =
        MIN(MAX(TIME_FOR_EACH_SPENT * spent, USUAL_INTERVAL), LONGEST_INTERVAL);
    if (recorder->gpu_state == GPUS_WANTED && !is_first && !is_last) {
        error_destroy(gpu_reader_create(&recorder->gpus)); // most machines have no driver
        recorder->gpu_state = GPUS_TRIED;
    }
}

struct error *series_recorder_create(const struct sampling *sampling,
                                     struct series_recorder **created)
{
    struct series_recorder *recorder = *created = NEW(struct series_recorder);
    recorder->sampling = sampling;
    recorder->profile = recorder->points.profile = sampling->machine->profile;
    recorder->last_tick = sampling->start;
    system_reader_init(&recorder->reader, NULL, cgroup_member(sampling));
    if (sampling->scope->kind == SCOPE_TASKS)
        recorder->ledger.since = clock_read(CLOCK_BOOTTIME) - recorder->reader.files.tick;
    if (sampling->scope->kind == SCOPE_COMMAND) {
        recorder->ledger.own_child = sampling->target->pid;
        ledger_add(&recorder->ledger, sampling->target->pid, sampling->target->pid);
    }
    return worker_start(&recorder->worker, tick, recorder, FIRST_DELAY);
}

void series_recorder_finish(struct series_recorder *recorder)
{
    profile_lock(recorder->profile);
    recorder->is_finishing = true;
    profile_unlock(recorder->profile);
    worker_stop(&recorder->worker);
}

void series_recorder_destroy(struct series_recorder *recorder)
{
    if (!recorder)
        return;
    series_recorder_finish(recorder);
    gpu_reader_destroy(recorder->gpus);
    ledger_deinit(&recorder->ledger);
    system_reading_deinit(&recorder->before);
    system_reading_deinit(&recorder->after);
    system_reader_deinit(&recorder->reader);
    points_deinit(&recorder->points);
    free(recorder);
}

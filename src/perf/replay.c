#include "perf/replay.h"

struct thread *replay_thread(struct machine *machine, const struct record *record, bool everything)
{
    // A task that is being freed no longer has its numbers.
    if (record->pid < 0 || record->tid < 0)
        return NULL;
    if (everything)
        return machine_thread(machine, record->pid, record->tid);
    struct thread *thread = machine_find_thread(machine, record->tid);
    return thread && thread->process->pid == record->pid ? thread : NULL;
}

static void replay_fork(struct machine *machine, const struct record *record, bool everything)
{
    const struct thread *parent = machine_find_thread(machine, record->parent_tid);
    if (!parent && everything)
        parent = machine_thread(machine, record->parent_pid, record->parent_tid);
    if (parent)
        machine_fork(machine, parent, record->pid, record->tid);
    else
        machine_forget(machine, record->tid);
}

void replay_task_event(struct machine *machine, const struct record *record, bool everything)
{
    if (record->type == PERF_RECORD_FORK) {
        replay_fork(machine, record, everything);
        return;
    }
    struct process *process = machine_find_process(machine, record->pid);
    if (record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC) {
        if (process || everything)
            machine_exec(machine, record->pid, record->name);
        return;
    }
    struct thread *thread =
        replay_thread(machine, record, everything && record->type != PERF_RECORD_EXIT);
    process = thread ? thread->process : process;
    bool is_mapping = record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2;
    if (process && is_mapping && !(record->misc & PERF_RECORD_MISC_MMAP_DATA))
        machine_map(machine, process, &record->mapping);
    else if (thread && record->type == PERF_RECORD_COMM)
        machine_rename(machine, thread, record->name);
    else if (thread && record->type == PERF_RECORD_EXIT)
        machine_exit(machine, thread, record->time);
}

static bool is_in_kernel(const struct record *record)
{
    return (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
}

static struct bytes leaf_alone(const struct record *record)
{
    return (struct bytes){(const uint8_t *)&record->sample.ip, sizeof record->sample.ip};
}

static enum backtrace_end unwind_copy(struct machine *machine, struct thread *thread,
                                      const struct record *record,
                                      const struct stack_extender *extender)
{
    const struct record_sample *sample = &record->sample;
    struct registers registers = record_registers(sample);
    struct stack_memory memory = {registers.value[REGISTER_SP], sample->stack};
    size_t kernel_frames = machine->frames.count;
    enum backtrace_end end = backtrace_add_user(machine, thread->process, &registers, &memory);
    if (end == BACKTRACE_WHOLE)
        return end;
    // In execve() and exit(), the memory of the registers' program is gone: so is its stack.
    if (kernel_frames && !sample->stack.size &&
        (thread->exit_time || cpu_is_in_system_call(&registers))) {
        machine->frames.count = kernel_frames;
        return BACKTRACE_WHOLE;
    }
    if (end != BACKTRACE_LACKS_MEMORY || !extender)
        return end;
    machine->frames.count = kernel_frames;
    return extender->extend(extender->context, thread, record->time, &registers, sample->stack);
}

enum backtrace_end replay_frames(struct machine *machine, struct thread *thread,
                                 const struct record *record, const struct stack_extender *extender)
{
    const struct record_sample *sample = &record->sample;
    struct bytes kernel = record_chain(sample, PERF_CONTEXT_KERNEL);
    struct bytes user = record_chain(sample, PERF_CONTEXT_USER);
    machine->time = record->time;
    backtrace_begin(machine);
    backtrace_add_kernel(machine,
                         kernel.size || !is_in_kernel(record) ? kernel : leaf_alone(record));
    if (!thread->tid)
        return BACKTRACE_WHOLE;
    if (sample->abi)
        return unwind_copy(machine, thread, record, extender);
    if (user.size || !is_in_kernel(record))
        return backtrace_add_chain(machine, thread->process, user.size ? user : leaf_alone(record));
    return kernel.size ? BACKTRACE_WHOLE : BACKTRACE_STUCK;
}

const char *replay_root(const struct thread *thread, const struct record *record,
                        enum backtrace_end end)
{
    if (!thread->tid)
        return !record->sample.abi && is_in_kernel(record) ? MARKER_IDLE : "[other PID namespace]";
    return end == BACKTRACE_WHOLE ? NULL : MARKER_TRUNCATED;
}

stack_id replay_stack(struct machine *machine, struct thread *thread, const struct record *record,
                      const struct stack_extender *extender)
{
    enum backtrace_end end = replay_frames(machine, thread, record, extender);
    return backtrace_end(machine, replay_root(thread, record, end));
}

struct event_metrics replay_event_metrics(struct profile *profile,
                                          const struct perf_event_attr *attributes,
                                          const char *name, bool is_first)
{
    struct event_metrics metrics = {.count = is_first ? profile_metric(profile, "samples") : 0};
    bool is_cpu = event_is_clock(attributes) && (is_first || !profile_find_metric(profile, "cpu"));
    metrics.period = profile_metric(profile, is_cpu ? "cpu" : name);
    if (is_first)
        profile_set_text(profile, PROPERTY_DEFAULT_METRIC, is_cpu ? "cpu" : name);
    return metrics;
}

void replay_add_sample(struct machine *machine, struct thread *thread, const struct record *record,
                       stack_id stack, struct event_metrics metrics)
{
    const struct weight weights[] = {{metrics.period, (int64_t)record->sample.period},
                                     {metrics.count, 1}};
    profile_add(machine->profile, &(struct fact){.kind = FACT_SAMPLE,
                                                 .track = machine_track(machine, thread),
                                                 .time = record->time,
                                                 .stack = stack,
                                                 .weights = weights,
                                                 .weight_count = metrics.count ? 2 : 1});
}

void replay_add_loss(struct profile *profile, uint64_t time, uint64_t samples, const char *cause,
                     const char *remedy)
{
    struct fact fact = {.kind = FACT_LOSS, .time = time, .weight_count = 1};
    fact.weights = &(struct weight){profile_metric(profile, "samples"), (int64_t)samples};
    fact.name = profile_string(profile, cause);
    fact.attributes = profile_label(profile, 0, "remedy", remedy);
    profile_add(profile, &fact);
}

#include "collect/sample/perf_stream.h"

#include <math.h>

#include "base/clock.h"
#include "base/cursor.h"
#include "sonde/control.h"

// In a tracepoint's common_flags: it fired in a hard interrupt, a soft one or an NMI.
#define IN_INTERRUPT (0x08 | 0x10 | 0x40)

void perf_stream_init(struct perf_stream *stream, struct channels *channels, bool rings_are_shrunk)
{
    struct sampling *sampling = channels->sampling;
    *stream = (struct perf_stream){
        .sampling = sampling,
        .channels = channels,
        .deep_stacks.machine = sampling->machine,
        .loss_remedy = rings_are_shrunk ? "raise `ulimit -l`, or lower the rate with -F"
                                        : "lower the rate with -F or -c",
    };
    if (sampling->options.blocked)
        off_cpu_init(&stream->off_cpu, sampling);
}

void perf_stream_deinit(struct perf_stream *stream)
{
    deep_stacks_deinit(&stream->deep_stacks);
    off_cpu_deinit(&stream->off_cpu);
    overlaps_deinit(&stream->overlaps);
    pacing_deinit(&stream->pacing);
}

void perf_stream_set_paused(struct perf_stream *stream, bool is_paused, uint64_t time)
{
    off_cpu_settle(&stream->off_cpu, time);
    sampling_set_paused(stream->sampling, is_paused, time);
}

static bool follows_everything(const struct perf_stream *stream)
{
    return stream->sampling->scope->kind == SCOPE_CPUS;
}

// A thread of a chosen process may have come and gone between the attach and the list of threads.
static void adopt(struct perf_stream *stream, pid_t pid, pid_t tid)
{
    if (tid > 0 && numbers_contain(&stream->sampling->scope->pids, pid) &&
        machine_find_process(stream->sampling->machine, pid))
        machine_thread(stream->sampling->machine, pid, tid);
}

static struct thread *followed_thread(struct perf_stream *stream, const struct record *record)
{
    if (stream->awaited_exec && record->pid == stream->awaited_exec)
        return NULL;
    adopt(stream, record->pid, record->tid);
    return replay_thread(stream->sampling->machine, record, follows_everything(stream));
}

static void forget_thread(struct perf_stream *stream, const struct record *record)
{
    deep_stacks_forget(&stream->deep_stacks, record->tid);
    off_cpu_forget(&stream->off_cpu, record->tid, record->time);
}

// A program pauses its recording by taking a certain name for a moment: see sonde/control.h.
static bool take_request(struct perf_stream *stream, const struct record *record)
{
    bool pauses = strcmp(record->name, SONDE_PAUSE_NAME) == 0;
    if (!pauses && strcmp(record->name, SONDE_RESUME_NAME) != 0)
        return false;
    // On whole CPUs, any user's program could otherwise switch the recording off.
    if (!follows_everything(stream) && machine_find_process(stream->sampling->machine, record->pid))
        perf_stream_set_paused(stream, pauses, record->time);
    return true;
}

// Threads stay known for a while after their exit. Those of a PID's last owner would make its
// next one, which may be anybody's, look like an observed process.
static void forget_last_owner(struct machine *machine, pid_t pid)
{
    if (!machine_find_process(machine, pid))
        return;
    FOR_EACH (tid, &machine->exited) {
        const struct thread *thread = machine_find_thread(machine, *tid);
        if (thread && thread->exit_time && thread->process->pid == pid)
            machine_forget(machine, *tid);
    }
}

// The kernel takes a task's events away in such an exec, and reports that as its exit.
static void note_privileged_exec(struct perf_stream *stream, pid_t pid)
{
    struct machine *machine = stream->sampling->machine;
    const struct process *process = machine_find_process(machine, pid);
    if (stream->channels->per_cpu || !process || !process->is_starting || process->program)
        return;
    AUTO_FREE char *text = string_format(
        "%s is set-user-ID, set-group-ID, unreadable or has capabilities, so the kernel let "
        "neither it nor its children be sampled",
        process->name);
    profile_add_note(machine->profile, text, "run sonde with sudo, and without --per-thread or -e");
}

// A ring's own reports count context switches too, and each comes only with the ring's next
// record, which may never come. So they serve only where the kernel keeps no total.
static uint64_t total_losses(const struct perf_stream *stream)
{
    uint64_t lost = 0;
    FOR_EACH (channel, stream->channels) {
        if (channel->purpose != CHANNEL_SAMPLES)
            continue;
        if (!channel->attributes.read_format)
            return stream->reported_losses;
        lost += channel_totals(channel).lost;
    }
    return lost;
}

// On a busy machine, other programs can fill the rings while sonde waits for the command's exec.
// Only as many of the lost samples as have been due since then can be the command's.
static void excuse_early_losses(struct perf_stream *stream, uint64_t exec_time)
{
    const struct channel *clock = channels_find(stream->channels, CHANNEL_SAMPLES);
    if (!stream->channels->per_cpu || !clock)
        return;
    uint64_t lost = total_losses(stream);
    uint64_t due = (clock_now() - exec_time) / channel_clock_period(clock) * clock->fds.count;
    stream->counted_losses = MAX(stream->counted_losses, lost - MIN(due, lost));
}

static void take_task_event(struct perf_stream *stream, const struct record *record)
{
    struct machine *machine = stream->sampling->machine;
    bool is_exec = record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC;
    if (record->type == PERF_RECORD_COMM && !is_exec && take_request(stream, record))
        return;
    if (is_exec || record->type == PERF_RECORD_EXIT)
        forget_thread(stream, record);
    if (record->type == PERF_RECORD_EXIT) {
        overlaps_forget(&stream->overlaps, record->tid);
        note_privileged_exec(stream, record->pid);
    }
    if (record->type == PERF_RECORD_FORK && record->pid == record->tid)
        forget_last_owner(machine, record->pid);
    if (is_exec && record->pid == stream->awaited_exec) {
        stream->awaited_exec = 0;
        excuse_early_losses(stream, record->time);
    }
    if (record->type == PERF_RECORD_FORK)
        adopt(stream, record->parent_pid, record->parent_tid);
    replay_task_event(machine, record, follows_everything(stream));
    bool is_own = machine_find_thread(machine, record->tid);
    stream->met_new_task |= is_own && (is_exec || record->type == PERF_RECORD_FORK);
    stream->met_foreign_event |= !is_own;
}

static stack_id stack_of(struct perf_stream *stream, struct thread *thread,
                         const struct record *record)
{
    struct stack_extender extender = deep_stacks_extender(&stream->deep_stacks);
    return replay_stack(stream->sampling->machine, thread, record, &extender);
}

static void take_sample(struct perf_stream *stream, const struct channel *channel, int cpu,
                        const struct record *record)
{
    struct thread *thread = followed_thread(stream, record);
    if (!thread)
        return;
    bool is_cpu_time = channel->metrics.count && event_is_clock(&channel->attributes);
    uint64_t cpu_time = is_cpu_time ? record->sample.period : 0;
    if (stream->channels->may_overlap &&
        overlaps_is_repeat(&stream->overlaps, record, cpu, channel - stream->channels->items)) {
        stream->repeated_cpu_time += cpu_time;
        return;
    }
    if (stream->sampling->is_paused) {
        stream->sampling->paused_cpu_time += cpu_time;
        return;
    }
    stream->sampling->cpu_time += cpu_time;
    stack_id stack = stack_of(stream, thread, record);
    replay_add_sample(stream->sampling->machine, thread, record, stack, channel->metrics);
    if (stream->sampling->options.blocked && thread->tid && event_is_clock(&channel->attributes))
        off_cpu_note_running(&stream->off_cpu, thread, stack, record->time);
}

static void take_switch(struct perf_stream *stream, int cpu, const struct record *record)
{
    if (!(record->misc & PERF_RECORD_MISC_SWITCH_OUT)) {
        off_cpu_return(&stream->off_cpu, record->tid, record->time);
        return;
    }
    pacing_count_switch(&stream->pacing, cpu);
    struct thread *thread = record->tid ? followed_thread(stream, record) : NULL;
    if (thread)
        off_cpu_leave(&stream->off_cpu, thread, record->time,
                      record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT);
}

static void take_switch_stack(struct perf_stream *stream, const struct record *record)
{
    struct thread *thread = record->tid ? followed_thread(stream, record) : NULL;
    if (thread && !thread->exit_time)
        off_cpu_note_leaving(&stream->off_cpu, thread, stack_of(stream, thread, record));
}

static void take_wake_up(struct perf_stream *stream, const struct record *record, bool has_stack)
{
    struct machine *machine = stream->sampling->machine;
    const struct wake_up_layout *layout = &stream->channels->wake_up_layout;
    struct cursor tid_field = cursor_at(record->sample.raw, layout->tid_offset);
    struct cursor flags_field = cursor_at(record->sample.raw, layout->flags_offset);
    pid_t woken = (pid_t)cursor_u32(&tid_field);
    off_cpu_wake(&stream->off_cpu, woken, record->time);
    if (!has_stack || !off_cpu_is_waiting(&stream->off_cpu, woken))
        return;
    // An interrupt has nothing to do with the thread that it happened to stop.
    struct thread *waker =
        cursor_u8(&flags_field) & IN_INTERRUPT ? NULL : followed_thread(stream, record);
    if (waker) {
        off_cpu_note_waker(&stream->off_cpu, woken, machine_track(machine, waker),
                           stack_of(stream, waker, record));
        return;
    }
    backtrace_begin(machine);
    backtrace_add_kernel(machine, record_chain(&record->sample, PERF_CONTEXT_KERNEL));
    off_cpu_note_waker(&stream->off_cpu, woken, 0, backtrace_end(machine, NULL));
}

static void add_loss(struct perf_stream *stream, uint64_t time, uint64_t samples)
{
    struct profile *profile = stream->sampling->machine->profile;
    if (stream->sampling->is_paused)
        return;
    // At high rates, newer kernels also count a few that have nothing to do with the rings.
    if (!stream->reported_losses && !stream->met_full_ring) {
        replay_add_loss(profile, time, samples, "the kernel skipped them",
                        "lower the rate with -F");
        return;
    }
    replay_add_loss(profile, time, samples, LOSS_BY_FULL_BUFFER, stream->loss_remedy);
    profile_add_note(profile, "some samples were lost, as sonde fell behind", stream->loss_remedy);
}

bool perf_stream_count_losses(struct perf_stream *stream, uint64_t time)
{
    uint64_t lost = total_losses(stream);
    stream->loss_time = 0;
    if (lost <= stream->counted_losses)
        return false;
    // On whole CPUs the kernel's count covers other programs too, presumably in their usual share.
    double own_share = (double)(stream->own_samples + 1) /
                       (double)(stream->own_samples + stream->foreign_samples + 1);
    add_loss(stream, time, (uint64_t)ceil((double)(lost - stream->counted_losses) * own_share));
    stream->counted_losses = lost;
    return true;
}

static void take_loss(struct perf_stream *stream, const struct ring *ring,
                      const struct record *record)
{
    struct machine *machine = stream->sampling->machine;
    if (ring->role == RING_EXTRAS)
        return;
    if (ring->role == RING_SAMPLES) {
        stream->reported_losses += record->lost;
        stream->loss_time = record->time;
        off_cpu_doubt(&stream->off_cpu);
        return;
    }
    profile_add_note(machine->profile,
                     "some reports of new processes and mappings were lost, so "
                     "those processes may be missing or have cut stacks",
                     stream->loss_remedy);
    ID_MAP_FOR_EACH (entry, &machine->processes)
        machine_read_maps(machine, entry->object);
}

// On whole CPUs, most records may be of tasks that are not observed.
static bool is_foreign(struct perf_stream *stream, const struct channel *channel,
                       struct bytes bytes)
{
    uint32_t type = ((const struct perf_event_header *)bytes.data)->type;
    bool is_mapping = type == PERF_RECORD_MMAP2;
    if (!is_mapping && (type != PERF_RECORD_SAMPLE || channel->purpose != CHANNEL_SAMPLES))
        return false;
    bool is_own = follows_everything(stream) ||
                  machine_find_process(stream->sampling->machine, rings_peek_process(bytes));
    stream->met_own_mapping |= is_mapping && is_own;
    stream->own_samples += !is_mapping && is_own;
    stream->foreign_samples += !is_mapping && !is_own;
    return !is_own;
}

void perf_stream_take(void *context, const struct ring *ring, struct bytes bytes)
{
    struct perf_stream *stream = context;
    const struct channel *channel = id_map_get(&stream->channels->by_id, record_identifier(bytes));
    stream->met_full_ring |= ring->role == RING_SAMPLES && ring_is_nearly_full(ring);
    struct record record;
    if (!channel || is_foreign(stream, channel, bytes) ||
        !record_decode(bytes, &channel->attributes, &record))
        return;
    if (record.type == PERF_RECORD_SWITCH || record.type == PERF_RECORD_SWITCH_CPU_WIDE)
        take_switch(stream, ring->cpu, &record);
    else if (record.type == PERF_RECORD_LOST)
        take_loss(stream, ring, &record);
    else if (record.type == PERF_RECORD_LOST_SAMPLES) // by the hardware
        add_loss(stream, record.time, record.lost);
    else if (record.type == PERF_RECORD_THROTTLE && channel->purpose == CHANNEL_SAMPLES)
        profile_add_note(stream->sampling->machine->profile,
                         "the kernel throttled the sampling, so some time has no samples",
                         "lower the rate with -F or -c");
    else if (channel->purpose == CHANNEL_TASKS)
        take_task_event(stream, &record);
    else if (record.type != PERF_RECORD_SAMPLE)
        return;
    else if (channel->purpose == CHANNEL_SAMPLES)
        take_sample(stream, channel, ring->cpu, &record);
    else if (channel->purpose == CHANNEL_SWITCH_STACKS)
        take_switch_stack(stream, &record);
    else
        take_wake_up(stream, &record, channel->purpose == CHANNEL_WAKER_STACKS);
}

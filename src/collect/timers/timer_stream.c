#include "collect/timers/timer_stream.h"

#include "base/cursor.h"
#include "machine/backtrace.h"

// More CPU time than this many periods after a thread's last sample means that its timer failed.
#define LONGEST_TAIL 4

struct sample {
    struct registers registers;
    struct stack_memory pieces[STACK_PIECES];
};

static bool read_other_piece(void *context, uint64_t address, uint64_t *word)
{
    return stack_memory_read(context, address, word);
}

static bool parse_sample(struct bytes bytes, struct sample *sample)
{
    struct sample_body body;
    if (bytes.size < sizeof body)
        return false;
    memcpy(&body, bytes.data, sizeof body);
    *sample = (struct sample){0};
    for (unsigned number = 0; number < REGISTER_COUNT; number++) {
        struct cursor slot =
            cursor_at((struct bytes){body.context, CONTEXT_SIZE}, cpu_signal_frame_offset(number));
        register_set(&sample->registers, number, cursor_u64(&slot));
    }
    struct cursor copies = cursor_at(bytes, sizeof body);
    for (size_t i = 0; i < STACK_PIECES; i++)
        sample->pieces[i] = (struct stack_memory){body.pieces[i].address,
                                                  cursor_bytes(&copies, body.pieces[i].size)};
    sample->pieces[0].read_beyond = read_other_piece;
    sample->pieces[0].context = &sample->pieces[1];
    return true;
}

static stack_id trace_sample(struct machine *machine, struct thread *thread, void *context)
{
    const struct sample *sample = context;
    backtrace_begin(machine);
    enum backtrace_end end =
        backtrace_add_user(machine, thread->process, &sample->registers, &sample->pieces[0]);
    return backtrace_end(machine, end == BACKTRACE_WHOLE ? NULL : MARKER_TRUNCATED);
}

static struct thread *sender(struct machine *machine, const struct message *message)
{
    struct thread *thread = machine_thread(machine, message->pid, message->tid);
    if (*message->name && strcmp(message->name, thread->name) != 0)
        machine_rename(machine, thread, message->name);
    return thread;
}

static void take_start(struct timer_stream *stream, const struct message *message)
{
    struct machine *machine = stream->roster.sampling->machine;
    if (message->kind == MESSAGE_PROCESS)
        machine_exec(machine, message->pid, message->name);
    else
        machine_forget(machine, message->tid);
    stream->met_process = true;
    roster_add(&stream->roster, sender(machine, message), message->time);
}

static void take_sample(struct roster *roster, const struct message *message, struct bytes body)
{
    struct machine *machine = roster->sampling->machine;
    struct sample sample;
    if (!parse_sample(body, &sample))
        return;
    struct thread *thread = sender(machine, message);
    struct member *member = id_map_get(&roster->members, message->tid);
    if (!member)
        member = roster_add(roster, thread, 0);
    machine->time = message->time;
    stack_id stack = roster->sampling->is_paused
                         ? 0
                         : member_trace(member, machine, thread, trace_sample, &sample);
    machine->time = 0;
    roster_add_sample(roster, member, stack, message->time, message->cpu_time, 1);
}

static void take_end(struct timer_stream *stream, const struct message *message)
{
    struct roster *roster = &stream->roster;
    struct member *member = id_map_get(&roster->members, message->tid);
    if (!member)
        return;
    sender(roster->sampling->machine, message);
    if (member->last_sample && message->cpu_time < LONGEST_TAIL * stream->period)
        roster_add_sample(roster, member, member->last_sample, message->time, message->cpu_time, 0);
    roster_remove(roster, message->tid, message->time);
}

static void take_maps(struct machine *machine, const struct message *message, struct bytes body)
{
    AUTO_FREE char *maps = string_format("%.*s", (int)body.size, body.data);
    machine_take_maps(machine, sender(machine, message)->process, maps);
}

void timer_stream_take(void *context, const struct message *message, struct bytes body)
{
    struct timer_stream *stream = context;
    switch (message->kind) {
    case MESSAGE_PROCESS:
    case MESSAGE_THREAD:
        take_start(stream, message);
        break;
    case MESSAGE_END:
        take_end(stream, message);
        break;
    case MESSAGE_MAPS:
        take_maps(stream->roster.sampling->machine, message, body);
        break;
    case MESSAGE_SAMPLE:
        take_sample(&stream->roster, message, body);
        break;
    case MESSAGE_PAUSE:
    case MESSAGE_RESUME:
        roster_set_paused(&stream->roster, message->kind == MESSAGE_PAUSE, message->time);
        break;
    case MESSAGE_SANDBOX:
        profile_add_note(stream->roster.sampling->machine->profile,
                         "a process installed a seccomp filter that could kill it for the timers' "
                         "system calls, so it is unsampled from then on",
                         "turn its sandbox off, or attach to it with -p");
        break;
    default:
        break;
    }
}

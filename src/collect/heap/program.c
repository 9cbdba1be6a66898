#include "collect/heap/program.h"

#include "base/clock.h"
#include "base/heap.h"
#include "machine/backtrace.h"
#include "sonde/control.h"

#define PREFETCH_DISTANCE 12
#define MAP_READING_SHARE 20 // reading the mappings takes at most one part in so many of the time

void heap_program_deinit(struct heap_program *program)
{
    FOR_EACH (thread, &program->threads) {
        vector_deinit(&thread->nodes);
        heap_mirror_deinit(&thread->mirror);
    }
    heap_tracks_deinit(&program->tracks);
    vector_deinit(&program->threads);
    vector_deinit(&program->queue);
    heap_accounts_deinit(&program->accounts);
}

static struct process *process_of(const struct heap_program *program)
{
    pid_t pid = program->origin.pid;
    return machine_thread(program->sampling->machine, pid, pid)->process;
}

static void begin(struct heap_program *program)
{
    struct machine *machine = program->sampling->machine;
    pid_t pid = program->origin.pid;
    machine_exec(machine, pid, program->origin.name);
    machine_track(machine, machine_find_thread(machine, pid));
    program->track = process_of(program)->track;
    program->has_begun = true;
}

static void name_thread(struct heap_program *program, struct heap_thread *thread, const char *name)
{
    struct machine *machine = program->sampling->machine;
    if (strcmp(name, SONDE_PAUSE_NAME) == 0 || strcmp(name, SONDE_RESUME_NAME) == 0)
        return;
    if (thread->shares_track) {
        thread->track =
            heap_tracks_shared(&program->tracks, machine->profile, program->track, name);
        return;
    }
    struct thread *task = machine_thread(machine, program->origin.pid, thread->tid);
    if (strcmp(task->name, name) != 0)
        machine_rename(machine, task, name);
    thread->track = machine_track(machine, task);
}

static void take_thread(struct heap_program *program, struct heap_thread *thread,
                        struct heap_event event)
{
    struct bytes text = heap_stream_take_text(&thread->stream, heap_event_size(event));
    AUTO_FREE char *name = string_format("%.*s", (int)text.size, text.data);
    if (thread->tid != (pid_t)heap_event_address(event)) {
        if (thread->tid && thread->tid != program->origin.pid)
            machine_forget(program->sampling->machine, thread->tid);
        thread->shares_track =
            thread->tid &&
            heap_tracks_must_share(&program->tracks, program->sampling->machine->profile);
        thread->tid = (pid_t)heap_event_address(event);
        thread->last_address = 0;
    }
    bool is_pause = strcmp(name, SONDE_PAUSE_NAME) == 0;
    if (is_pause || strcmp(name, SONDE_RESUME_NAME) == 0)
        sampling_set_paused(program->sampling, is_pause, clock_now());
    name_thread(program, thread, name);
}

static void take_maps(struct heap_program *program, struct heap_thread *thread, size_t size)
{
    struct bytes text = heap_stream_take_text(&thread->stream, size);
    AUTO_FREE char *maps = string_format("%.*s", (int)text.size, text.data);
    machine_take_maps(program->sampling->machine, process_of(program), maps);
}

// Generated code is never announced, and nothing is by a process that has no descriptor left.
static bool renew_maps(struct heap_program *program)
{
    uint64_t start = clock_now();
    if (program->has_ended || start < program->next_map_reading)
        return false;
    machine_read_maps(program->sampling->machine, process_of(program));
    program->next_map_reading = start + (clock_now() - start) * MAP_READING_SHARE;
    return true;
}

static struct code_place find_place(struct heap_program *program, uint64_t pc, bool is_in_call)
{
    struct machine *machine = program->sampling->machine;
    struct code_place place = backtrace_place(machine, process_of(program), pc, is_in_call);
    return LIKELY(place.frame) || !renew_maps(program)
               ? place
               : backtrace_place(machine, process_of(program), pc, is_in_call);
}

static void take_gap(struct heap_program *program, struct heap_thread *thread, size_t size)
{
    struct machine *machine = program->sampling->machine;
    struct bytes text = heap_stream_take_text(&thread->stream, size);
    struct heap_gap gap;
    if (text.size == sizeof gap) {
        memcpy(&gap, text.data, sizeof gap);
        if (!heap_mirror_unwind(&thread->mirror, machine, process_of(program), gap) &&
            renew_maps(program))
            heap_mirror_unwind(&thread->mirror, machine, process_of(program), gap);
    }
    thread->outer = thread->mirror.outer;
}

static stack_id truncated_stack(struct profile *profile)
{
    return profile_stack(profile, 0, profile_marker(profile, MARKER_TRUNCATED));
}

static struct heap_node *node_of(struct heap_thread *thread, size_t node)
{
    vector_extend(&thread->nodes, node + 1);
    return &thread->nodes.items[node];
}

// The target knows only where its walk ended, and not whether a stack really begins there.
static void take_frame(struct heap_program *program, struct heap_thread *thread,
                       struct heap_event event)
{
    struct profile *profile = program->sampling->machine->profile;
    uint64_t link = heap_event_size(event);
    struct code_place place = find_place(program, heap_event_address(event), link % 2);
    struct heap_node caller =
        link / 2 < thread->nodes.count ? thread->nodes.items[link / 2] : (struct heap_node){0};
    struct heap_node node = {caller.stack,
                             caller.depth + (caller.stack && caller.depth != NOT_FOUND)};
    if (place.frame && (place.rule.kind == RULE_OUTERMOST || place.rule.kind == RULE_PLANTED))
        node = (struct heap_node){0, NOT_FOUND};
    else if (!caller.stack)
        node = (struct heap_node){truncated_stack(profile), 0};
    else if (!place.frame)
        node = (struct heap_node){truncated_stack(profile), NOT_FOUND};
    if (place.frame)
        node.stack = profile_stack(profile, node.stack, place.frame);
    *node_of(thread, heap_event_node(event)) = node;
}

static void find_site(struct heap_program *program, const struct heap_thread *thread,
                      struct heap_node *node)
{
    struct profile *profile = program->sampling->machine->profile;
    stack_id stack = node->stack ?: truncated_stack(profile);
    if (thread->outer && node->stack && node->depth != NOT_FOUND)
        stack = heap_graft(profile, thread->outer, node->stack, node->depth);
    node->track = thread->track;
    node->outer = thread->outer;
    node->site = heap_accounts_site(&program->accounts, thread->track, stack) + 1;
}

static inline struct heap_block block_of(struct heap_program *program, struct heap_thread *thread,
                                         struct heap_event event)
{
    struct heap_node *node = node_of(thread, heap_event_node(event));
    if (UNLIKELY(!node->site || node->track != thread->track || node->outer != thread->outer))
        find_site(program, thread, node);
    return (struct heap_block){heap_event_address(event), heap_event_size(event), node->site - 1};
}

static void take_rare_event(struct heap_program *program, struct heap_thread *thread,
                            struct heap_event event)
{
    struct heap_accounts *accounts = &program->accounts;
    switch (heap_event_kind(event)) {
    case HEAP_UNDO_FREE:
        if (thread->last_freed.address && heap_event_address(event))
            heap_accounts_undo_free(accounts, thread->last_freed, thread->was_short_lived);
        else if (thread->last_freed.address)
            heap_accounts_undo_unmap(accounts, thread->last_freed);
        break;
    case HEAP_MAP:
        if (!program->sampling->is_paused)
            heap_accounts_map(accounts, block_of(program, thread, event));
        thread->outer = 0;
        break;
    case HEAP_UNMAP:
        thread->last_freed =
            heap_accounts_unmap(accounts, heap_event_address(event), heap_event_size(event));
        break;
    case HEAP_FRAME:
        take_frame(program, thread, event);
        break;
    case HEAP_THREAD:
        take_thread(program, thread, event);
        break;
    case HEAP_MAPS:
        take_maps(program, thread, heap_event_size(event));
        break;
    case HEAP_STACK_PART:
        heap_mirror_take_part(&thread->mirror, heap_event_address(event),
                              heap_stream_take_text(&thread->stream, heap_event_size(event)));
        break;
    case HEAP_GAP:
        take_gap(program, thread, heap_event_size(event));
        break;
    case HEAP_SANDBOX:
        profile_add_note(program->sampling->machine->profile,
                         "a process installed a seccomp filter that could kill it for sonde's "
                         "system calls, so it is unrecorded from then on",
                         "turn its sandbox off");
        break;
    default:
        break;
    }
}

static inline void take_event(struct heap_program *program, struct heap_thread *thread,
                              struct heap_event event)
{
    if (heap_event_kind(event) == HEAP_ALLOCATE) {
        thread->last_address = heap_event_address(event);
        if (LIKELY(heap_event_address(event) && !program->sampling->is_paused)) {
            struct heap_block block = block_of(program, thread, event);
            heap_accounts_allocate(&program->accounts, &block);
        }
        thread->outer = 0;
    } else if (LIKELY(heap_event_kind(event) == HEAP_FREE)) {
        thread->was_short_lived =
            (heap_event_address(event) == thread->last_address) && heap_event_size(event);
        heap_accounts_free(&program->accounts, heap_event_address(event), thread->was_short_lived,
                           &thread->last_freed);
    } else {
        take_rare_event(program, thread, event);
    }
}

// Takes at least one. True if the stream has more.
static bool take_events(struct heap_program *program, struct heap_thread *thread, uint64_t until,
                        size_t *budget)
{
    struct heap_stream *stream = &thread->stream;
    size_t left = *budget;
    bool has_more;
    do {
        if (stream->end - stream->next > PREFETCH_DISTANCE)
            heap_blocks_prefetch(&program->accounts.blocks,
                                 heap_event_address(stream->next[PREFETCH_DISTANCE]));
        take_event(program, thread, *stream->next++);
        left--;
    } while ((has_more = heap_stream_has_event(stream)) && left && stream->next->stamp <= until);
    thread->is_active = true;
    *budget = left;
    return has_more;
}

static inline uint64_t next_stamp(const struct heap_thread *thread)
{
    return thread->stream.next->stamp;
}

#define IS_EARLIER(a, b) (next_stamp(a) < next_stamp(b))
DEFINE_HEAP(queue, struct heap_thread *, IS_EARLIER)

size_t heap_program_advance(struct heap_program *program, uint64_t until, size_t budget)
{
    if (!program->has_begun)
        begin(program);
    __auto_type queue = &program->queue;
    queue->count = 0;
    FOR_EACH (thread, &program->threads) {
        if (heap_stream_has_event(&thread->stream)) {
            vector_push(queue, thread);
            queue_raise_last(queue->items, queue->count);
        }
    }
    size_t left = budget;
    while (left && queue->count && next_stamp(queue->items[0]) <= until) {
        uint64_t turn_end = until;
        for (size_t rival = 1; rival < MIN(queue->count, 3); rival++)
            turn_end = MIN(turn_end, next_stamp(queue->items[rival]));
        if (!take_events(program, queue->items[0], turn_end, &left))
            queue->items[0] = queue->items[--queue->count];
        queue_sink_first(queue->items, queue->count);
    }
    return budget - left;
}

// pthread_setname_np() does not pass through the runtime.
static void renew_name(struct heap_program *program, struct heap_thread *thread)
{
    AUTO_FREE char *name =
        file_read_text("/proc/%d/task/%d/comm", program->origin.pid, thread->tid);
    if (name)
        name_thread(program, thread, name);
}

void heap_program_write(struct heap_program *program, uint64_t time)
{
    bool has_changed = false;
    FOR_EACH (thread, &program->threads) {
        // The first thread takes another program's name at an exec.
        if (thread->is_active && thread->tid != program->origin.pid)
            renew_name(program, thread);
        has_changed |= thread->is_active;
        thread->is_active = false;
    }
    if (!has_changed || !program->accounts.sites.count)
        return;
    heap_blocks_sweep(&program->accounts.blocks);
    heap_accounts_write(&program->accounts, program->sampling->machine->profile, program->track,
                        time);
}

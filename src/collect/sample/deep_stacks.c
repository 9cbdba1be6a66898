#include "collect/sample/deep_stacks.h"

#include <linux/hw_breakpoint.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "collect/perf_open.h"

#define FIRST_COPY_SIZE (128 * KIB)
#define LARGEST_COPY_SIZE (16 * MIB)
// With the watched slot halfway up the kernel's copy, the stack can grow and shrink around it.
#define ANCHOR_HEIGHT (RECORD_MAX_STACK / 2)
#define SIGNAL_FRAME_SIZE 512
#define STACK_TOP_SLACK (256 * KIB) // a thread's own variables lie above its first frame

struct deep_stack {
    int watchpoint;
    uint64_t anchor; // the watched slot
    struct buffer copy;
    uint64_t copied_at, unwritten_until; // times
    uint64_t wanted_anchor, first_gap;
    size_t wanted_size;
};

// One walk that sees every read.
struct observed_walk {
    uint64_t stack_pointer;
    struct bytes sampled, beyond; // the kernel's copy, and ours from the anchor up
    uint64_t anchor;
    bool met_anchor;
    uint64_t best_anchor, highest_read;
};

static void deep_stack_destroy(struct deep_stack *stack)
{
    if (!stack)
        return;
    close_at(&stack->watchpoint);
    buffer_deinit(&stack->copy);
    free(stack);
}

void deep_stacks_deinit(struct deep_stacks *stacks)
{
    ID_MAP_FOR_EACH (entry, &stacks->threads)
        deep_stack_destroy(entry->object);
    id_map_deinit(&stacks->threads);
    vector_deinit(&stacks->wanting);
}

void deep_stacks_forget(struct deep_stacks *stacks, pid_t tid)
{
    deep_stack_destroy(id_map_remove(&stacks->threads, tid));
}

static bool read_sampled(const struct observed_walk *walk, uint64_t address, uint64_t *word)
{
    return stack_memory_read(&(struct stack_memory){walk->stack_pointer, walk->sampled}, address,
                             word);
}

static bool glance(void *context, uint64_t address, uint64_t *word)
{
    const struct observed_walk *walk = context;
    return read_sampled(walk, address, word) ||
           stack_memory_read(&(struct stack_memory){walk->anchor, walk->beyond}, address, word);
}

static bool observe_read(void *context, uint64_t address, uint64_t *word)
{
    struct observed_walk *walk = context;
    if (!read_sampled(walk, address, word) || address >= walk->stack_pointer + ANCHOR_HEIGHT)
        walk->best_anchor = MIN(walk->best_anchor, address);
    walk->met_anchor |= address == walk->anchor;
    walk->highest_read = MAX(walk->highest_read, address);
    return glance(walk, address, word);
}

static enum backtrace_end observe(struct machine *machine, const struct thread *thread,
                                  const struct registers *registers, struct observed_walk *walk)
{
    walk->stack_pointer = registers->value[REGISTER_SP];
    walk->best_anchor = UINT64_MAX;
    struct stack_memory memory = {
        .read_beyond = observe_read, .glance_beyond = glance, .context = walk};
    return backtrace_add_user(machine, thread->process, registers, &memory);
}

static bool was_unwritten_at(struct deep_stack *stack, uint64_t time)
{
    if (time > stack->unwritten_until && stack->watchpoint >= 0) {
        uint64_t now = clock_now(), writes;
        if (read(stack->watchpoint, &writes, sizeof writes) == sizeof writes && !writes)
            stack->unwritten_until = now;
        else
            close_at(&stack->watchpoint);
    }
    return stack->copied_at <= time && time <= stack->unwritten_until;
}

static uint64_t top_of_own_stack(const struct thread *thread)
{
    // The C library keeps its list of robust mutexes at the top of each stack that it makes.
    uint64_t top = 0, size;
    if (thread->tid != thread->process->pid)
        return syscall(SYS_get_robust_list, thread->tid, &top, &size) == 0 ? top : 0;
    enum {
        START_OF_STACK = 28
    };
    return procfs_stat_number(thread->tid, START_OF_STACK);
}

// The watchpoint sees only this thread's writes, and not the kernel's. So it proves nothing for a
// slot in a signal frame, or on a fiber's stack, which other threads may have run on.
static bool watchpoint_sees_all(const struct machine *machine, const struct thread *thread,
                                const struct observed_walk *walk)
{
    if (machine->signal_frame && machine->signal_frame + SIGNAL_FRAME_SIZE > walk->anchor &&
        machine->signal_frame <= walk->anchor + WORD_SIZE)
        return false;
    return thread->process->thread_count == 1 ||
           top_of_own_stack(thread) - walk->highest_read < STACK_TOP_SLACK;
}

static struct deep_stack *deep_stack_of(struct deep_stacks *stacks, pid_t tid)
{
    struct deep_stack *stack = id_map_get(&stacks->threads, tid);
    if (!stack) {
        stack = NEW(struct deep_stack);
        *stack = (struct deep_stack){.watchpoint = -1, .wanted_size = FIRST_COPY_SIZE};
        id_map_put(&stacks->threads, tid, stack);
    }
    return stack;
}

static enum backtrace_end extend(void *context, struct thread *thread, uint64_t time,
                                 const struct registers *registers, struct bytes sampled)
{
    struct deep_stacks *stacks = context;
    struct machine *machine = stacks->machine;
    struct deep_stack *stack = deep_stack_of(stacks, thread->tid);
    size_t kernel_frames = machine->frames.count;
    stacks->met_any = true;
    if (was_unwritten_at(stack, time)) {
        struct observed_walk walk = {
            .sampled = sampled, .beyond = buffer_bytes(&stack->copy), .anchor = stack->anchor};
        enum backtrace_end end = observe(machine, thread, registers, &walk);
        if (walk.met_anchor && end == BACKTRACE_WHOLE &&
            watchpoint_sees_all(machine, thread, &walk))
            return end;
        if (walk.met_anchor && end == BACKTRACE_LACKS_MEMORY &&
            stack->copy.count == stack->wanted_size)
            stack->wanted_size = MIN(4 * stack->wanted_size, LARGEST_COPY_SIZE);
        machine->frames.count = kernel_frames;
    }
    struct observed_walk walk = {.sampled = sampled};
    enum backtrace_end end = observe(machine, thread, registers, &walk);
    if (time >= stack->copied_at && !thread->exit_time) {
        if (!stack->wanted_anchor)
            vector_push(&stacks->wanting, thread->tid);
        stack->wanted_anchor = walk.best_anchor;
        stack->first_gap = walk.stack_pointer + sampled.size;
    }
    return end;
}

struct stack_extender deep_stacks_extender(struct deep_stacks *stacks)
{
    return (struct stack_extender){extend, stacks};
}

// It fires once and then turns itself off, so a slot that is written all the time costs one trap.
static int open_watchpoint(pid_t tid, uint64_t address)
{
    struct perf_event_attr attributes = {.type = PERF_TYPE_BREAKPOINT,
                                         .bp_type = HW_BREAKPOINT_W,
                                         .bp_addr = address,
                                         .bp_len = WORD_SIZE,
                                         .sample_period = 1,
                                         .disabled = 1,
                                         .exclude_kernel = 1,
                                         .exclude_hv = 1};
    AUTO_CLOSE int fd = perf_open(&attributes, (struct perf_place){tid, -1}, -1);
    return fd >= 0 && ioctl(fd, PERF_EVENT_IOC_REFRESH, 1) == 0 ? take_fd(&fd) : -1;
}

static void move_anchor(struct deep_stack *stack, pid_t tid)
{
    close_at(&stack->watchpoint);
    stack->anchor = stack->wanted_anchor;
    stack->watchpoint = open_watchpoint(tid, stack->anchor);
    stack->copy.count = 0;
    vector_reserve(&stack->copy, stack->wanted_size);
    if (stack->first_gap < stack->anchor) // only to fill the untouched pages
        process_memory_read(tid, stack->first_gap, stack->copy.items,
                            MIN(stack->anchor - stack->first_gap, RECORD_MAX_STACK));
    stack->copy.count =
        process_memory_read(tid, stack->anchor, stack->copy.items, stack->wanted_size);
    stack->copied_at = clock_now();
    stack->unwritten_until = stack->wanted_anchor = 0;
}

bool deep_stacks_prepare(struct deep_stacks *stacks)
{
    FOR_EACH (tid, &stacks->wanting) {
        struct deep_stack *stack = id_map_get(&stacks->threads, *tid);
        if (stack && stack->wanted_anchor)
            move_anchor(stack, *tid);
    }
    stacks->wanting.count = 0;
    bool met_any = stacks->met_any;
    stacks->met_any = false;
    return met_any;
}

// New threads and processes. The kernel gets the program's own arguments, and the child moves to
// its engine stack before it touches any.
#include <linux/sched.h>
#include <string.h>

#include "system_call.h"
#include "translate/exits.h"
#include "translate/lock.h"
#include "translate/open_calls.h"
#include "translate/paths.h"
#include "translate/roots.h"
#include "translate/signals.h"
#include "translate/switch.h"
#include "translate/system_calls.h"
#include "translate/tool.h"

#define ACTIONS_SIZE (SIGNAL_COUNT * sizeof(struct signal_action))

static bool read_flags(long number, const uint64_t *arguments, uint64_t *flags)
{
    *flags = number == SYS_clone   ? (uint32_t)arguments[0]
             : number == SYS_vfork ? CLONE_VM | CLONE_VFORK
                                   : 0;
    return number != SYS_clone3 || guest_read(flags, arguments[0], sizeof *flags);
}

static struct thread *prepare_sharer(const struct thread *parent, uint64_t flags)
{
    struct thread *child = thread_take();
    memcpy(child->registers, parent->registers, sizeof child->registers);
    child->flags = parent->flags;
    child->pc = parent->pc;
    child->path = parent->path;
    child->process = parent->process;
    child->signal_stack = flags & CLONE_VFORK ? parent->signal_stack : (struct signal_stack){0};
    child->actions = parent->actions;
    if (!(flags & CLONE_SIGHAND)) {
        child->own_actions = child->own_actions ?: memory_take(ACTIONS_SIZE);
        child->actions = memcpy(child->own_actions, parent->actions, ACTIONS_SIZE);
    }
    return child;
}

long emulate_clone(struct thread *thread, const uint64_t *arguments)
{
    long number = (long)thread->registers[RAX];
    uint64_t flags, mask;
    if (!read_flags(number, arguments, &flags))
        return -EFAULT;
    if (!signals_hold(thread, &mask))
        return CALL_NOT_MADE;
    bool shares_memory = flags & CLONE_VM;
    struct thread *child = shares_memory ? prepare_sharer(thread, flags) : thread;
    uint64_t own_flags = thread->clone_flags;
    child->clone_flags = flags;
    child->signal_mask = mask;
    // A forked child must find the engine at rest. A process returns through its parent's calls.
    engine_lock();
    if (!(flags & CLONE_THREAD))
        open_calls_park(thread);
    if (shares_memory)
        engine_unlock();
    long result = clone_onto(number, arguments, child);
    if (!shares_memory)
        engine_unlock();
    else if (result < 0 || flags & CLONE_VFORK)
        child->is_taken = false;
    thread->clone_flags = own_flags;
    signals_release(mask);
    return result;
}

void child_start(struct thread *child, uint64_t stack)
{
    uint64_t flags = child->clone_flags;
    thread_bind(child);
    if (flags & CLONE_VM)
        engine_lock();
    else
        thread_free_others(child);
    if (flags & CLONE_THREAD)
        board->has_threads = true;
    else
        roots_start_process(child, !(flags & CLONE_VM));
    roots_start_thread(child);
    child->path = stack ? path_at_root(child, child->path->routine, ENTERED_AT_START)
                        : path_adopt(child, child->path);
    engine_unlock();
    if (flags & CLONE_CLEAR_SIGHAND)
        signal_actions_reset(child);
    FOR_EACH_TOOL_WITH(tool, start_thread)
    (*tool)->start_thread(child);
    if (stack) {
        child->registers[RSP] = stack;
        child->calls->slot = UINT64_MAX;
    }
    finish_system_call(child, 0);
    child->exit = plain_exit(EXIT_NONE);
    signals_release(child->signal_mask);
    engine_resume();
}

long emulate_exit(struct thread *thread, const uint64_t *arguments)
{
    uint64_t mask;
    if (!signals_hold(thread, &mask))
        return CALL_NOT_MADE;
    signals_release(UINT64_MAX);
    // A parent that waits for its child frees that one's state itself.
    int unused;
    exit_thread(thread->clone_flags & CLONE_VFORK ? &unused : &thread->is_taken,
                (long)arguments[0]);
}

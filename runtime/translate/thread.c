#include "translate/thread.h"

#include <asm/prctl.h>

#include "system_call.h"
#include "translate/lock.h"
#include "translate/memory.h"

#define STACK_SIZE MIB
// The kernel's frame holds all vector and tile registers, which is 12 kB on the largest CPUs.
#define SIGNAL_STACK_SIZE (256 * KIB)
#define CALLS_SIZE (512 * MIB)

#define CHECK_OFFSET(field, offset)                                                                \
    _Static_assert(offsetof(struct thread, field) == (offset), #field)
CHECK_OFFSET(registers, THREAD_REGISTERS);
CHECK_OFFSET(flags, THREAD_FLAGS);
CHECK_OFFSET(self, THREAD_SELF);
CHECK_OFFSET(exit, THREAD_EXIT);
CHECK_OFFSET(resume, THREAD_RESUME);
CHECK_OFFSET(value, THREAD_VALUE);
CHECK_OFFSET(stack_top, THREAD_STACK_TOP);
CHECK_OFFSET(is_in_engine, THREAD_IS_IN_ENGINE);
CHECK_OFFSET(has_signal, THREAD_HAS_SIGNAL);

static struct thread *threads;

// One piece of memory: the stack for signals, the engine's stack, the thread, its open calls.
static struct thread *create(void)
{
    size_t own_size = ROUND_UP(sizeof(struct thread), PAGE);
    uint8_t *memory = pages_take(SIGNAL_STACK_SIZE + STACK_SIZE + own_size + CALLS_SIZE);
    struct thread *thread = (struct thread *)(memory + SIGNAL_STACK_SIZE + STACK_SIZE);
    thread->self = thread;
    thread->stack_top = (uint8_t *)thread;
    thread->calls = (struct open_call *)((uint8_t *)thread + own_size);
    thread->next = threads;
    return threads = thread;
}

struct thread *thread_take(void)
{
    engine_lock();
    struct thread *thread = threads;
    while (thread && thread->is_taken)
        thread = thread->next;
    thread = thread ?: create();
    thread->is_taken = true;
    engine_unlock();
    thread->is_in_engine = true;
    thread->has_signal = thread->has_waiting_mask = thread->is_toggled = false;
    thread->top_call = thread->calls;
    *thread->calls = (struct open_call){UINT64_MAX, UINT64_MAX};
    return thread;
}

struct signal_stack thread_own_signal_stack(const struct thread *thread)
{
    return (struct signal_stack){(uint64_t)thread->stack_top - STACK_SIZE - SIGNAL_STACK_SIZE, 0,
                                 SIGNAL_STACK_SIZE};
}

void thread_bind(struct thread *thread)
{
    system_call(SYS_arch_prctl, ARCH_SET_GS, thread);
    system_call(SYS_arch_prctl, ARCH_GET_FS, &thread->fs_base);
    struct signal_stack stack = thread_own_signal_stack(thread);
    system_call(SYS_sigaltstack, &stack);
}

void thread_free_others(const struct thread *survivor)
{
    for (struct thread *thread = threads; thread; thread = thread->next) {
        thread->is_taken = thread == survivor;
        // The parent goes on with these, and may have been in the middle of changing the maps.
        thread->slab = (struct slab){0};
        if (thread != survivor)
            thread->paths = thread->tallies = (struct map){0};
    }
}

bool thread_is_guard(const struct thread *thread, uint64_t address)
{
    return address - ((uint64_t)thread->calls + CALLS_SIZE) < PAGE;
}

#include "timers/signal_stack.h"

#include <signal.h>
#include <sys/mman.h>

#include "base/compiler.h"
#include "interpose.h"
#include "system_call.h"

// The program's handlers may come to run on it too. Only the pages that are touched cost memory.
#define STACK_SIZE (256 * KIB)
#define GUARD_SIZE (4 * KIB)
// A smaller stack may not hold a sample on top of one of the program's handlers.
#define SMALLEST_SAFE_SIZE (16 * KIB)

static __thread stack_t ours;
static __thread stack_t theirs = {.ss_flags = SS_DISABLE}; // what ours stands in for

void *signal_stack_create(void)
{
    long start = system_call(SYS_mmap, NULL, GUARD_SIZE + STACK_SIZE, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK | MAP_NORESERVE, -1);
    if (start < 0)
        return NULL;
    system_call(SYS_mprotect, start, GUARD_SIZE, PROT_NONE);
    return (char *)start + GUARD_SIZE;
}

void signal_stack_destroy(void *stack)
{
    system_call(SYS_munmap, (char *)stack - GUARD_SIZE, GUARD_SIZE + STACK_SIZE);
}

static stack_t present_stack(void)
{
    stack_t stack = {0};
    system_call(SYS_sigaltstack, NULL, &stack);
    return stack;
}

static void stand_in_if_needed(void)
{
    stack_t present = present_stack();
    if (!ours.ss_sp || present.ss_size >= SMALLEST_SAFE_SIZE)
        return;
    theirs = present;
    system_call(SYS_sigaltstack, &ours);
}

void signal_stack_use(void *stack)
{
    ours = (stack_t){.ss_sp = stack, .ss_size = STACK_SIZE};
    stand_in_if_needed();
}

void signal_stack_release(void)
{
    if (!ours.ss_sp)
        return;
    if (present_stack().ss_sp != ours.ss_sp || system_call(SYS_sigaltstack, &theirs) == 0)
        signal_stack_destroy(ours.ss_sp);
    ours.ss_sp = NULL;
}

DEFINE_REAL(sigaltstack)

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
EXPORTED int sigaltstack(const stack_t *wanted, stack_t *old)
{
    if (real_sigaltstack()(wanted, old) != 0)
        return -1;
    if (old && ours.ss_sp && old->ss_sp == ours.ss_sp) {
        int is_on_it = theirs.ss_size ? old->ss_flags & SS_ONSTACK : 0;
        *old = theirs;
        old->ss_flags |= is_on_it;
    }
    if (wanted)
        stand_in_if_needed();
    return 0;
}

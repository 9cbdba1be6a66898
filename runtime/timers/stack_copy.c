#include "timers/stack_copy.h"

#include <sys/uio.h>

#include "system_call.h"

// How much is tried of a stack whose end is not known, such as a coroutine's.
#define UNKNOWN_STACK_SIZE (128 * KIB)

static bool contains(struct stack_range range, uint64_t address)
{
    return address >= range.start && address < range.end;
}

static void plan_piece(struct stack_plan *plan, size_t index, uint64_t stack_pointer,
                       struct stack_range range)
{
    plan->is_readable[index] = contains(range, stack_pointer);
    plan->pieces[index] = (struct stack_piece){
        stack_pointer, plan->is_readable[index] ? range.end - stack_pointer : UNKNOWN_STACK_SIZE};
}

// The frame of the signal that entered the signal stack is the highest one that describes it.
static const ucontext_t *find_entry(struct stack_range signal_stack, uint64_t stack_pointer)
{
    for (uint64_t at = (signal_stack.end - CONTEXT_SIZE) & -16ULL; at >= stack_pointer; at -= 16) {
        const ucontext_t *context = (const ucontext_t *)at;
        if ((uint64_t)context->uc_stack.ss_sp == signal_stack.start &&
            context->uc_stack.ss_size == signal_stack.end - signal_stack.start)
            return context;
    }
    return NULL;
}

struct stack_plan stack_copy_plan(const ucontext_t *context, struct stack_range own_stack)
{
    struct stack_plan plan = {0};
    uint64_t stack_pointer = context->uc_mcontext.gregs[REG_RSP];
    uint64_t start = (uint64_t)context->uc_stack.ss_sp;
    struct stack_range signal_stack = {start, start + context->uc_stack.ss_size};
    bool is_in_handler = contains(signal_stack, stack_pointer);
    plan_piece(&plan, 0, stack_pointer, is_in_handler ? signal_stack : own_stack);
    const ucontext_t *entry = is_in_handler ? find_entry(signal_stack, stack_pointer) : NULL;
    if (entry)
        plan_piece(&plan, 1, entry->uc_mcontext.gregs[REG_RSP], own_stack);
    return plan;
}

// The kernel stops at the first page that cannot be read.
static size_t copy_carefully(int tid, void *into, struct stack_piece piece)
{
    struct iovec to = {into, piece.size}, from = {(void *)piece.address, piece.size};
    long size = system_call(SYS_process_vm_readv, tid, &to, 1, &from, 1);
    return MAX(size, 0);
}

size_t stack_copy(const struct stack_plan *plan, const ucontext_t *context, int tid,
                  struct sample_body *body, size_t capacity)
{
    copy_unchecked(body->context, context, CONTEXT_SIZE);
    size_t size = sizeof *body;
    for (size_t i = 0; i < STACK_PIECES; i++) {
        struct stack_piece piece = plan->pieces[i];
        piece.size = MIN(piece.size, capacity - size);
        if (plan->is_readable[i])
            copy_unchecked((char *)body + size, (const void *)piece.address, piece.size);
        else if (piece.size)
            piece.size = copy_carefully(tid, (char *)body + size, piece);
        body->pieces[i] = piece;
        size += piece.size;
    }
    return size;
}

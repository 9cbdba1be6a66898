#include "translate/open_calls.h"

#include "translate/exits.h"
#include "translate/memory.h"
#include "translate/paths.h"

// A larger step of the stack pointer is a switch of stacks.
#define MAX_FRAME_SIZE (64 * KIB)
// How far above a call's return address the stack pointer may be when a jump ends that call.
#define MAX_ARGUMENTS_SIZE 4096

struct parked_call {
    uint64_t return_address;
    uint64_t outer_slot; // of the call in which it was made
    struct path_record *path;
};

static struct map parked;
static const void *return_to_engine;

void open_calls_init(void)
{
    return_to_engine = exit_stub_create((struct exit){EXIT_AFTER_RETURN});
}

void open_calls_push(struct thread *thread, uint64_t slot, uint64_t return_address)
{
    *++thread->top_call = (struct open_call){slot, return_address, return_to_engine, thread->path};
}

static void park_above(struct thread *thread, struct open_call *kept)
{
    for (const struct open_call *call = kept + 1; call <= thread->top_call; call++) {
        void **known = map_at(&parked, call->slot, 0, 0);
        *known = *known ?: memory_take(sizeof(struct parked_call));
        *(struct parked_call *)*known =
            (struct parked_call){call->return_address, call[-1].slot, call->path};
    }
    thread->top_call = kept;
}

// The first entry is no call. It only says where the latest one's return address lies.
static void restart(struct thread *thread, uint64_t outer_slot)
{
    park_above(thread, thread->calls);
    thread->calls->slot = outer_slot;
}

void open_calls_park(struct thread *thread)
{
    restart(thread, thread->top_call->slot);
}

// Ends the calls whose return addresses lie below the stack pointer, if that stays in this stack.
static bool unwind(struct thread *thread, uint64_t sp)
{
    struct open_call *call = thread->top_call;
    while (call > thread->calls && call->slot < sp)
        call--;
    if (call == thread->top_call || call->slot < sp || sp - call[1].slot > MAX_ARGUMENTS_SIZE)
        return false;
    thread->path = call[1].path;
    park_above(thread, call);
    return true;
}

static bool resume_parked(struct thread *thread, uint64_t slot, bool must_return)
{
    const struct parked_call *found = map_get(&parked, slot, 0, 0);
    if (!found || (must_return && found->return_address != thread->pc))
        return false;
    struct parked_call call = *found;
    restart(thread, call.outer_slot);
    thread->path = path_adopt(thread, call.path);
    return true;
}

static void lose_track(struct thread *thread)
{
    restart(thread, UINT64_MAX);
    thread->path = path_at_root(thread, routine_at(0), ENTERED_UNSEEN);
}

void open_calls_return(struct thread *thread, uint64_t slot)
{
    uint64_t latest = thread->top_call->slot;
    if (slot != latest && resume_parked(thread, slot, true))
        return;
    // A return address that was pushed by hand makes a jump.
    if (slot < latest && latest - slot < MAX_FRAME_SIZE)
        return;
    if (!unwind(thread, slot + sizeof slot) && !resume_parked(thread, slot, slot != latest))
        lose_track(thread);
}

bool open_calls_jump(struct thread *thread)
{
    uint64_t sp = thread->registers[RSP], slot = sp - sizeof sp, latest = thread->top_call->slot;
    if (sp <= latest)
        return latest - sp > MAX_ARGUMENTS_SIZE && resume_parked(thread, slot, true);
    if (!unwind(thread, sp) && !resume_parked(thread, slot, false))
        lose_track(thread);
    return true;
}

// What happens each time translated code enters the engine.
#include <signal.h>

#include "translate/cache.h"
#include "translate/computed.h"
#include "translate/exits.h"
#include "translate/lock.h"
#include "translate/open_calls.h"
#include "translate/paths.h"
#include "translate/regions.h"
#include "translate/roots.h"
#include "translate/signals.h"
#include "translate/switch.h"
#include "translate/system_calls.h"
#include "translate/tool.h"
#include "translate/translate.h"

#define REQUEST_WORDS 6

static void answer_request(struct thread *thread)
{
    uint64_t request[REQUEST_WORDS];
    if (!guest_read(request, thread->registers[RAX], sizeof request))
        return;
    FOR_EACH_TOOL_WITH(tool, answer)
    if ((*tool)->answer(thread, request, &thread->registers[RDX]))
        return;
}

// True if the thread goes on after the instruction.
static bool serve(struct thread *thread, const struct exit *exit)
{
    thread->pc = exit->target;
    if (exit->kind == EXIT_REQUEST) {
        answer_request(thread);
        return true;
    }
    roots_update(thread);
    if (make_system_call(thread))
        return true;
    uint64_t code = (uint64_t)exit->jump;
    thread->pc = block_abandon(thread, cache_find_block(code), code);
    return false;
}

static void follow_return(struct thread *thread, uint64_t popped)
{
    uint64_t slot = thread->registers[RSP];
    thread->pc = *(const uint64_t *)slot;
    thread->registers[RSP] += sizeof slot + popped;
    open_calls_return(thread, slot);
}

static void enter_handler(struct thread *thread)
{
    uint64_t slot = thread->registers[RSP];
    open_calls_push(thread, slot, *(const uint64_t *)slot);
    path_follow(thread,
                &(struct path_step){routine_at(thread->pc),
                                    region_position(region_at(thread->value), thread->value),
                                    ENTERED_BY_CALL});
}

// A remembered call has led to where another library has since been loaded.
static bool renew_routine(struct thread *thread)
{
    struct path_record *path = thread->path;
    if (thread->pc != path->routine->entry || !path->caller || !routine_is_replaced(path->routine))
        return false;
    path->calls--;
    thread->path = path->caller;
    path_follow(thread, &(struct path_step){routine_at(thread->pc), path->site, path->entry});
    return true;
}

// Sets the thread's `pc` and path. Returns a jump that may lead straight there from now on.
static uint8_t *follow(struct thread *thread, const struct exit *exit)
{
    switch (exit->kind) {
    case EXIT_LINK:
        thread->pc = exit->target;
        return renew_routine(thread) ? NULL : exit->jump;
    case EXIT_COMPUTED:
        thread->pc = thread->value;
        computed_miss(thread, exit->site);
        break;
    case EXIT_RETURN:
        follow_return(thread, exit->target);
        break;
    case EXIT_AFTER_RETURN:
        thread->pc = thread->top_call[1].return_address;
        break;
    case EXIT_HANDLER:
        enter_handler(thread);
        break;
    case EXIT_AFTER_HANDLER:
        if (thread->registers[RSP] > thread->top_call->slot)
            open_calls_jump(thread);
        break;
    case EXIT_CHANGED:
        thread->pc = exit->target;
        block_retire((struct block *)cache_find_block((uint64_t)exit->jump));
        renew_routine(thread);
        break;
    case EXIT_UNSUPPORTED:
        fail("the translator cannot carry the instruction ", exit->name, " at 0x",
             HEX(exit->target), ", which uses GS, a far address or a 32-bit system call");
    default:
        break;
    }
    return NULL;
}

void dispatch(struct thread *thread)
{
    const struct exit *exit = exit_of_number(thread->exit);
    if ((exit->kind == EXIT_SYSTEM_CALL || exit->kind == EXIT_REQUEST) && serve(thread, exit)) {
        thread->resume = exit->jump;
        return;
    }
    engine_lock();
    uint8_t *jump = follow(thread, exit);
    struct routine_record *routine = thread->path->routine;
    int signal = 0;
    const struct block *block =
        block_find(thread->pc, routine) ?: block_translate(thread->pc, routine, &signal);
    if (block && jump)
        link_aim(jump, block->door);
    engine_unlock();
    if (block)
        thread->resume = block->code;
    else
        signal_raise_fault(thread, signal, thread->pc);
}

// Counts the calls that the hooks cannot place at once, and learns what they need for next time.
#include "calls/counting.h"

#include "calls/callbacks.h"
#include "calls/climb.h"
#include "calls/process.h"
#include "calls/trace.h"

static const struct callee truncation = {PATH_TRUNCATED, .hook = 1};

bool has_inlined_calls;

static struct callee callee_without_hook(const struct place *place)
{
    uint64_t start = place->function->address;
    return (struct callee){PATH_CALL, start, 0, place->module, start};
}

// gcc's nested functions push their static chain around the call.
static bool pops_r10(uint64_t pc)
{
    const uint8_t *code = (const uint8_t *)pc;
    return code[0] == 0x41 && code[1] == 0x5a;
}

static struct rule own_rule(int hook_kind, uint64_t hook, const struct place *place)
{
    if (hook_kind == HOOK_FENTRY)
        return (struct rule){pops_r10(hook) ? 2 * WORD_SIZE : WORD_SIZE, RULE_DESCRIBED,
                             REGISTER_SP};
    if (place && place->rule.kind != RULE_NONE)
        return place->rule;
    return hook_kind == HOOK_MCOUNT ? frame_pointer_rule : (struct rule){.kind = RULE_NONE};
}

static enum path_kind learn_hook(int hook_kind, struct place *place)
{
    if (!place)
        return hook_kind == HOOK_PAIRED ? PATH_PAIRED : PATH_CALL;
    if (hook_kind == HOOK_PAIRED && place->is_in_fragment)
        return PATH_INLINED;
    struct place *function = place->function;
    if (!function->has_hook)
        function->has_hook = true;
    if (hook_kind != HOOK_PAIRED)
        return PATH_CALL;
    // Every thread passes the first one first, so they all agree.
    if (!function->entry_hook)
        atomic_compare_exchange_strong(&function->entry_hook, &(struct place *){NULL}, place);
    place_learn_distance(place);
    return function->entry_hook == place ? PATH_PAIRED : PATH_INLINED;
}

// The path of the innermost caller, which becomes the current one. NULL if there is no room.
static struct call_path *descend(struct call_board *board, const struct climb *climb)
{
    struct call_path *path = climb->known ?: path_of_thread(board);
    if (path && !climb->known && !climb->is_whole)
        path = path_callee(board, path, &truncation, true);
    for (size_t left = climb->count - !!climb->known; path; left--) {
        current_path = path;
        if (!left)
            break;
        const struct caller *caller = &climb->callers[left - 1];
        if (caller->model) {
            path = path_copy_frame(board, path, caller->model, caller->slot);
            continue;
        }
        const struct place *function = caller->place->function;
        struct call_path *next = path_find(path, function->address);
        if (UNLIKELY(!next)) {
            struct callee callee = callee_without_hook(caller->place);
            next = path_callee(board, path, &callee, false);
        }
        if ((path = next))
            path->slot = function->has_hook ? caller->slot : SLOT_WITHOUT_HOOK;
    }
    return path;
}

// Functions and their direct callers keep exact counts.
static void count_past_limit(struct call_board *board, const struct climb *climb,
                             const struct callee *callee)
{
    struct call_path *path = path_of_thread(board);
    path = path ? path_callee(board, path, &truncation, true) : NULL;
    if (path && climb->count) {
        struct callee caller = callee_without_hook(climb->callers[0].place);
        path = path_callee(board, path, &caller, true);
    }
    path = path ? path_callee(board, path, callee, true) : NULL;
    if (path)
        path_count(path);
    else
        board->lost_calls++;
}

static void count(struct call_board *board, struct climb *climb, const struct callee *callee,
                  uint64_t slot)
{
    if (climb->known && callee->kind == PATH_INLINED)
        climb->known = path_without_abandoned(climb->known, callee->hook);
    if (climb->count)
        place_learn_distance(climb->callers[0].place);
    if (climb->known)
        place_learn_distance(climb->callers[climb->count - 1].place);
    struct call_path *path = descend(board, climb);
    path = path ? path_callee(board, path, callee, false) : NULL;
    if (path)
        path_enter(path, slot);
    else
        count_past_limit(board, climb, callee);
    if (!is_tracing || callee->kind == PATH_CALL)
        return;
    if (path && slot != NO_SLOT)
        trace_add(path, EVENT_IS_ENTRY);
    else
        board->lost_spans++;
}

__attribute__((noinline)) static void count_by_climbing(int hook_kind, const uint64_t *hook_slot,
                                                        uint64_t fp, uint64_t function)
{
    struct call_board *board = process_board();
    if (!board)
        return;
    uint64_t hook = *hook_slot, slot = NO_SLOT;
    struct place *place = place_at(hook, true);
    struct callee callee = {learn_hook(hook_kind, place), hook, function,
                            place ? place->module : NULL, place ? place->function->address : 0};
    struct rule rule = own_rule(hook_kind, hook, place);
    if (rule.kind == RULE_NONE ||
        (place && place->rule.kind == RULE_NONE && hook_kind == HOOK_FENTRY))
        board->lacks_tables = true;

    struct climb climb;
    climb_init(&climb, hook_slot, fp);
    if (callee.kind == PATH_INLINED) {
        has_inlined_calls = true;
        climb_to_known_path(&climb);
        slot = climb.callers[0].slot;
    } else if ((slot = climb_step(&climb, place, &rule)) != NO_SLOT) {
        climb_to_known_path(&climb);
    }
    count(board, &climb, &callee, slot);
    climb_deinit(&climb);
}

static bool count_callback(int hook_kind, const uint64_t *hook_slot, uint64_t fp)
{
    const struct place *own = place_find(*hook_slot);
    if (!own || !own->is_plain || (hook_kind == HOOK_PAIRED && own->function->entry_hook != own))
        return false;
    struct frame_state frame = place_leave_hook(own, hook_slot, fp);
    struct call_path *caller = callback_caller(frame.pc, frame.sp, frame.fp);
    struct call_path *path = caller ? path_find(caller, *hook_slot) : NULL;
    if (!path)
        return false;
    path_enter(path, frame.sp - WORD_SIZE);
    if (is_tracing && hook_kind == HOOK_PAIRED)
        trace_add(path, EVENT_IS_ENTRY);
    return true;
}

void count_slowly(int hook_kind, const uint64_t *hook_slot, uint64_t fp, uint64_t function)
{
    if (!count_callback(hook_kind, hook_slot, fp))
        count_by_climbing(hook_kind, hook_slot, fp, function);
}

static void find_models(struct climb *climb, const struct call_path *path)
{
    for (size_t i = 0; i < climb->count; i++) {
        const struct place *place = climb->callers[i].place;
        if (!place->function->has_hook)
            continue;
        while (path->caller && !place_is_in(place, path_of_frame(path)->hook))
            path = path_of_frame(path)->caller;
        if (!path->caller)
            return;
        climb->callers[i].model = path;
        path = path_of_frame(path)->caller;
    }
}

__attribute__((noinline)) void resume_paths(const struct call_path *earlier)
{
    struct call_board *board = process_board();
    const uint64_t *record = __builtin_frame_address(0);
    if (!board)
        return;
    paths_forget_stack();
    struct climb climb;
    climb_init(&climb, &record[1], record[0]);
    climb_to_known_path(&climb);
    find_models(&climb, earlier);
    descend(board, &climb);
    climb_deinit(&climb);
}

#include "calls/climb.h"

#include "calls/process.h"
#include "calls/vectors.h"

#define LOWEST_ADDRESS 4096
#define MAX_CALLERS 100000

// Each is used by one climb at a time.
struct deep_callers {
    struct deep_callers *next;
    atomic_bool is_taken;
    struct caller items[MAX_CALLERS];
};

static const struct stack_memory own_memory = {LOWEST_ADDRESS,
                                               {(const uint8_t *)LOWEST_ADDRESS, UINT64_MAX / 2}};

void climb_init(struct climb *climb, const uint64_t *hook_slot, uint64_t fp)
{
    climb->walk.memory = &own_memory;
    climb->walk.is_in_call = true;
    climb->walk.registers.known = 0;
    register_set(&climb->walk.registers, REGISTER_PC, *hook_slot);
    register_set(&climb->walk.registers, REGISTER_SP, (uint64_t)(hook_slot + 1));
    register_set(&climb->walk.registers, REGISTER_FP, fp);
    climb->callers = climb->shallow;
    climb->count = 0;
    climb->known = NULL;
    climb->is_whole = false;
    climb->deep = NULL;
}

void climb_deinit(struct climb *climb)
{
    if (climb->deep)
        atomic_store_explicit(&climb->deep->is_taken, false, memory_order_release);
}

static struct deep_callers *take_deep_callers(void)
{
    static struct deep_callers *_Atomic all;
    for (struct deep_callers *deep = all; deep; deep = deep->next)
        if (!deep->is_taken && !atomic_exchange(&deep->is_taken, true))
            return deep;
    struct deep_callers *deep = process_allocate(sizeof *deep);
    if (deep) {
        deep->is_taken = true;
        while (!atomic_compare_exchange_weak(&all, &deep->next, deep))
            continue;
    }
    return deep;
}

static bool make_room(struct climb *climb)
{
    if (UNLIKELY(climb->count == FRAMES_ON_STACK)) {
        if (!(climb->deep = take_deep_callers()))
            return false;
        climb->callers = memcpy(climb->deep->items, climb->shallow, sizeof climb->shallow);
    }
    return climb->count < MAX_CALLERS;
}

struct evaluation {
    struct walk *walk;
    const struct place *place;
    enum step step;
};

static void evaluate(void *context)
{
    struct evaluation *evaluation = context;
    const struct place *place = evaluation->place;
    evaluation->step =
        walk_step(evaluation->walk, &place->rule, &place->module->cfi, place->address);
}

uint64_t climb_step(struct climb *climb, const struct place *place, const struct rule *rule)
{
    struct evaluation evaluation = {&climb->walk, place};
    if (UNLIKELY(rule->kind == RULE_EVALUATED))
        call_keeping_vectors(evaluate, &evaluation);
    else
        evaluation.step = walk_step(&climb->walk, rule, NULL, 0);
    climb->is_whole = evaluation.step == STEP_FINISHED;
    return evaluation.step == STEP_TO_CALLER ? climb->walk.registers.value[REGISTER_SP] - WORD_SIZE
                                             : NO_SLOT;
}

// The slot alone does not tell: a call that has returned may have had it.
static bool is_running_in(const struct call_path *path, const struct place *place)
{
    if (!place->function->has_hook)
        return place->is_in_fragment && path->function;
    for (uint64_t slot = path->slot; path->slot == slot; path = path->caller)
        if (place_is_in(place, path->hook))
            return true;
    return false;
}

// Even without unwind tables, a function that calls mcount() keeps a frame pointer.
static struct call_path *path_by_frame_pointer(const struct climb *climb, struct call_path *path)
{
    uint64_t slot = climb->walk.registers.value[REGISTER_FP] + WORD_SIZE;
    path = path_at_or_above(path, slot);
    return climb->walk.is_in_call && path->slot == slot && path->caller && !path->function ? path
                                                                                           : NULL;
}

// Frames without hooks are nearly all plain, and follow from two registers much faster than from
// all.
static void pass_plain_frames(struct climb *climb)
{
    struct registers *registers = &climb->walk.registers;
    if (!climb->walk.is_in_call || !register_is_known(registers, REGISTER_FP))
        return;
    uint64_t *value = registers->value;
    struct frame_state frame = {value[REGISTER_PC], value[REGISTER_SP], value[REGISTER_FP]};
    size_t count = climb->count, room = climb->deep ? MAX_CALLERS : FRAMES_ON_STACK;
    for (struct place *place;
         count < room && (place = place_find(frame.pc)) && place_is_plain_without_hook(place);) {
        frame = place_leave(place, frame);
        climb->callers[count++] = (struct caller){place, NO_SLOT};
    }
    if (count > climb->count)
        registers->known = 1U << REGISTER_PC | 1U << REGISTER_SP | 1U << REGISTER_FP;
    value[REGISTER_PC] = frame.pc;
    value[REGISTER_SP] = frame.sp;
    value[REGISTER_FP] = frame.fp;
    climb->count = count;
}

void climb_to_known_path(struct climb *climb)
{
    struct call_path *path = current_path;
    for (pass_plain_frames(climb); make_room(climb); pass_plain_frames(climb)) {
        uint64_t pc = climb->walk.registers.value[REGISTER_PC];
        struct place *place = place_at(pc, climb->walk.is_in_call);
        if (!place) {
            // A fiber's first frame may have no return address.
            climb->is_whole = !pc && climb->walk.registers.value[REGISTER_SP];
            return;
        }
        if (place->rule.kind == RULE_NONE)
            climb->known = path_by_frame_pointer(climb, path);
        uint64_t slot = climb_step(climb, place, &place->rule);
        climb->callers[climb->count++] = (struct caller){place, slot};
        if (slot == NO_SLOT)
            return;
        // A signal handler may have a stack of its own.
        path = place->rule.kind == RULE_SIGNAL_RETURN ? current_path : path_at_or_above(path, slot);
        if (path->slot == slot && is_running_in(path, place)) {
            climb->known = path;
            return;
        }
    }
}

#include "calls/callbacks.h"

#define MAX_STEPS 64
#define MAX_CHECKS 96
// Of a frame from which unwinding never uses that register.
#define ANY_FP 0

struct step {
    struct frame_state frame;
    struct call_path *path;
    const struct check *checks_end; // those before it show that its callers are the same
};

struct check {
    const volatile uint64_t *word;
    uint64_t value;
};

// Both lists begin with the outermost: a function with a hook, or the thread's first.
struct trail {
    bool is_in_use; // for signal handlers
    struct step *innermost;
    struct step steps[MAX_STEPS];
    struct check checks[MAX_CHECKS];
};

static _Thread_local struct trail own_trail;
static volatile uint64_t code_generation;

void callbacks_forget_thread(void)
{
    own_trail.innermost = NULL;
}

void callbacks_forget_code(void)
{
    code_generation++;
}

// Whether the first step's path is the one that is running, of all that have had its slot.
static inline bool is_anchored(const struct trail *trail)
{
    const struct call_path *anchor = trail->steps[0].path, *last = trail->innermost->path;
    struct call_path *path = current_path;
    return LIKELY(path->caller == last || path == last) || anchor->slot == SLOT_WITHOUT_HOOK ||
           path_at_or_above(path, anchor->slot) == anchor;
}

// From the inside out, so that a word is read only once its frame is known to exist.
static inline bool holds(const struct trail *trail, const struct step *step,
                         struct frame_state frame)
{
    if (step->frame.sp != frame.sp || step->frame.pc != frame.pc ||
        (step->frame.fp != ANY_FP && step->frame.fp != frame.fp))
        return false;
    const struct check *check = step->checks_end;
    do {
        check--;
        if (UNLIKELY(*check->word != check->value))
            return false;
    } while (check != trail->checks);
    return is_anchored(trail);
}

// At a frame with a hook, or at the outermost.
static bool begin(struct trail *trail, const struct place *place, struct frame_state frame)
{
    struct check *check = trail->checks;
    struct call_path *path;
    trail->innermost = NULL;
    *check++ = (struct check){&code_generation, code_generation};
    if (place->rule.kind == RULE_OUTERMOST && !place->function->has_hook) {
        if (!thread_path || !(path = path_find(thread_path, place->function->address)))
            return false;
    } else {
        uint64_t slot = place_slot(place, frame);
        if ((path = path_at_or_above(current_path, slot))->slot != slot)
            return false;
        *check++ = (struct check){&path->slot, slot};
    }
    frame.fp = place->uses_fp ? frame.fp : ANY_FP;
    *(trail->innermost = trail->steps) = (struct step){frame, path, check};
    return true;
}

static inline bool extend(struct trail *trail, const struct place *place, struct frame_state frame)
{
    struct step *caller = trail->innermost;
    struct check *check = trail->checks + (caller->checks_end - trail->checks);
    struct call_path *path = path_find(caller->path, place->function->address);
    if (!path || caller + 1 == trail->steps + MAX_STEPS || check + 2 > trail->checks + MAX_CHECKS)
        return false;
    const uint64_t *above = (const uint64_t *)caller->frame.sp;
    uint8_t saved_fp = place->rule.slots[0];
    if (caller->frame.fp != ANY_FP && saved_fp)
        *check++ = (struct check){&above[-saved_fp], caller->frame.fp};
    *check++ = (struct check){&above[-1], caller->frame.pc};
    if (!place->uses_fp && (saved_fp || caller->frame.fp == ANY_FP))
        frame.fp = ANY_FP;
    *++trail->innermost = (struct step){frame, path, check};
    return true;
}

// Unwinds as far as a step that still holds, and puts the new frames below that.
__attribute__((noinline)) static bool retrace(struct trail *trail, uint64_t pc, uint64_t sp,
                                              uint64_t fp)
{
    struct {
        const struct place *place;
        uint64_t sp, fp;
    } fresh[MAX_STEPS];
    struct frame_state frame = {pc, sp, fp};
    struct step *step = trail->innermost;
    size_t count = 0;
    for (;;) {
        while (step && step->frame.sp < frame.sp)
            step = step == trail->steps ? NULL : step - 1;
        if (step && holds(trail, step, frame)) {
            trail->innermost = step;
            break;
        }
        const struct place *place = place_find(frame.pc);
        if (!place || count == MAX_STEPS)
            return false;
        if (!place_is_plain_without_hook(place)) {
            if (!begin(trail, place, frame))
                return false;
            break;
        }
        fresh[count].place = place;
        fresh[count].sp = frame.sp;
        fresh[count++].fp = frame.fp;
        frame = place_leave(place, frame);
    }
    while (count--)
        if (!extend(trail, fresh[count].place,
                    (struct frame_state){fresh[count].place->pc, fresh[count].sp, fresh[count].fp}))
            return false;
    return true;
}

struct call_path *callback_caller(uint64_t pc, uint64_t sp, uint64_t fp)
{
    struct trail *trail = &own_trail;
    if (UNLIKELY(trail->is_in_use))
        return NULL;
    trail->is_in_use = true;
    atomic_signal_fence(memory_order_seq_cst);
    bool is_found = LIKELY(trail->innermost &&
                           holds(trail, trail->innermost, (struct frame_state){pc, sp, fp})) ||
                    retrace(trail, pc, sp, fp);
    struct call_path *path = is_found ? trail->innermost->path : NULL;
    atomic_signal_fence(memory_order_seq_cst);
    trail->is_in_use = false;
    return path;
}

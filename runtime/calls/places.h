// What is known of each address that a call returns to, shared by all threads without a lock.
#pragma once

#include "calls/layout.h"
#include "calls/modules.h"
#include "unwind/rule.h"

// No slot lies at an odd distance from a register. So far below, the search for it ends at once.
#define DISTANCE_UNKNOWN (-INT32_MAX)

struct place {
    uint64_t pc; // inverted, unless it is a return address
    struct place *next;
    // From the stack or frame pointer to the function's slot. It is known only in functions that
    // have a hook, since only their paths are sure to hold the slot of the call that is running.
    int64_t distance;
    bool uses_fp;
    bool is_plain; // a return address whose rule needs only the stack and frame pointers
    // In the cold code that a compiler has moved out of a function, whose frame it shares.
    bool is_in_fragment;
    struct rule rule;
    struct place *function; // the place of its start; without unwind tables, this one
    // Of a function's start. Its first HOOK_PAIRED is its own; the others are of inlined functions.
    struct place *_Atomic entry_hook;
    atomic_bool has_hook;
    uint64_t address; // inside the instruction
    struct module *module;
    struct place *next_in_module;
};

_Static_assert(offsetof(struct place, pc) == PLACE_PC &&
                   offsetof(struct place, next) == PLACE_NEXT &&
                   offsetof(struct place, distance) == PLACE_DISTANCE &&
                   offsetof(struct place, uses_fp) == PLACE_USES_FP,
               "see layout.h");

extern struct place *_Atomic place_buckets[PLACE_BUCKETS] __attribute__((visibility("hidden")));

// NULL if it is not known yet.
static inline struct place *place_find(uint64_t pc)
{
    struct place *place = place_buckets[pc / 4 % PLACE_BUCKETS];
    while (place && UNLIKELY(place->pc != pc))
        place = place->next;
    return place;
}

struct place *place_learn(uint64_t pc, bool is_in_call);

// NULL if no file is loaded there.
static inline struct place *place_at(uint64_t pc, bool is_in_call)
{
    return place_find(is_in_call ? pc : ~pc) ?: place_learn(pc, is_in_call);
}

struct frame_state {
    uint64_t pc, sp, fp;
};

// From a plain place to its caller. All zeros if the registers make no sense.
static inline struct frame_state place_leave(const struct place *place, struct frame_state frame)
{
    uint64_t cfa = (place->uses_fp ? frame.fp : frame.sp) + place->rule.cfa_offset;
    if (UNLIKELY(cfa <= frame.sp))
        return (struct frame_state){0};
    const uint64_t *above = (const uint64_t *)cfa;
    uint8_t saved_fp = place->rule.slots[0];
    return (struct frame_state){above[-1], cfa, saved_fp ? above[-saved_fp] : frame.fp};
}

// Likewise from the place of a hook. Most builds have one kind of frame throughout, so the
// processor can go on before it has the rule.
static inline struct frame_state place_leave_hook(const struct place *place,
                                                  const uint64_t *hook_slot, uint64_t fp)
{
    const uint64_t *record = (const uint64_t *)fp;
    if (place->uses_fp && place->rule.cfa_offset == 2 * WORD_SIZE && place->rule.slots[0] == 2)
        return (struct frame_state){record[1], fp + 2 * WORD_SIZE, record[0]};
    return place_leave(place, (struct frame_state){0, (uint64_t)(hook_slot + 1), fp});
}

static inline bool place_is_plain_without_hook(const struct place *place)
{
    return place->is_plain && !place->function->has_hook && !place->is_in_fragment;
}

// Whether a path's `hook` is of the function that the place is in.
static inline bool place_is_in(const struct place *place, uint64_t hook)
{
    const struct place *of_hook = place_find(hook);
    return hook == place->function->address || (of_hook && of_hook->function == place->function);
}

// Of the function that is running there. With no distance, it is that of no path.
static inline uint64_t place_slot(const struct place *place, struct frame_state frame)
{
    return (place->uses_fp ? frame.fp : frame.sp) + place->distance;
}

// Sets it, if it can be known.
void place_learn_distance(struct place *place);

void places_retire(const struct module *module);

// Unwinds the stack as far as a path that is known to be running. So paths have the same frames as
// samples: those of libraries without hooks, of signal delivery and of a thread's start too.
#pragma once

#include "calls/paths.h"
#include "calls/places.h"
#include "unwind/unwind.h"

#define FRAMES_ON_STACK 32
// Of a frame that could not be unwound.
#define NO_SLOT 0

struct caller {
    struct place *place;
    uint64_t slot;
    const struct call_path *model; // the innermost that it had earlier, if that is known
};

struct climb {
    struct walk walk;
    struct caller *callers; // the innermost first
    size_t count;
    struct call_path *known; // the path of the last caller, or NULL
    bool is_whole;           // without one: the last caller is the outermost
    struct deep_callers *deep;
    struct caller shallow[FRAMES_ON_STACK];
};

// It starts where the hook will return to.
void climb_init(struct climb *climb, const uint64_t *hook_slot, uint64_t fp);
void climb_deinit(struct climb *climb);

// Leaves the frame by that rule, and returns its slot. `place` may be NULL if the rule has offsets.
uint64_t climb_step(struct climb *climb, const struct place *place, const struct rule *rule);
// Lists the present frame and its callers.
void climb_to_known_path(struct climb *climb);

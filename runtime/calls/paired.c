// The hooks of -finstrument-functions. They find their paths by slots, as those of hooks.S do,
// since longjmp() skips exit hooks. What the exit hook adds is the end of an inlined call, which
// shares its caller's slot, and the time for a trace.
#include "calls/counting.h"
#include "calls/paths.h"
#include "calls/places.h"
#include "calls/trace.h"

// NULL if anything is not known yet.
static inline struct call_path *find_path(const uint64_t *hook_slot, uint64_t fp,
                                          uint64_t call_site, uint64_t *slot)
{
    const struct place *own = place_find(*hook_slot);
    if (UNLIKELY(!own || own->distance == DISTANCE_UNKNOWN))
        return NULL;
    struct frame_state frame = place_leave_hook(own, hook_slot, fp);
    uint64_t callers_slot = *slot = frame.sp - WORD_SIZE;
    if (own->function->entry_hook == own) {
        const struct place *site = place_find(call_site);
        if (UNLIKELY(!site))
            return NULL;
        callers_slot = place_slot(site, frame);
    }
    struct call_path *caller = path_at_or_above(current_path, callers_slot);
    return LIKELY(caller->slot == callers_slot) ? path_find(caller, *hook_slot) : NULL;
}

void enter_function(uint64_t function, uint64_t call_site, const uint64_t *hook_slot, uint64_t fp)
{
    uint64_t slot;
    struct call_path *path = find_path(hook_slot, fp, call_site, &slot);
    if (UNLIKELY(!path)) {
        count_slowly(HOOK_PAIRED, hook_slot, fp, function);
        return;
    }
    path_enter(path, slot);
    if (is_tracing)
        trace_add(path, EVENT_IS_ENTRY);
}

void leave_function(uint64_t function, uint64_t call_site, const uint64_t *hook_slot)
{
    // A function may jump to the hook, which then has the same slot.
    uint64_t lowest = (uint64_t)hook_slot + (*hook_slot != call_site);
    struct call_path *innermost = path_at_or_above(current_path, lowest);
    for (struct call_path *path = innermost; path && path->slot == innermost->slot;
         path = path->caller) {
        if (LIKELY(path->function == function || path->hook == function)) {
            current_path = path->caller;
            if (is_tracing)
                trace_add(path, 0);
            return;
        }
    }
}

#include "calls/callbacks.h"

struct call_path *callback_caller(struct frame_state caller)
{
    struct call_path *innermost = current_path;
    while (innermost->slot != SLOT_WITHOUT_HOOK && innermost->slot < caller.sp)
        innermost = innermost->caller;
    const struct call_path *path = innermost;
    for (; path->slot == SLOT_WITHOUT_HOOK; path = path->caller) {
        const struct place *place = path->last_place;
        if (place->pc != caller.pc)
            return NULL;
        if (!place->is_plain)
            return place->rule.kind == RULE_OUTERMOST ? innermost : NULL;
        caller = place_leave(place, caller);
    }
    const struct place *site = place_find(caller.pc);
    return site && place_slot(site, caller) == path->slot ? innermost : NULL;
}

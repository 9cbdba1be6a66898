// The part of a profile that a view shows, and the metric that it shows it in.
//
//     OWNED(selected) *facts = selected_create(profile, selection, SCAN(FACT_SAMPLE), false);
//     for (const struct fact *fact; (fact = selected_next(facts));)
//         use(fact);
//     return selected_outcome(facts);
#pragma once

#include "profile/scan.h"

#define STACK_DROPPED UINT32_MAX

// With only `metric` set, it selects everything. analyse/filters.h narrows it.
struct selection {
    metric_id metric;
    uint64_t from, until; // on the recording's clock; `until` is exclusive, and 0 means no end
    bool idle_apart;      // analyse/weights.h keeps stacks under MARKER_IDLE out of its rows
    // It also ends each wait's stack where it entered the kernel: all of them end in the scheduler.
    bool waits_end_in_user_code;
    VECTOR(bool) tracks; // by track: whether it is selected; empty if all are
    // By stack: itself, what is left of it without the hidden frames, or STACK_DROPPED. Empty if
    // all stay as they are.
    VECTOR(stack_id) stacks;
    // What a reader's command line needs to open the same profile, each word after a space and
    // quoted for the shell. NULL for the default recording. The selection does not own it.
    const char *input;
};

void selection_deinit(struct selection *selection);

static inline bool selection_has_track(const struct selection *selection, track_id track)
{
    return !selection->tracks.count ||
           (track < selection->tracks.count && selection->tracks.items[track]);
}

static inline stack_id selection_stack(const struct selection *selection, stack_id stack)
{
    return stack < selection->stacks.count ? selection->stacks.items[stack] : stack;
}

static inline bool selection_limits_time(const struct selection *selection)
{
    return selection->from || selection->until;
}

static inline bool selection_is_narrowed(const struct selection *selection)
{
    return selection_limits_time(selection) || selection->tracks.count || selection->stacks.count;
}

// Cuts a fact down to the chosen time; false if nothing of it is left. A sample with a duration
// loses its weights in proportion: they are written to `room`, which holds FACT_MAX_WEIGHTS.
bool selection_clip(const struct selection *selection, const struct profile *profile,
                    struct fact *fact, struct weight *room);

// A scan of the selected facts: clipped to the time, and with their hidden frames taken out.
// Filters on stacks pass the facts that have none, other than samples. For the value of a
// snapshot metric, which may have been set before the chosen time, see analyse/weights.h.
struct selected;

struct selected *selected_create(struct profile *profile, const struct selection *selection,
                                 uint32_t kinds, bool in_time_order);
void selected_destroy(struct selected *selected);
DEFINE_DESTROYER(selected)

// Valid until the next call. NULL at the end, and at damage.
const struct fact *selected_next(struct selected *selected);
MUST_USE struct error *selected_outcome(const struct selected *selected);

#include "analyse/selection.h"

struct selected {
    const struct profile *profile;
    const struct selection *selection;
    struct scan *scan;
    struct fact fact;
    struct weight weights[FACT_MAX_WEIGHTS];
};

void selection_deinit(struct selection *selection)
{
    vector_deinit(&selection->tracks);
    vector_deinit(&selection->stacks);
}

// Rounded so that the parts of a fact in adjoining ranges add up to the whole.
static int64_t part_of_weight(int64_t value, const struct fact *fact, uint64_t start, uint64_t end)
{
    __int128 before = (__int128)value * (start - fact->time) / fact->duration;
    __int128 up_to_end = (__int128)value * (end - fact->time) / fact->duration;
    return (int64_t)(up_to_end - before);
}

bool selection_clip(const struct selection *selection, const struct profile *profile,
                    struct fact *fact, struct weight *room)
{
    uint64_t until = selection->until ? selection->until : UINT64_MAX;
    uint64_t whole_end = fact->time + MIN(fact->duration, UINT64_MAX - fact->time);
    if (fact->time >= selection->from && fact->time < until && whole_end <= until)
        return true;
    uint64_t start = MAX(fact->time, selection->from), end = MIN(whole_end, until);
    if (start >= end)
        return false;
    if (fact->kind == FACT_SAMPLE) {
        for (uint32_t i = 0; i < fact->weight_count; i++) {
            room[i] = fact->weights[i];
            if (profile->metrics.items[room[i].metric].kind == METRIC_SUM)
                room[i].value = part_of_weight(room[i].value, fact, start, end);
        }
        fact->weights = room;
    }
    if (fact->kind == FACT_SAMPLE || fact->kind == FACT_SPAN) {
        fact->time = start;
        fact->duration = end - start;
    }
    return true;
}

struct selected *selected_create(struct profile *profile, const struct selection *selection,
                                 uint32_t kinds, bool in_time_order)
{
    struct selected *selected = NEW(struct selected);
    selected->profile = profile;
    selected->selection = selection;
    selected->scan = scan_create(
        profile, (struct scan_options){kinds, selection->from, selection->until, in_time_order});
    return selected;
}

void selected_destroy(struct selected *selected)
{
    if (selected)
        scan_destroy(selected->scan);
    free(selected);
}

static bool is_on_selected_track(const struct selection *selection, const struct fact *fact)
{
    return selection_has_track(selection, fact->track) ||
           (fact->kind == FACT_LINK && selection_has_track(selection, fact->peer_track)) ||
           (fact->kind == FACT_LOSS && !fact->track);
}

// A link stays if either of its ends does.
static bool filter_stacks(const struct selection *selection, struct fact *fact)
{
    if (fact->kind != FACT_SAMPLE && !fact->stack && !fact->peer_stack)
        return true;
    stack_id own = selection_stack(selection, fact->stack);
    stack_id peer = fact->peer_stack ? selection_stack(selection, fact->peer_stack) : STACK_DROPPED;
    if (own != STACK_DROPPED)
        fact->stack = own;
    if (peer != STACK_DROPPED)
        fact->peer_stack = peer;
    return own != STACK_DROPPED || peer != STACK_DROPPED;
}

const struct fact *selected_next(struct selected *selected)
{
    const struct selection *selection = selected->selection;
    if (!selection_is_narrowed(selection))
        return scan_next(selected->scan);
    for (const struct fact *fact; (fact = scan_next(selected->scan));) {
        selected->fact = *fact;
        if (is_on_selected_track(selection, fact) && filter_stacks(selection, &selected->fact) &&
            selection_clip(selection, selected->profile, &selected->fact, selected->weights))
            return &selected->fact;
    }
    return NULL;
}

struct error *selected_outcome(const struct selected *selected)
{
    return scan_outcome(selected->scan);
}

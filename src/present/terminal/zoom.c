#include "present/terminal/zoom.h"

#include "analyse/names.h"

static void destroy_one(struct zoom *zoom)
{
    study_deinit(&zoom->study);
    selection_deinit(&zoom->selection);
    free(zoom->label);
    free(zoom);
}

void zoom_destroy(struct zoom *zoom)
{
    for (struct zoom *outer; zoom; zoom = outer) {
        outer = zoom->outer;
        destroy_one(zoom);
    }
}

static struct zoom *copy_selection(const struct study *study)
{
    const struct selection *from = study->selection;
    struct zoom *zoom = NEW(struct zoom);
    zoom->selection = (struct selection){study->metric, from->from, from->until, from->idle_apart};
    FOR_EACH (track, &from->tracks)
        vector_push(&zoom->selection.tracks, *track);
    FOR_EACH (stack, &from->stacks)
        vector_push(&zoom->selection.stacks, *stack);
    return zoom;
}

struct error *zoom_create(const struct study *study, struct zoom **zoom)
{
    *zoom = copy_selection(study);
    return study_init(&(*zoom)->study, study->profile, &(*zoom)->selection);
}

static void keep_track(struct selection *selection, const struct profile *profile, track_id track)
{
    selection->tracks.count = 0;
    vector_extend(&selection->tracks, profile->tracks.count);
    selection->tracks.items[track] = true;
}

static bool frame_includes(const struct profile *profile, frame_id frame, function_id function)
{
    site_id site = profile->frames.items[frame].site;
    while (site && profile->sites.items[site].function != function)
        site = profile->sites.items[site].caller;
    return site;
}

static void keep_stacks(struct selection *selection, const struct profile *profile,
                        struct tally_key key)
{
    size_t count = profile->stacks.count;
    AUTO_FREE bool *is_kept = NEW_ARRAY(bool, count);
    for (stack_id id = 0; id < count; id++) {
        struct stack stack = profile->stacks.items[id];
        is_kept[id] =
            key.function
                ? is_kept[stack.caller] || frame_includes(profile, stack.frame, key.function)
                : profile->functions.items[stack_function(profile, id)].module == key.module;
    }
    for (stack_id id = selection->stacks.count; id < count; id++)
        vector_push(&selection->stacks, id);
    FOR_EACH (shown, &selection->stacks)
        if (*shown != STACK_DROPPED && !is_kept[*shown])
            *shown = STACK_DROPPED;
}

struct error *zoom_in(struct zoom **zoom, struct tally_key key, const char *label)
{
    struct profile *profile = (*zoom)->study.profile;
    struct zoom *inner = copy_selection(&(*zoom)->study);
    if (key.thread)
        keep_track(&inner->selection, profile, key.thread);
    else
        keep_stacks(&inner->selection, profile, key);
    struct error *error = study_init(&inner->study, profile, &inner->selection);
    if (!error && !weights_have(&inner->study.weights, inner->study.metric))
        error = error_create("no sample stops in %s", label);
    if (error) {
        destroy_one(inner);
        return error;
    }
    inner->label = string_copy(label);
    inner->outer = *zoom;
    *zoom = inner;
    return NULL;
}

static struct error *use_metric(struct zoom *zoom, metric_id metric)
{
    struct profile *profile = zoom->study.profile;
    if (metric == zoom->selection.metric)
        return NULL;
    metric_id before = zoom->selection.metric;
    zoom->selection.metric = metric;
    struct study study = {0};
    struct error *error = study_init(&study, profile, &zoom->selection);
    study_deinit(error ? &study : &zoom->study);
    if (error)
        zoom->selection.metric = before;
    else
        zoom->study = study;
    return error;
}

bool zoom_out(struct zoom **zoom)
{
    struct zoom *inner = *zoom;
    if (!inner->outer)
        return false;
    *zoom = inner->outer;
    error_destroy(use_metric(*zoom, inner->study.metric));
    destroy_one(inner);
    return true;
}

struct error *zoom_next_metric(struct zoom *zoom)
{
    const struct study *study = &zoom->study;
    size_t count = study->profile->metrics.count;
    for (size_t step = 1; step < count; step++) {
        metric_id metric = (study->metric + step) % count;
        if (metric && study_total(study, metric))
            return use_metric(zoom, metric);
    }
    return error_create("there is no other metric here");
}

#include "analyse/study.h"

#include "analyse/names.h"

struct error *study_init(struct study *study, struct profile *profile,
                         const struct selection *selection)
{
    study->profile = profile;
    study->selection = selection;
    study->metric = selection->metric;
    TRY(weights_sum(&study->weights, profile, selection));
    TRY(arcs_sum(&study->arcs, profile, selection));
    study->total = study_total(study, study->metric);
    for (metric_id metric = 1; metric < profile->metrics.count; metric++)
        if (study_has_metric(study, metric))
            vector_push(&study->metrics, metric);
    return quality_assess(&study->quality, profile, selection, &study->weights);
}

void study_deinit(struct study *study)
{
    weights_deinit(&study->weights);
    arcs_deinit(&study->arcs);
    quality_deinit(&study->quality);
    vector_deinit(&study->metrics);
}

bool study_counts_calls(const struct study *study, metric_id metric)
{
    return study->arcs.columns.items[metric].values.count &&
           !study->weights.columns.items[metric].values.count;
}

int64_t study_total(const struct study *study, metric_id metric)
{
    return study_counts_calls(study, metric) ? study->arcs.columns.items[metric].total
                                             : weights_total(&study->weights, metric);
}

bool study_has_metric(const struct study *study, metric_id metric)
{
    return metric == study->metric || study->weights.columns.items[metric].values.count ||
           study->arcs.columns.items[metric].values.count;
}

metric_id study_find_metric(const struct study *study, const char *name)
{
    metric_id metric = profile_find_metric(study->profile, name);
    return study_has_metric(study, metric) ? metric : 0;
}

// A thread gets a new track, in a new process, at each exec. Some formats give it no number.
struct thread_identity {
    track_id place;
    uint32_t number;
};

size_t study_count_threads(const struct study *study)
{
    const struct profile *profile = study->profile;
    const struct track *tracks = profile->tracks.items;
    AUTO_FREE bool *has_samples = NEW_ARRAY(bool, profile->tracks.count);
    FOR_EACH (row, &study->weights.rows)
        has_samples[row->track] =
            has_samples[row->track] ||
            !function_is_marker(profile, stack_function(profile, row->stack), MARKER_UNSAMPLED);
    AUTO_TABLE(struct thread_identity) threads = {0};
    for (track_id id = 1; id < profile->tracks.count; id++) {
        const struct track *track = &tracks[id];
        if (has_samples[id] && track->kind == TRACK_THREAD)
            table_intern(&threads,
                         {track->number ? tracks[track->parent].parent : id, track->number});
    }
    return threads.count;
}

#include "cli/diff_sides.h"

#include <dirent.h>

#include "analyse/names.h"
#include "base/text.h"
#include "profile/merge.h"

static void close_profile(struct side *side)
{
    study_deinit(&side->study);
    reading_deinit(&side->reading);
    free(side->path);
}

void side_deinit(struct side *side)
{
    FOR_EACH (run, &side->runs) {
        close_profile(*run);
        free(*run);
    }
    vector_deinit(&side->runs);
    vector_deinit(&side->studies);
    close_profile(side);
}

// `sonde run` leaves a page beside its recording.
static int may_be_a_run(const struct dirent *entry)
{
    return entry->d_name[0] != '.' && entry->d_type != DT_DIR &&
           !text_ends_with(entry->d_name, ".html") && !text_ends_with(entry->d_name, ".svg");
}

// It finds none if the path is no folder.
static struct error *find_runs(struct side *side, const char *path)
{
    struct dirent **entries;
    int count = strcmp(path, "-") == 0 ? -1 : scandir(path, &entries, may_be_a_run, versionsort);
    if (count < 0)
        return NULL;
    for (int i = 0; i < count; i++) {
        struct side *run = NEW(struct side);
        run->path =
            string_format("%s%s%s", path, text_ends_with(path, "/") ? "" : "/", entries[i]->d_name);
        vector_push(&side->runs, run);
        free(entries[i]);
    }
    free(entries);
    return count ? NULL : error_create("the folder %s holds no profiles", path);
}

static struct error *open_output(struct side *before, struct side *after, const char *output,
                                 char *const *paths)
{
    AUTO_VECTOR(const char *) inputs = {0};
    struct side *sides[] = {before, after};
    for (size_t i = 0; i < ARRAY_LENGTH(sides); i++) {
        vector_push(&inputs, paths[i]);
        FOR_EACH (run, &sides[i]->runs)
            vector_push(&inputs, (*run)->path);
    }
    vector_push(&inputs, NULL);
    return reading_open_output(&after->reading, output, inputs.items);
}

static struct error *load(struct side *side, const struct reading_options *reading,
                          const char *path)
{
    if (!side->runs.count)
        return reading_load(&side->reading, reading, path);
    AUTO_VECTOR(struct merge_source) sources = {0};
    FOR_EACH (run, &side->runs) {
        TRY(reading_load(&(*run)->reading, reading, (*run)->path));
        vector_push(&sources, {(*run)->reading.profile, (*run)->path});
        if (strcmp(profile_get_text(sources.items->profile, PROPERTY_FORMAT),
                   profile_get_text((*run)->reading.profile, PROPERTY_FORMAT)) != 0)
            return error_create("%s and %s differ in format, so they are not runs of one kind",
                                sources.items->name, (*run)->path);
    }
    side->reading.name = path;
    side->reading.profile = profile_create();
    return profile_merge(side->reading.profile, sources.items, sources.count);
}

// The earlier profile's default if both have it, else the later one's, else any that both have.
static const char *common_metric(const struct profile *before, const struct profile *after)
{
    const char *first = metric_name(before, profile_default_metric(before));
    const char *second = metric_name(after, profile_default_metric(after));
    if (profile_find_metric(after, first))
        return first;
    if (profile_find_metric(before, second))
        return second;
    for (metric_id metric = 1; metric < before->metrics.count; metric++)
        if (profile_find_metric(after, metric_name(before, metric)))
            return metric_name(before, metric);
    return NULL;
}

static struct error *study_profile(struct side *side, const struct reading_options *reading)
{
    side->reading.selection.idle_apart = true;
    side->reading.selection.waits_end_in_user_code = true;
    TRY(reading_select(&side->reading, reading));
    TRY(error_wrap(study_init(&side->study, side->reading.profile, &side->reading.selection), "%s",
                   side->reading.name));
    // A sum of 0 is a fair result, as for leaks; a profile with no samples at all is not.
    return side->study.weights.rows.count ? NULL
                                          : reading_check(&side->reading, &side->study.weights);
}

static struct error *study_side(struct side *side, const struct reading_options *reading)
{
    FOR_EACH (run, &side->runs) {
        TRY(study_profile(*run, reading));
        vector_push(&side->studies, &(*run)->study);
    }
    return study_profile(side, reading);
}

struct error *sides_open(struct side *before, struct side *after, struct reading_options reading,
                         char *const *paths)
{
    TRY(find_runs(before, paths[0]));
    TRY(find_runs(after, paths[1]));
    TRY(open_output(before, after, reading.output, paths));
    TRY(load(before, &reading, paths[0]));
    TRY(load(after, &reading, paths[1]));
    const struct profile *earlier = before->reading.profile, *later = after->reading.profile;
    if (!reading.metric && !(reading.metric = common_metric(earlier, later)))
        return error_create("%s and %s have no metric in common", paths[0], paths[1]);
    if (reading.time && (before->runs.count > 1 || after->runs.count > 1))
        return error_create("--time cannot choose from a folder of runs, which have a time each");
    TRY(study_side(before, &reading));
    TRY(study_side(after, &reading));
    if (earlier->metrics.items[before->study.metric].unit !=
        later->metrics.items[after->study.metric].unit)
        return error_create("%s and %s have different units for '%s'", paths[0], paths[1],
                            reading.metric);
    return NULL;
}

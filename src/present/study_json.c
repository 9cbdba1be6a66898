#include "present/study_json.h"

#include "analyse/names.h"
#include "present/units.h"

void json_metric_value(struct json *json, const char *key, const struct profile *profile,
                       metric_id metric, int64_t value)
{
    if (profile->metrics.items[metric].decimals)
        json_real(json, key, metric_real(profile, metric, value));
    else
        json_integer(json, key, value);
}

void json_function(struct json *json, const struct profile *profile, function_id function)
{
    json_string(json, "name", function_name(profile, function));
    json_string(json, "module", module_name(profile, profile->functions.items[function].module));
}

// A recording with no samples at all still has totals, of 0.
static void write_totals(struct json *json, const struct study *study)
{
    const struct profile *profile = study->profile;
    json_begin_object(json, "totals");
    for (metric_id metric = 1; metric < study->weights.columns.count; metric++)
        if (!study->weights.rows.count || study_has_metric(study, metric))
            json_metric_value(json, metric_name(profile, metric), profile, metric,
                              study_total(study, metric));
    json_end_object(json);
}

static void write_idle(struct json *json, const struct study *study)
{
    const struct weight_column *columns = study->weights.columns.items;
    if (!columns[study->metric].idle)
        return;
    json_begin_object(json, "idle");
    FOR_EACH (metric, &study->metrics)
        json_metric_value(json, metric_name(study->profile, *metric), study->profile, *metric,
                          columns[*metric].idle);
    json_end_object(json);
}

static void write_notes(struct json *json, const struct profile *profile)
{
    if (profile->notes.count < 2)
        return;
    json_begin_array(json, "notes");
    for (size_t i = 1; i < profile->notes.count; i++) {
        json_begin_object(json, NULL);
        json_string(json, "text", profile_text(profile, profile->notes.items[i].text));
        json_string(json, "remedy", profile_text(profile, profile->notes.items[i].remedy));
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_losses(struct json *json, const struct study *study)
{
    const struct profile *profile = study->profile;
    if (!study->quality.losses.count)
        return;
    json_begin_array(json, "losses");
    FOR_EACH (loss, &study->quality.losses) {
        json_begin_object(json, NULL);
        json_string(json, "metric", metric_name(profile, loss->cause.metric));
        json_metric_value(json, "amount", profile, loss->cause.metric, loss->amount);
        json_string(json, "cause", profile_text(profile, loss->cause.name));
        json_string(json, "remedy", profile_text(profile, loss->cause.remedy));
        json_end_object(json);
    }
    json_end_array(json);
}

void json_study(struct json *json, const struct study *study)
{
    write_totals(json, study);
    write_idle(json, study);
    json_begin_object(json, "quality");
    json_real(json, "truncated", study->quality.truncated.share);
    json_real(json, "unnamed", study->quality.unnamed.share);
    json_real(json, "lost", study->quality.lost);
    if (study->quality.unsampled)
        json_real(json, "unsampled", study->quality.unsampled);
    json_end_object(json);
    write_losses(json, study);
    write_notes(json, study->profile);
}

void json_line(struct json *json, const struct profile *profile, site_id line)
{
    json_string(json, "file", profile_text(profile, profile->sites.items[line].file));
    json_integer(json, "line", profile->sites.items[line].line);
}

void json_thread(struct json *json, const struct profile *profile, track_id thread,
                 bool with_number)
{
    json_string(json, "thread", track_name(profile, thread));
    if (with_number)
        json_integer(json, "tid", profile->tracks.items[thread].number);
}

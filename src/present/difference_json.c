#include "analyse/names.h"
#include "present/difference.h"
#include "present/study_json.h"

static void write_change(struct json *json, const char *key, struct change change)
{
    json_begin_object(json, key);
    json_real(json, "before", change.before);
    json_real(json, "after", change.after);
    json_real(json, "change", change.after - change.before);
    json_real(json, "noise", change.noise);
    json_string(json, "verdict", verdict_name(change_verdict(change)));
    json_end_object(json);
}

static void write_side(struct json *json, const char *key, const struct study *study)
{
    json_begin_object(json, key);
    json_study(json, study);
    json_end_object(json);
}

void difference_add_json(struct json *json, const struct difference *difference, size_t most_rows)
{
    json_string(json, "metric", metric_name(difference->after->profile, difference->after->metric));
    json_bool(json, "changed", difference->real_count || difference->total.is_real);
    json_bool(json, "exact", difference->is_exact);
    json_real(json, "drift", difference->drift);
    json_real(json, "scale", difference->scale);
    json_real(json, "runs_before", (double)difference->runs_before);
    json_real(json, "runs_after", (double)difference->runs_after);
    write_side(json, "before", difference->before);
    write_side(json, "after", difference->after);
    write_change(json, "total", difference->total);
    json_begin_array(json, "functions");
    for (size_t i = 0; i < difference->functions.count && (!most_rows || i < most_rows); i++) {
        const struct function_change *function = &difference->functions.items[i];
        json_begin_object(json, NULL);
        json_string(json, "name", function->name);
        json_string(json, "module", function->module);
        json_string(json, "verdict", verdict_name(function->verdict));
        write_change(json, "self", function->self);
        write_change(json, "total", function->total);
        json_end_object(json);
    }
    json_end_array(json);
}

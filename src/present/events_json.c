// The JSON of things that happen in time: wake-ups, zones and errors.
#include "analyse/faults.h"
#include "analyse/names.h"
#include "analyse/wakeups.h"
#include "present/study_json.h"

static void write_wakeup_end(struct json *json, const char *key, const struct profile *profile,
                             struct wakeup_end end)
{
    json_begin_object(json, key);
    if (end.thread)
        json_thread(json, profile, end.thread, true);
    else
        json_string(json, "thread", wakeup_outsider(end));
    json_function(json, profile, end.function);
    json_end_object(json);
}

struct error *json_wakeups(struct json *json, const struct study *study)
{
    AUTO_FREE struct wakeups wakeups = {0};
    TRY(wakeups_sum(&wakeups, study->profile, study->selection));
    if (!wakeups.count)
        return NULL;
    json_begin_array(json, "wakeups");
    FOR_EACH (wakeup, &wakeups) {
        json_begin_object(json, NULL);
        write_wakeup_end(json, "waker", study->profile, wakeup->ends.waker);
        write_wakeup_end(json, "woken", study->profile, wakeup->ends.woken);
        json_integer(json, "count", wakeup->count);
        json_integer(json, "waiting", wakeup->waited);
        json_end_object(json);
    }
    json_end_array(json);
    return NULL;
}

static void write_stack(struct json *json, const char *key, const struct profile *profile,
                        stack_id stack)
{
    json_begin_array(json, key);
    for (; stack; stack = profile->stacks.items[stack].caller) {
        site_id site = profile->frames.items[profile->stacks.items[stack].frame].site;
        for (; site; site = profile->sites.items[site].caller) {
            json_begin_object(json, NULL);
            json_function(json, profile, profile->sites.items[site].function);
            json_line(json, profile, site);
            json_end_object(json);
        }
    }
    json_end_array(json);
}

static void write_attributes(struct json *json, const struct profile *profile, attribute_id list)
{
    json_begin_object(json, "details");
    for (; list; list = profile->attributes.items[list].next) {
        const struct attribute *attribute = &profile->attributes.items[list];
        const char *key = profile_text(profile, attribute->key);
        if (attribute->type == ATTRIBUTE_INTEGER)
            json_integer(json, key, attribute->integer);
        else if (attribute->type == ATTRIBUTE_REAL)
            json_real(json, key, attribute->real);
        else if (attribute->type == ATTRIBUTE_STACK)
            write_stack(json, key, profile, attribute->stack);
        else
            json_string(json, key, profile_text(profile, attribute->string));
    }
    json_end_object(json);
}

struct error *json_faults(struct json *json, const struct study *study)
{
    const struct profile *profile = study->profile;
    AUTO_FREE struct faults faults = {0};
    TRY(faults_sum(&faults, study->profile, study->selection));
    if (!faults.count)
        return NULL;
    json_begin_array(json, "errors");
    FOR_EACH (fault, &faults) {
        json_begin_object(json, NULL);
        json_string(json, "kind", profile_text(profile, fault->key.kind));
        json_integer(json, "count", (int64_t)fault->count);
        write_stack(json, "stack", profile, fault->key.stack);
        write_attributes(json, profile, fault->attributes);
        metric_id metric = fault->weight.metric;
        json_begin_object(json, "total");
        if (metric)
            json_metric_value(json, metric_name(profile, metric), profile, metric,
                              fault->weight.value);
        json_end_object(json);
        json_end_object(json);
    }
    json_end_array(json);
    return NULL;
}

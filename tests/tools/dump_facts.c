// Prints what sonde makes of a file, as JSON: `dump_facts FILE [PROGRAM]`.
#include "analyse/names.h"
#include "base/json.h"
#include "base/text.h"
#include "formats/format.h"
#include "profile/scan.h"

// Innermost first, and each as [function, module, file, line].
static void dump_stack(struct json *json, const char *key, const struct profile *profile,
                       stack_id stack)
{
    json_begin_array(json, key);
    for (; stack; stack = profile->stacks.items[stack].caller) {
        site_id at = profile->frames.items[profile->stacks.items[stack].frame].site;
        for (; at; at = profile->sites.items[at].caller) {
            const struct site *site = &profile->sites.items[at];
            json_begin_array(json, NULL);
            json_string(json, NULL, function_name(profile, site->function));
            json_string(json, NULL,
                        module_name(profile, profile->functions.items[site->function].module));
            json_string(json, NULL, profile_text(profile, site->file));
            json_integer(json, NULL, site->line);
            json_end_array(json);
        }
    }
    json_end_array(json);
}

static void dump_attributes(struct json *json, const struct profile *profile, attribute_id list)
{
    for (; list; list = profile->attributes.items[list].next) {
        const struct attribute *attribute = &profile->attributes.items[list];
        const char *key = profile_text(profile, attribute->key);
        if (attribute->type == ATTRIBUTE_STRING)
            json_string(json, key, profile_text(profile, attribute->string));
        else if (attribute->type == ATTRIBUTE_REAL)
            json_real(json, key, attribute->real);
        else
            json_integer(json, key, attribute->integer);
    }
}

static void dump_fact(struct json *json, const struct profile *profile, const struct fact *fact)
{
    static const char *const kinds[] = {"sample",  "span",      "link",  "arc",
                                        "counter", "histogram", "error", "loss"};
    json_begin_object(json, NULL);
    json_string(json, "kind", kinds[fact->kind]);
    json_string(json, "name", profile_text(profile, fact->name));
    json_integer(json, "time", (int64_t)fact->time);
    json_integer(json, "duration", (int64_t)fact->duration);
    json_integer(json, "track", fact->track);
    json_string(json, "thread", track_name(profile, fact->track));
    json_string(json, "peer", track_name(profile, fact->peer_track));
    dump_stack(json, "frames", profile, fact->stack);
    dump_stack(json, "peer_frames", profile, fact->peer_stack);
    json_begin_object(json, "attributes");
    dump_attributes(json, profile, fact->attributes);
    json_end_object(json);
    json_begin_object(json, "weights");
    for (metric_id id = 1; id < profile->metrics.count; id++) {
        const struct metric *metric = &profile->metrics.items[id];
        int64_t weight = fact_weight(profile, fact, id);
        bool is_shown = weight || (fact->kind == FACT_COUNTER && fact->weights[0].metric == id);
        if (is_shown && metric->decimals)
            json_real(json, profile_text(profile, metric->name),
                      (double)weight / __builtin_powi(10, (int)metric->decimals));
        else if (is_shown)
            json_integer(json, profile_text(profile, metric->name), weight);
    }
    json_end_object(json);
    json_end_object(json);
}

static struct error *dump(const char *path, const char *binary, struct output *output)
{
    OWNED(profile) *profile = NULL;
    TRY(format_load(path, (struct import_options){.binary = binary}, &profile));
    CLEANUP(json_deinit) struct json json;
    json_init(&json, output);
    json_begin_object(&json, NULL);
    json_begin_object(&json, "properties");
    FOR_EACH (property, &profile->properties)
        dump_attributes(&json, profile, *property);
    json_end_object(&json);
    json_begin_array(&json, "notes");
    for (size_t i = 1; i < profile->notes.count; i++)
        json_string(&json, NULL, profile_text(profile, profile->notes.items[i].text));
    json_end_array(&json);
    json_begin_array(&json, "facts");
    OWNED(scan) *scan = scan_create(profile, (struct scan_options){SCAN_ALL});
    for (const struct fact *fact; (fact = scan_next(scan));)
        dump_fact(&json, profile, fact);
    json_end_array(&json);
    json_end_object(&json);
    TRY(scan_outcome(scan));
    return output_finish(output);
}

int main(int count, char **arguments)
{
    if (count < 2)
        return 2;
    CLEANUP(output_deinit) struct output output;
    output_init(&output, STDOUT_FILENO);
    OWNED(error) *error = dump(arguments[1], arguments[2], &output);
    if (error)
        say("%s", error->message);
    return error != NULL;
}

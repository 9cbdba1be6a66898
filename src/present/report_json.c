#include "analyse/names.h"
#include "present/call_tables.h"
#include "present/findings.h"
#include "present/report.h"
#include "present/report_heap.h"
#include "present/report_misses.h"
#include "present/roofline.h"
#include "present/study_json.h"
#include "present/zones.h"

static void write_costs(struct json *json, const char *key, const struct study *study,
                        const struct tally *tally, uint32_t row, bool of_total)
{
    json_begin_object(json, key);
    FOR_EACH (metric, &study->metrics) {
        struct cost cost = tally_cost(tally, *metric, row);
        json_metric_value(json, metric_name(study->profile, *metric), study->profile, *metric,
                          of_total ? cost.total : cost.self);
    }
    json_end_object(json);
}

static void write_key(struct json *json, const struct profile *profile, struct tally_key key,
                      unsigned by)
{
    if (by & (BY_FUNCTION | BY_LINE))
        json_function(json, profile, key.function);
    else if (by & BY_MODULE)
        json_string(json, "module", module_name(profile, key.module));
    if (by & BY_LINE)
        json_line(json, profile, key.line);
    if (by & (BY_THREAD | BY_THREAD_NAME))
        json_thread(json, profile, key.thread, by & BY_THREAD);
    if (by & BY_PROCESS) {
        json_string(json, "process", track_name(profile, key.process));
        json_integer(json, "pid", profile->tracks.items[key.process].number);
    }
}

static void write_rows(struct json *json, const char *key, const struct study *study,
                       const struct report_options *options, const struct tally *tally,
                       bool with_self)
{
    AUTO_FREE struct ranking ranking = {0};
    tally_rank(tally, study, options->by_total || !with_self, &ranking);
    report_limit(&ranking, study, options);
    struct heap_metrics heap = heap_metrics_find(study->profile);
    struct miss_metrics misses = miss_metrics_find(study);
    json_begin_array(json, key);
    FOR_EACH (ranked, &ranking) {
        json_begin_object(json, NULL);
        write_key(json, study->profile, tally->keys.items[ranked->row], tally->by);
        if (with_self)
            write_costs(json, "self", study, tally, ranked->row, false);
        write_costs(json, "total", study, tally, ranked->row, true);
        struct miss_counts counts = miss_counts_of_row(&misses, tally, ranked->row, !with_self);
        json_misses(json, study->profile, &misses, &counts, false);
        if (with_self)
            json_heap_errors(json, "self_error", study, &heap, tally, ranked->row, false);
        json_heap_errors(json, "total_error", study, &heap, tally, ranked->row, true);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_neighbours(struct json *json, const struct study *study,
                             const struct report_options *options, const struct tally *functions)
{
    AUTO_FREE struct ranking chosen = {0};
    report_choose_functions(&chosen, functions, study, options);
    CLEANUP(call_tree_deinit) struct call_tree tree = {0};
    call_tree_build(&tree, study->profile, &study->weights, (struct call_tree_options){0});
    json_begin_array(json, "calls");
    FOR_EACH (ranked, &chosen) {
        function_id function = functions->keys.items[ranked->row].function;
        CLEANUP(tally_deinit) struct tally callers = {0};
        CLEANUP(tally_deinit) struct tally callees = {0};
        tally_callers(&callers, study, &tree, function);
        tally_callees(&callees, study, &tree, function);
        json_begin_object(json, NULL);
        json_function(json, study->profile, function);
        write_rows(json, "callers", study, options, &callers, false);
        write_rows(json, "callees", study, options, &callees, false);
        json_end_object(json);
    }
    json_end_array(json);
}

static struct error *write_tree(struct json *json, const struct study *study,
                                const struct report_options *options)
{
    const struct profile *profile = study->profile;
    CLEANUP(call_tree_deinit) struct call_tree tree = {0};
    TRY(report_build_tree(&tree, study, options));
    int64_t least = report_least_weight(study, options);
    json_begin_array(json, "tree");
    size_t depth = 0;
    bool is_shown = true;
    for (node_id id = 0; (id = call_tree_next(&tree, id, is_shown, &depth));) {
        const struct call_node *node = &tree.nodes.items[id];
        is_shown = node->total && llabs(node->total) >= least;
        if (!is_shown)
            continue;
        json_begin_object(json, NULL);
        json_integer(json, "depth", (int64_t)depth - 1);
        if (node->place.track)
            json_thread(json, profile, node->place.track, options->by & BY_THREAD);
        else
            json_function(json, profile, node->place.function);
        if (node->place.line)
            json_line(json, profile, node->place.line);
        json_metric_value(json, "self", profile, study->metric, node->self);
        json_metric_value(json, "total", profile, study->metric, node->total);
        json_end_object(json);
    }
    json_end_array(json);
    return NULL;
}

static struct error *write_view(struct json *json, const struct study *study,
                                const struct report_options *options)
{
    CLEANUP(tally_deinit) struct tally functions = {0};
    tally_build(&functions, study, BY_FUNCTION);
    write_rows(json, "functions", study, options, &functions, true);
    if (options->view == VIEW_TABLE && (options->by & ~BY_MODULE) != BY_FUNCTION) {
        CLEANUP(tally_deinit) struct tally groups = {0};
        tally_build(&groups, study, options->by);
        write_rows(json, "groups", study, options, &groups, true);
    } else if (options->view == VIEW_TOP_DOWN || options->view == VIEW_BOTTOM_UP) {
        return write_tree(json, study, options);
    } else if (options->view == VIEW_NEIGHBOURS) {
        write_neighbours(json, study, options, &functions);
    } else if (options->view == VIEW_CALLS && options->graph) {
        call_tables_add_json(json, study);
    }
    return NULL;
}

struct error *report_add_json(struct json *json, const struct study *study,
                              const struct report_options *options)
{
    json_string(json, "metric", metric_name(study->profile, study->metric));
    json_study(json, study);
    CLEANUP(findings_deinit) struct findings findings = {0};
    TRY(findings_draw(&findings, study));
    findings_write_json(json, study->profile, &findings);
    if (options) {
        TRY(write_view(json, study, options));
        TRY(json_faults(json, study));
    }
    json_miss_totals(json, study);
    roofline_write_json(json, study);
    TRY(json_wakeups(json, study));
    TRY(frames_write_json(json, study, options));
    return zones_write_json(json, study);
}

struct error *report_write_json(struct output *output, const struct study *study,
                                const struct report_options *options)
{
    CLEANUP(json_deinit) struct json json;
    json_init(&json, output);
    json_begin_object(&json, NULL);
    TRY(report_add_json(&json, study, options));
    json_end_object(&json);
    json_end_line(&json);
    return NULL;
}

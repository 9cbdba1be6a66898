#include "present/report.h"

#include <math.h>

#include "present/call_tables.h"
#include "present/findings.h"
#include "present/heading.h"
#include "present/report_heap.h"
#include "present/roofline.h"
#include "present/terminal.h"
#include "present/units.h"
#include "present/zones.h"

#define WAKEUPS_UNDER_TABLE 5
#define ENTRIES_UNDER_TABLE 10

int64_t report_least_weight(const struct study *study, const struct report_options *options)
{
    // The margin keeps a row of exactly that share, whatever the rounding.
    double least = ceil(options->least_share * fabs((double)study->total) * (1 - 1e-12));
    return least < 0x1p63 ? (int64_t)least : INT64_MAX;
}

void report_limit(struct ranking *ranking, const struct study *study,
                  const struct report_options *options)
{
    if (options->most_rows)
        ranking->count = MIN(ranking->count, options->most_rows);
    int64_t least = report_least_weight(study, options);
    while (ranking->count && vector_last(ranking)->first < least)
        ranking->count--;
}

struct error *report_build_tree(struct call_tree *tree, const struct study *study,
                                const struct report_options *options)
{
    enum call_roots roots = options->by & BY_THREAD        ? ROOTS_BY_THREAD
                            : options->by & BY_THREAD_NAME ? ROOTS_BY_THREAD_NAME
                                                           : ROOTS_MERGED;
    CLEANUP(call_tree_deinit) struct call_tree top_down = {0};
    struct call_tree *built = options->view == VIEW_TOP_DOWN ? tree : &top_down;
    call_tree_build(built, study->profile, &study->weights,
                    (struct call_tree_options){roots, options->by & BY_LINE});
    call_tree_weigh(built, &study->weights, study->metric);
    if (built != tree && !call_tree_invert(tree, built, report_least_weight(study, options)))
        return error_create("the bottom-up tree has more than %d calls; raise --percent-limit",
                            CALL_TREE_MAX_INVERTED);
    call_tree_sort(tree);
    return NULL;
}

void report_choose_functions(struct ranking *ranking, const struct tally *functions,
                             const struct study *study, const struct report_options *options)
{
    AUTO_FREE bool *wanted = NEW_ARRAY(bool, study->profile->functions.count);
    FOR_EACH (function, &options->functions)
        wanted[*function] = true;
    AUTO_FREE struct ranking all = {0};
    tally_rank(functions, study, true, &all);
    FOR_EACH (ranked, &all)
        if (wanted[functions->keys.items[ranked->row].function])
            vector_push(ranking, *ranked);
}

void report_write_no_samples(struct output *output, const struct profile *profile)
{
    bool is_of_heap = strcmp(profile_get_text(profile, PROPERTY_DEFAULT_METRIC), "peak-bytes") == 0;
    terminal_paragraph(
        output, STYLE_PLAIN, "",
        is_of_heap ? "No allocation was recorded."
                   : "There are no samples. Record a longer run, or raise the rate with -F.");
}

static double share_without_lines(const struct study *study)
{
    const struct profile *profile = study->profile;
    int64_t sum = 0;
    for (size_t row = 0; row < study->weights.rows.count; row++) {
        frame_id frame = profile->stacks.items[study->weights.rows.items[row].stack].frame;
        if (!profile->sites.items[profile->frames.items[frame].site].line)
            sum += weights_get(&study->weights, study->metric, row);
    }
    return share_of(sum, study->total);
}

static void write_call_tables(struct output *output, const struct study *study,
                              const struct report_options *options)
{
    CLEANUP(call_graph_deinit) struct call_graph graph = {0};
    call_graph_build(&graph, study);
    if (options->flat)
        call_tables_write_flat(output, study, &graph, options);
    struct report_options of_graph = *options;
    if (options->view == VIEW_TABLE && output->width)
        of_graph.most_rows = MIN(of_graph.most_rows, ENTRIES_UNDER_TABLE);
    if (options->graph)
        call_tables_write_graph(output, study, &graph, &of_graph);
}

static void write_table_and_hints(struct output *output, const struct study *study,
                                  const struct report_options *options)
{
    report_write_table(output, study, options);
    if (options->by & BY_LINE && share_without_lines(study) > 0.5)
        terminal_paragraph(output, STYLE_FAINT, "  ",
                           "Most of this code has no lines: build it with -g, or see --symbols");
    if (time_parts_of(study).count && study->metric == study_find_metric(study, "cpu"))
        terminal_paragraph(output, STYLE_FAINT, "  ",
                           "Shares are of computing; --metric time counts waits too");
}

static struct error *write_overview(struct output *output, const struct study *study,
                                    const struct report_options *options)
{
    CLEANUP(findings_deinit) struct findings findings = {0};
    TRY(findings_draw(&findings, study));
    findings_write_text(output, study->profile, &findings, SIZE_MAX);
    bool has_costs = options->flat || study->total || weights_have(&study->weights, study->metric);
    if (options->flat)
        write_call_tables(output, study, options);
    else if (has_costs)
        write_table_and_hints(output, study, options);
    roofline_write_text(output, study, options->most_rows);
    TRY(report_write_heap_sizes(output, study));
    size_t wakeups, zones = 0, frames, faults;
    TRY(report_write_wakeups(output, study, WAKEUPS_UNDER_TABLE, &wakeups));
    if (wakeups > WAKEUPS_UNDER_TABLE)
        terminal_line(output, STYLE_FAINT, "  --wakeups shows all %zu", wakeups);
    // A trace's spans would list the same functions once more.
    if (study_find_metric(study, "traced"))
        terminal_line(output, STYLE_FAINT,
                      "  --zones shows each one's median, p99 and longest call");
    else
        TRY(zones_write_text(output, study, options->most_rows, &zones));
    TRY(frames_write_text(output, study, SLOW_FRAMES_IN_BRIEF, &frames));
    TRY(report_write_faults(output, study, options->most_rows, &faults));
    if (!has_costs && !zones && !frames && !faults)
        report_write_no_samples(output, study->profile);
    return NULL;
}

static struct error *write_zones(struct output *output, const struct study *study,
                                 const struct report_options *options)
{
    size_t zones, frames;
    TRY(zones_write_text(output, study, options->most_rows, &zones));
    TRY(frames_write_text(output, study, SLOW_FRAMES_IN_FULL, &frames));
    if (zones || frames)
        return NULL;
    return error_create(
        "there are no zones or frames; mark them with sonde/zones.h or with Tracy's "
        "macros, build with $(pkg-config --cflags --libs sonde-tracy), and record the program "
        "as a command or with -p");
}

struct error *report_write_text(struct output *output, const struct study *study,
                                const struct report_options *options, const char *name)
{
    heading_write(output, study, name);
    size_t count;
    switch (options->view) {
    case VIEW_TABLE:
        return write_overview(output, study, options);
    case VIEW_TOP_DOWN:
    case VIEW_BOTTOM_UP:
        return report_write_tree(output, study, options);
    case VIEW_NEIGHBOURS:
        report_write_neighbours(output, study, options);
        break;
    case VIEW_ZONES:
        return write_zones(output, study, options);
    case VIEW_CALLS:
        write_call_tables(output, study, options);
        break;
    case VIEW_WAKEUPS:
        TRY(report_write_wakeups(output, study, options->most_rows, &count));
        if (!count)
            return error_create("there are no wake-ups; `sonde record --blocked` records them");
    }
    return NULL;
}

// The views of `sonde report`, as text and as JSON.
#pragma once

#include "analyse/pattern.h"
#include "analyse/tally.h"
#include "base/json.h"

enum report_view {
    VIEW_TABLE,
    VIEW_TOP_DOWN,
    VIEW_BOTTOM_UP,
    VIEW_NEIGHBOURS, // callers and callees
    VIEW_WAKEUPS,
    VIEW_ZONES, // and frames
    VIEW_CALLS, // gprof's tables
};

struct report_options {
    enum report_view view;
    unsigned by;              // of enum tally_by; for a tree, only the threads count
    struct matches functions; // for VIEW_NEIGHBOURS
    bool by_total, without_totals, with_samples, full_names;
    bool is_brief;      // without the rows that have no cost of their own, and the columns that say
                        // little
    bool flat, graph;   // gprof's tables, which VIEW_TABLE shows in place of its own
    double least_share; // smaller rows are left out
    size_t most_rows;   // 0 for all
};

// `name` is the input's.
MUST_USE struct error *report_write_text(struct output *output, const struct study *study,
                                         const struct report_options *options, const char *name);
MUST_USE struct error *report_write_json(struct output *output, const struct study *study,
                                         const struct report_options *options);
// Adds the same members to an open object. With no options, it leaves out the functions and the
// errors.
MUST_USE struct error *report_add_json(struct json *json, const struct study *study,
                                       const struct report_options *options);

// The parts that those, and the summary, are made of.

// Cuts a ranking down to the rows that the options allow.
void report_limit(struct ranking *ranking, const struct study *study,
                  const struct report_options *options);
// The least weight of a row that is to be shown.
int64_t report_least_weight(const struct study *study, const struct report_options *options);
// Fills a zeroed tree for VIEW_TOP_DOWN or VIEW_BOTTOM_UP.
MUST_USE struct error *report_build_tree(struct call_tree *tree, const struct study *study,
                                         const struct report_options *options);
// The ranked rows of `functions` that are among the options' functions, and are to be shown.
void report_choose_functions(struct ranking *ranking, const struct tally *functions,
                             const struct study *study, const struct report_options *options);

void report_write_function_title(struct output *output, const struct study *study,
                                 function_id function, struct cost cost);
void report_write_no_samples(struct output *output, const struct profile *profile);
void report_write_table(struct output *output, const struct study *study,
                        const struct report_options *options);
void report_write_neighbours(struct output *output, const struct study *study,
                             const struct report_options *options);
MUST_USE struct error *report_write_tree(struct output *output, const struct study *study,
                                         const struct report_options *options);
// These three write nothing if there are none, and say in `*count` how many there are.
MUST_USE struct error *report_write_wakeups(struct output *output, const struct study *study,
                                            size_t most_rows, size_t *count);
MUST_USE struct error *report_write_faults(struct output *output, const struct study *study,
                                           size_t most_rows, size_t *count);

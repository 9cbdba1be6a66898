// The views that list rows of a tally: the table, and callers and callees.
#include "analyse/names.h"
#include "base/text.h"
#include "present/heading.h"
#include "present/report.h"
#include "present/report_heap.h"
#include "present/report_misses.h"
#include "present/sheet.h"
#include "present/units.h"

#define MAX_FUNCTIONS_SHOWN 10
#define LEAST_PART_IN_BRIEF 0.02

struct listing {
    struct sheet sheet;
    struct output *output;
    const struct study *study;
    const struct report_options *options;
    const struct tally *tally;
    int64_t whole; // what the shares are of
    bool shows_self, shows_total;
    struct time_parts parts;
    struct heap_columns heap;
    struct miss_columns misses;
    metric_id samples, calls; // 0 unless they have a column
};

static void listing_deinit(struct listing *listing)
{
    sheet_deinit(&listing->sheet);
}

static void drop_small_parts(struct listing *listing, const struct ranking *rows)
{
    size_t kept = 0;
    FOR_EACH (part, &listing->parts) {
        int64_t most = 0;
        FOR_EACH (ranked, rows)
            most = MAX(most, tally_cost(listing->tally, part->metric, ranked->row).total);
        if (share_of(most, listing->whole) >= LEAST_PART_IN_BRIEF)
            listing->parts.items[kept++] = *part;
    }
    listing->parts.count = kept;
}

static void add_cost_columns(struct listing *listing, const struct ranking *rows)
{
    const struct study *study = listing->study;
    struct sheet *sheet = &listing->sheet;
    listing->parts = time_parts_of(study);
    if (listing->options->is_brief)
        drop_small_parts(listing, rows);
    listing->samples = listing->options->with_samples ? study_find_metric(study, "samples") : 0;
    listing->calls = study_find_metric(study, "calls");
    if (listing->calls == study->metric)
        listing->calls = 0;
    if (listing->shows_self)
        sheet_column(sheet, "Self", COLUMN_NUMBER);
    if (listing->shows_total)
        sheet_column(sheet, "Total", COLUMN_NUMBER);
    sheet_column(sheet, "", COLUMN_BAR);
    FOR_EACH (part, &listing->parts)
        sheet_column(sheet, part->title, COLUMN_NUMBER);
    if (!listing->parts.count)
        sheet_column(sheet, metric_name(study->profile, study->metric), COLUMN_NUMBER);
    listing->heap = heap_columns_add(sheet, study, listing->options->is_brief);
    listing->misses = miss_columns_choose(study, listing->output);
    for (size_t i = 0; i < listing->misses.count; i++)
        sheet_column(sheet, miss_column_title(&listing->misses, i), COLUMN_NUMBER);
    if (listing->samples == study->metric && !listing->parts.count)
        listing->samples = 0;
    if (listing->samples)
        sheet_column(sheet, "samples", COLUMN_NUMBER);
    if (listing->calls)
        sheet_column(sheet, "calls", COLUMN_NUMBER);
}

static void add_amount(struct listing *listing, metric_id metric, uint32_t row, bool of_total)
{
    struct cost cost = tally_cost(listing->tally, metric, row);
    sheet_value(&listing->sheet, STYLE_PLAIN, listing->study->profile, metric,
                of_total ? cost.total : cost.self);
}

static void add_misses(struct listing *listing, uint32_t row, bool of_total)
{
    const struct miss_columns *columns = &listing->misses;
    struct miss_counts counts =
        miss_counts_of_row(&columns->metrics, listing->tally, row, of_total);
    for (size_t i = 0; i < columns->count; i++) {
        miss_column_add_cell(&listing->sheet.cell, columns, i, &counts);
        sheet_end_cell(&listing->sheet, STYLE_PLAIN);
    }
}

static void add_costs(struct listing *listing, uint32_t row)
{
    struct cost cost = tally_cost(listing->tally, listing->study->metric, row);
    double self = share_of(cost.self, listing->whole), total = share_of(cost.total, listing->whole);
    if (listing->shows_self)
        sheet_share(&listing->sheet, self);
    if (listing->shows_total)
        sheet_share(&listing->sheet, total);
    sheet_bar(&listing->sheet, listing->shows_self ? self : total,
              listing->shows_total ? total : 0);
    bool of_total = !listing->shows_self || (listing->shows_total && listing->options->by_total);
    FOR_EACH (part, &listing->parts)
        add_amount(listing, part->metric, row, listing->shows_total);
    if (!listing->parts.count)
        add_amount(listing, listing->study->metric, row, of_total);
    heap_columns_fill(&listing->heap, &listing->sheet, listing->study->profile, listing->tally, row,
                      of_total);
    add_misses(listing, row, of_total);
    if (listing->samples)
        add_amount(listing, listing->samples, row, of_total);
    if (listing->calls)
        add_amount(listing, listing->calls, row,
                   study_counts_calls(listing->study, listing->calls));
}

static void add_key_columns(struct listing *listing)
{
    unsigned by = listing->tally->by;
    if (by & BY_PROCESS)
        sheet_column(&listing->sheet, "Process", COLUMN_TEXT);
    if (by & (BY_THREAD | BY_THREAD_NAME))
        sheet_column(&listing->sheet, "Thread", COLUMN_TEXT);
    if (by & BY_LINE)
        sheet_column(&listing->sheet, "Line", COLUMN_TEXT);
    if (by & (BY_MODULE | BY_FUNCTION))
        sheet_column(&listing->sheet, "Module",
                     listing->options->is_brief ? COLUMN_ASIDE : COLUMN_TEXT);
    if (by & (BY_LINE | BY_FUNCTION))
        sheet_column(&listing->sheet, "Function", COLUMN_TEXT);
}

static void add_line(struct listing *listing, site_id line)
{
    const struct profile *profile = listing->study->profile;
    const struct site *site = &profile->sites.items[line];
    const char *path = site->file ? profile_text(profile, site->file) : "?";
    buffer_add_string(&listing->sheet.cell,
                      listing->options->full_names ? path : path_base_name(path));
    if (site->line)
        buffer_format(&listing->sheet.cell, ":%u", site->line);
    sheet_end_cell(&listing->sheet, site->file ? STYLE_PLAIN : STYLE_FAINT);
}

static void add_key(struct listing *listing, struct tally_key key)
{
    const struct profile *profile = listing->study->profile;
    struct sheet *sheet = &listing->sheet;
    unsigned by = listing->tally->by;
    if (by & BY_PROCESS)
        sheet_track(sheet, profile, key.process, true);
    if (by & (BY_THREAD | BY_THREAD_NAME))
        sheet_track(sheet, profile, key.thread, by & BY_THREAD);
    if (by & BY_LINE)
        add_line(listing, key.line);
    if (by & BY_FUNCTION)
        sheet_text(sheet, STYLE_FAINT, module_name(profile, key.module));
    else if (by & BY_MODULE)
        sheet_text(sheet, STYLE_PLAIN, key.module ? module_name(profile, key.module) : "[unknown]");
    if (by & (BY_LINE | BY_FUNCTION))
        sheet_function(sheet, profile, key.function, listing->options->full_names);
}

static void write_remainder(struct listing *listing, const struct ranking *ranking, size_t count)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    units_count(&text, (int64_t)(count - ranking->count));
    buffer_add_string(&text, " more");
    if (listing->shows_self) {
        int64_t rest = 0;
        for (size_t i = ranking->count; i < count; i++)
            rest += tally_cost(listing->tally, listing->study->metric, ranking->items[i].row).self;
        buffer_add_string(&text, ", with ");
        units_share(&text, share_of(rest, listing->whole));
    }
    terminal_line(listing->output, STYLE_FAINT, "  and %s", buffer_string(&text));
}

static void write_listing(struct listing *listing)
{
    const struct report_options *options = listing->options;
    AUTO_FREE struct ranking ranking = {0};
    tally_rank(listing->tally, listing->study, options->by_total || !listing->shows_self, &ranking);
    while (ranking.count && !vector_last(&ranking)->first &&
           !(listing->shows_total && !options->is_brief && vector_last(&ranking)->second))
        ranking.count--;
    size_t count = ranking.count;
    report_limit(&ranking, listing->study, options);
    add_cost_columns(listing, &ranking);
    add_key_columns(listing);
    FOR_EACH (ranked, &ranking) {
        add_costs(listing, ranked->row);
        add_key(listing, listing->tally->keys.items[ranked->row]);
    }
    if (ranking.count)
        sheet_write(&listing->sheet, listing->output);
    if (count > ranking.count)
        write_remainder(listing, &ranking, count);
    else if (!count)
        terminal_line(listing->output, STYLE_FAINT, "  none");
}

void report_write_table(struct output *output, const struct study *study,
                        const struct report_options *options)
{
    CLEANUP(tally_deinit) struct tally tally = {0};
    tally_build(&tally, study, options->by);
    CLEANUP(listing_deinit)
    struct listing listing = {
        .output = output,
        .study = study,
        .options = options,
        .tally = &tally,
        .whole = study->total,
        .shows_self = true,
        .shows_total = !options->without_totals && options->by & BY_ANY_CODE,
    };
    buffer_add_byte(&output->text, '\n');
    write_listing(&listing);
}

static void write_calls(struct output *output, const struct study *study,
                        const struct report_options *options, const char *title,
                        const struct tally *tally)
{
    CLEANUP(listing_deinit)
    struct listing listing = {.output = output,
                              .study = study,
                              .options = options,
                              .tally = tally,
                              .whole = study->total,
                              .shows_total = true};
    buffer_add_byte(&output->text, '\n');
    terminal_line(output, STYLE_PLAIN, "%s", title);
    write_listing(&listing);
}

static void add_cost_in_words(struct buffer *text, const struct study *study, int64_t value)
{
    units_share(text, share_of(value, study->total));
    buffer_add_string(text, " (");
    units_value(text, study->profile, study->metric, value);
    buffer_add_byte(text, ')');
}

void report_write_function_title(struct output *output, const struct study *study,
                                 function_id function, struct cost cost)
{
    module_id module = study->profile->functions.items[function].module;
    CLEANUP(buffer_deinit) struct buffer text = {0};
    add_cost_in_words(&text, study, cost.total);
    buffer_add_string(&text, " in total, ");
    add_cost_in_words(&text, study, cost.self);
    buffer_add_string(&text, " in itself");
    buffer_add_byte(&output->text, '\n');
    terminal_line(output, STYLE_STRONG, "%s%s%s", function_name(study->profile, function),
                  module ? " in " : "", module_name(study->profile, module));
    terminal_line(output, STYLE_PLAIN, "%s", buffer_string(&text));
}

void report_write_neighbours(struct output *output, const struct study *study,
                             const struct report_options *options)
{
    CLEANUP(tally_deinit) struct tally functions = {0};
    tally_build(&functions, study, BY_FUNCTION);
    AUTO_FREE struct ranking chosen = {0};
    report_choose_functions(&chosen, &functions, study, options);
    CLEANUP(call_tree_deinit) struct call_tree tree = {0};
    call_tree_build(&tree, study->profile, &study->weights, (struct call_tree_options){0});
    for (size_t i = 0; i < MIN(chosen.count, MAX_FUNCTIONS_SHOWN); i++) {
        uint32_t row = chosen.items[i].row;
        struct tally_key key = functions.keys.items[row];
        report_write_function_title(output, study, key.function,
                                    tally_cost(&functions, study->metric, row));
        CLEANUP(tally_deinit) struct tally callers = {0};
        CLEANUP(tally_deinit) struct tally callees = {0};
        tally_callers(&callers, study, &tree, key.function);
        tally_callees(&callees, study, &tree, key.function);
        write_calls(output, study, options, "Called by", &callers);
        write_calls(output, study, options, "Calls", &callees);
    }
    if (!chosen.count || chosen.count > MAX_FUNCTIONS_SHOWN)
        buffer_add_byte(&output->text, '\n');
    if (!chosen.count)
        terminal_line(output, STYLE_PLAIN, "That function is in none of the selected stacks.");
    else if (chosen.count > MAX_FUNCTIONS_SHOWN)
        terminal_line(output, STYLE_FAINT, "%zu more functions match; name one exactly",
                      chosen.count - MAX_FUNCTIONS_SHOWN);
}

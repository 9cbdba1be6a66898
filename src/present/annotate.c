#include "present/annotate.h"

#include <inttypes.h>
#include <stdio.h>

#include "analyse/names.h"
#include "present/heading.h"
#include "present/report_misses.h"
#include "present/study_json.h"
#include "present/units.h"

#define MAX_FUNCTIONS_SHOWN 10
#define SHARE_WIDTH 7

struct annotated {
    struct annotation annotation;
    struct listing listing;
    struct miss_counts *misses; // by row
};

struct chosen {
    VECTOR_FIELDS(struct annotated);
    size_t left_out;
};

static void chosen_deinit(struct chosen *chosen)
{
    FOR_EACH (one, chosen) {
        free(one->misses);
        listing_deinit(&one->listing);
        annotation_deinit(&one->annotation);
    }
    vector_deinit(chosen);
}

static struct error *check_something_to_show(const struct chosen *chosen,
                                             const struct profile *profile)
{
    if (!chosen->count)
        return error_create("that function is in none of the selected stacks");
    FOR_EACH (one, chosen)
        if (one->listing.rows.count)
            return NULL;
    return error_create("cannot annotate %s: %s",
                        function_name(profile, chosen->items->annotation.function),
                        *chosen->items->listing.remarks.items);
}

// An instruction, or a line of a file.
struct place {
    uint64_t file, number;
};

static struct place place_of(const struct annotation *annotation, const struct listing_row *row)
{
    return row->instruction
               ? (struct place){0, row->instruction->address}
               : (struct place){annotation->files.items[row->line->file].path, row->line->number};
}

// Each metric has an annotation of its own, whose rows need not be the same.
static void find_misses(struct annotated *one, const struct study *study,
                        const struct annotate_request *request)
{
    struct miss_metrics metrics = miss_metrics_find(study);
    one->misses = NEW_ARRAY(struct miss_counts, one->listing.rows.count);
    AUTO_TABLE(struct placed_row {
        struct place place;
        size_t row;
    }) rows = {0};
    for (size_t i = 0; i < one->listing.rows.count; i++)
        if (*one->listing.rows.items[i].place)
            table_intern_by(&rows, place,
                            {place_of(&one->annotation, &one->listing.rows.items[i]), i});
    for (size_t kind = 0; kind < MISS_METRIC_COUNT; kind++) {
        struct study of_kind = *study;
        of_kind.metric = metrics.ids[kind];
        if (!of_kind.metric)
            continue;
        CLEANUP(annotation_deinit) struct annotation annotation = {0};
        CLEANUP(listing_deinit) struct listing listing = {0};
        annotate(request->annotator, &of_kind, one->annotation.function, &annotation);
        listing_init(&listing, study->profile, &annotation, request->view);
        FOR_EACH (row, &listing.rows) {
            uint32_t found =
                *row->place ? table_find_by(&rows, place, {place_of(&annotation, row)}) : NOT_FOUND;
            if (found != NOT_FOUND)
                one->misses[rows.items[found].row].of[kind] = row->cost.self;
        }
    }
}

static struct error *choose(struct chosen *chosen, const struct study *study,
                            const struct annotate_request *request)
{
    CLEANUP(tally_deinit) struct tally functions = {0};
    tally_build(&functions, study, BY_FUNCTION);
    AUTO_FREE struct ranking ranking = {0};
    report_choose_functions(&ranking, &functions, study, request->report);
    vector_extend(chosen, MIN(ranking.count, MAX_FUNCTIONS_SHOWN));
    chosen->left_out = ranking.count - chosen->count;
    for (size_t i = 0; i < chosen->count; i++) {
        struct annotated *one = &chosen->items[i];
        annotate(request->annotator, study, functions.keys.items[ranking.items[i].row].function,
                 &one->annotation);
        listing_init(&one->listing, study->profile, &one->annotation, request->view);
        find_misses(one, study, request);
    }
    return check_something_to_show(chosen, study->profile);
}

static void write_share(struct output *output, const struct annotation *annotation, int64_t part)
{
    CLEANUP(buffer_deinit) struct buffer share = {0};
    listing_add_share(&share, annotation, part);
    terminal_write(output, listing_heat(share_of(part, annotation->cost.total)), "%*s", SHARE_WIDTH,
                   buffer_string(&share));
}

static int miss_width(const struct miss_columns *columns, size_t column)
{
    int cell = columns->items[column] >= MISS_KINDS ? 5 : columns->with_counts ? 12 : 6;
    return 2 + MAX(cell, (int)strlen(miss_column_title(columns, column)));
}

static void write_row(struct output *output, const struct annotated *one,
                      const struct miss_columns *columns, const struct listing_row *row)
{
    write_share(output, &one->annotation, row->cost.self);
    write_share(output, &one->annotation, row->cost.total);
    for (size_t i = 0; i < columns->count; i++) {
        CLEANUP(buffer_deinit) struct buffer cell = {0};
        miss_column_add_cell(&cell, columns, i, &one->misses[row - one->listing.rows.items]);
        terminal_write(output, STYLE_PLAIN, "%*s", miss_width(columns, i), buffer_string(&cell));
    }
    terminal_write(output, STYLE_FAINT, "  %*s", (int)one->listing.place_width, row->place);
    if (*row->text)
        terminal_write(output, row->style, "  %s", row->text);
    buffer_add_byte(&output->text, '\n');
    output_drain(output);
}

static void write_function(struct output *output, const struct study *study,
                           const struct annotated *one)
{
    const struct annotation *annotation = &one->annotation;
    report_write_function_title(output, study, annotation->function, annotation->cost);
    FOR_EACH (remark, &one->listing.remarks)
        terminal_paragraph(output, STYLE_DOUBTFUL, "Note: ", *remark);
    struct miss_columns columns = miss_columns_choose(study, output);
    CLEANUP(buffer_deinit) struct buffer titles = {0};
    for (size_t i = 0; i < columns.count; i++)
        buffer_format(&titles, "%*s", miss_width(&columns, i), miss_column_title(&columns, i));
    if (one->listing.rows.count)
        terminal_line(output, STYLE_FAINT, "%*s%*s%s", SHARE_WIDTH, "Self", SHARE_WIDTH, "Total",
                      titles.count ? buffer_string(&titles) : "  of this function's total");
    FOR_EACH (row, &one->listing.rows)
        write_row(output, one, &columns, row);
}

struct error *annotate_write_text(struct output *output, const struct study *study,
                                  const struct annotate_request *request, const char *name)
{
    CLEANUP(chosen_deinit) struct chosen chosen = {0};
    TRY(choose(&chosen, study, request));
    heading_write(output, study, name);
    FOR_EACH (one, &chosen)
        write_function(output, study, one);
    if (chosen.left_out) {
        buffer_add_byte(&output->text, '\n');
        terminal_line(output, STYLE_FAINT, "%zu more functions match; name one exactly",
                      chosen.left_out);
    }
    return NULL;
}

static void json_cost(struct json *json, const struct study *study, struct cost cost)
{
    json_metric_value(json, "self", study->profile, study->metric, cost.self);
    json_metric_value(json, "total", study->profile, study->metric, cost.total);
}

static void json_address(struct json *json, const char *key, uint64_t address)
{
    char text[sizeof "0x" + 16];
    snprintf(text, sizeof text, "0x%" PRIx64, address);
    json_string(json, key, text);
}

static void json_instruction(struct json *json, const struct annotated_instruction *instruction)
{
    json_address(json, "address", instruction->address);
    json_string(json, "text", instruction->text);
    if (instruction->target)
        json_address(json, "target", instruction->target);
    if (instruction->target_name)
        json_string(json, "target_name", instruction->target_name);
    if (instruction->inlined)
        json_string(json, "inlined", instruction->inlined);
}

static void json_row(struct json *json, const struct study *study, const struct annotated *one,
                     const struct listing_row *row)
{
    const struct annotation *annotation = &one->annotation;
    json_begin_object(json, NULL);
    if (row->line) {
        json_string(json, "file",
                    profile_text(study->profile, annotation->files.items[row->line->file].path));
        json_integer(json, "line", row->line->number);
    }
    if (row->instruction)
        json_instruction(json, row->instruction);
    else if (row->line->text)
        json_string(json, "text", row->line->text);
    json_cost(json, study, row->cost);
    struct miss_metrics metrics = miss_metrics_find(study);
    json_misses(json, study->profile, &metrics, &one->misses[row - one->listing.rows.items], true);
    json_end_object(json);
}

static void json_annotated(struct json *json, const struct study *study,
                           const struct annotated *one, enum listing_view view)
{
    json_begin_object(json, NULL);
    json_function(json, study->profile, one->annotation.function);
    json_cost(json, study, one->annotation.cost);
    json_begin_array(json, "remarks");
    FOR_EACH (remark, &one->listing.remarks)
        json_string(json, NULL, *remark);
    json_end_array(json);
    json_begin_array(json, view == LISTING_SOURCE ? "lines" : "instructions");
    FOR_EACH (row, &one->listing.rows)
        if (*row->place)
            json_row(json, study, one, row);
    json_end_array(json);
    json_end_object(json);
}

struct error *annotate_write_json(struct output *output, const struct study *study,
                                  const struct annotate_request *request)
{
    CLEANUP(chosen_deinit) struct chosen chosen = {0};
    TRY(choose(&chosen, study, request));
    CLEANUP(json_deinit) struct json json;
    json_init(&json, output);
    json_begin_object(&json, NULL);
    json_string(&json, "metric", metric_name(study->profile, study->metric));
    json_study(&json, study);
    json_begin_array(&json, "annotations");
    FOR_EACH (one, &chosen)
        json_annotated(&json, study, one, request->view);
    json_end_array(&json);
    json_end_object(&json);
    json_end_line(&json);
    return NULL;
}

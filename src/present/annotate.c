#include "present/annotate.h"

#include <inttypes.h>
#include <stdio.h>

#include "analyse/names.h"
#include "present/heading.h"
#include "present/study_json.h"
#include "present/units.h"

#define MAX_FUNCTIONS_SHOWN 10
#define SHARE_WIDTH 7

struct annotated {
    struct annotation annotation;
    struct listing listing;
};

struct chosen {
    VECTOR_FIELDS(struct annotated);
    size_t left_out;
};

static void chosen_deinit(struct chosen *chosen)
{
    FOR_EACH (one, chosen) {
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

static void write_row(struct output *output, const struct annotated *one,
                      const struct listing_row *row)
{
    write_share(output, &one->annotation, row->cost.self);
    write_share(output, &one->annotation, row->cost.total);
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
    if (one->listing.rows.count)
        terminal_line(output, STYLE_FAINT, "%*s%*s  of this function's total", SHARE_WIDTH, "Self",
                      SHARE_WIDTH, "Total");
    FOR_EACH (row, &one->listing.rows)
        write_row(output, one, row);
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

static void json_row(struct json *json, const struct study *study,
                     const struct annotation *annotation, const struct listing_row *row)
{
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
            json_row(json, study, &one->annotation, row);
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

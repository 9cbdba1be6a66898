// The forms for scripts.
#include "base/text.h"
#include "present/gpu/gpu.h"

void gpu_write_csv_header(struct output *output, const struct gpu_query *query)
{
    FOR_EACH (field, &query->fields) {
        buffer_add_string(&output->text, (*field)->name);
        if ((*field)->unit)
            buffer_format(&output->text, " [%s]", (*field)->unit);
        buffer_add_string(&output->text, field == vector_last(&query->fields) ? "\n" : ", ");
    }
}

// Readers of this form split at commas and know no quotes, and spreadsheets run formulas.
static void add_csv_text(struct buffer *into, const char *text)
{
    for (const char *at = text; *at;) {
        size_t length = at == text && strchr("=+-@\"", *at) ? 0 : strcspn(at, ",");
        text_escape(into, at, length, TEXT_PLAIN);
        at += length;
        if (*at)
            buffer_format(into, "\\x%02x", *at++);
    }
}

void gpu_write_csv(struct output *output, const struct gpu_query *query,
                   const struct gpu_report *report)
{
    CLEANUP(buffer_deinit) struct buffer value = {0};
    FOR_EACH (subject, query->is_of_processes ? &report->processes : &report->gpus) {
        if (subject->process && !subject->process->computes)
            continue;
        FOR_EACH (field, &query->fields) {
            value.count = 0;
            if (!gpu_field_write(&value, *field, subject))
                buffer_add_string(&value, "[N/A]");
            else if ((*field)->unit && !query->omits_units)
                buffer_format(&value, " %s", (*field)->unit);
            add_csv_text(&output->text, buffer_string(&value));
            buffer_add_string(&output->text, field == vector_last(&query->fields) ? "\n" : ", ");
        }
    }
}

static void write_json_fields(struct json *json, const struct gpu_field *fields,
                              const struct gpu_subject *subject)
{
    CLEANUP(buffer_deinit) struct buffer value = {0};
    for (const struct gpu_field *field = fields; field->name; field++) {
        double number = gpu_field_number(field, subject);
        value.count = 0;
        if (!isnan(number))
            json_real(json, field->name, number);
        else if (gpu_field_write(&value, field, subject))
            json_string(json, field->name, buffer_string(&value));
        else
            json_null(json, field->name);
    }
}

void gpu_write_json(struct json *json, const struct gpu_report *report)
{
    json_begin_object(json, NULL);
    json_begin_array(json, "gpus");
    FOR_EACH (subject, &report->gpus) {
        json_begin_object(json, NULL);
        write_json_fields(json, gpu_fields, subject);
        if (subject->gpu->fault)
            json_string(json, "fault", subject->gpu->fault);
        json_end_object(json);
    }
    json_end_array(json);
    json_begin_array(json, "processes");
    FOR_EACH (subject, &report->processes) {
        json_begin_object(json, NULL);
        json_integer(json, "index", subject->gpu->index);
        json_string(json, "type", gpu_process_type(subject->process));
        write_json_fields(json, gpu_process_fields, subject);
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
    json_end_line(json);
}

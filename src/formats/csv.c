// A row for each function, with its own and its total cost in every metric.
#include "analyse/names.h"
#include "analyse/tally.h"
#include "formats/exporting.h"
#include "formats/format.h"

static bool starts_formula(const char *text)
{
    text += strspn(text, " \"");
    return *text && strchr("=+-@", *text);
}

// An apostrophe makes a spreadsheet take a cell as text. Some begin a new cell at a semicolon.
static void add_cell(struct buffer *row, const char *text)
{
    CLEANUP(buffer_deinit) struct buffer plain = {0};
    export_add_text(&plain, text);
    const char *start = buffer_string(&plain);
    buffer_add_byte(row, '"');
    for (const char *at = start; *at; at++) {
        if ((at == start || at[-1] == ';') && starts_formula(at))
            buffer_add_byte(row, '\'');
        if (*at == '"')
            buffer_add_byte(row, '"');
        buffer_add_byte(row, *at);
    }
    buffer_add_byte(row, '"');
}

static const char *unit_of(const struct profile *profile, const struct metric *metric)
{
    static const char *const symbols[UNIT_OTHER] = {"", "ns", "B", "%"};
    return metric->unit == UNIT_OTHER ? profile_text(profile, metric->unit_name)
                                      : symbols[metric->unit];
}

static void write_header(const struct study *study, struct buffer *text)
{
    const struct profile *profile = study->profile;
    buffer_add_string(text, "function,module,file");
    FOR_EACH (id, &study->metrics) {
        const struct metric *metric = &profile->metrics.items[*id];
        const char *unit = unit_of(profile, metric);
        for (int is_total = 0; is_total <= 1; is_total++) {
            AUTO_FREE char *title = string_format("%s %s%s%s%s", is_total ? "total" : "self",
                                                  profile_text(profile, metric->name),
                                                  *unit ? " (" : "", unit, *unit ? ")" : "");
            buffer_add_byte(text, ',');
            add_cell(text, title);
        }
    }
    buffer_add_string(text, "\r\n");
}

static void write_row(const struct study *study, const struct tally *tally, uint32_t row,
                      const string_id *files, struct buffer *text)
{
    const struct profile *profile = study->profile;
    const struct tally_key *key = &tally->keys.items[row];
    add_cell(text, function_name(profile, key->function));
    buffer_add_byte(text, ',');
    add_cell(text, module_name(profile, key->module));
    buffer_add_byte(text, ',');
    add_cell(text, profile_text(profile, files[key->function]));
    FOR_EACH (metric, &study->metrics) {
        struct cost cost = tally_cost(tally, *metric, row);
        buffer_add_byte(text, ',');
        export_add_fixed(text, cost.self, profile->metrics.items[*metric].decimals);
        buffer_add_byte(text, ',');
        export_add_fixed(text, cost.total, profile->metrics.items[*metric].decimals);
    }
    buffer_add_string(text, "\r\n");
}

static struct error *export(struct profile *profile, const struct selection *selection,
                            struct output *output)
{
    CLEANUP(study_deinit) struct study study = {0};
    TRY(study_init(&study, profile, selection));
    if (!weights_have(&study.weights, study.metric) && !study_counts_calls(&study, study.metric))
        return export_no_weight(profile, study.metric);
    CLEANUP(tally_deinit) struct tally tally = {0};
    tally_build(&tally, &study, BY_FUNCTION);
    AUTO_FREE struct ranking ranking = {0};
    tally_rank(&tally, &study, false, &ranking);
    AUTO_FREE string_id *files = export_function_files(profile);
    write_header(&study, &output->text);
    FOR_EACH (ranked, &ranking) {
        write_row(&study, &tally, ranked->row, files, &output->text);
        output_drain(output);
    }
    return NULL;
}

const struct format csv_format = {
    .name = "csv",
    .summary = "a table of functions",
    .export = export,
};

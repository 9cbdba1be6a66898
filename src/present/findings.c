#include "present/findings.h"

#include <math.h>

#include "analyse/names.h"
#include "present/study_json.h"
#include "present/terminal.h"
#include "present/units.h"

#define WIDEST_NAME 48

static void add_function(struct buffer *into, const struct profile *profile, function_id function)
{
    CLEANUP(buffer_deinit) struct buffer name = {0};
    CLEANUP(buffer_deinit) struct buffer bare = {0};
    function_short_name(&name, profile, function);
    name_drop_templates(&bare, buffer_string(&name), name.count);
    struct buffer *shown = name.count <= WIDEST_NAME ? &name : &bare;
    terminal_fit(into, buffer_string(shown), shown->count, WIDEST_NAME);
}

static void add_exhibit(struct buffer *into, const struct profile *profile,
                        const struct finding *finding, const struct exhibit *exhibit)
{
    switch (exhibit->kind) {
    case EXHIBIT_TIME:
        units_time(into, exhibit->value);
        break;
    case EXHIBIT_BYTES:
        units_bytes(into, exhibit->value);
        break;
    case EXHIBIT_SHARE:
        units_share(into, exhibit->value);
        break;
    case EXHIBIT_COUNT:
        units_count(into, (int64_t)MIN(exhibit->value + 0.5, 0x1p62));
        break;
    case EXHIBIT_TEXT:
        buffer_add_string(into, exhibit->text);
        break;
    case EXHIBIT_FUNCTION:
        add_function(into, profile, finding->function);
    }
}

// Not escaped.
static const char *word_evidence(struct buffer *into, const struct profile *profile,
                                 struct finding *finding)
{
    const char *words = buffer_string(&finding->evidence);
    FOR_EACH (exhibit, &finding->exhibits) {
        const char *mark = strstr(words, EXHIBIT_MARK);
        buffer_add(into, words, mark - words);
        add_exhibit(into, profile, finding, exhibit);
        words = mark + strlen(EXHIBIT_MARK);
    }
    buffer_add_string(into, words);
    return buffer_string(into);
}

static void write_finding(struct output *output, const struct profile *profile,
                          struct finding *finding)
{
    CLEANUP(buffer_deinit) struct buffer evidence = {0};
    AUTO_FREE char *label = string_format("%s: ", finding->id);
    terminal_paragraph(output, STYLE_STRONG, label, word_evidence(&evidence, profile, finding));
    // A command is never wrapped or shortened, so that it can be copied.
    terminal_write(output, STYLE_FAINT, "  next: ");
    terminal_write(output, STYLE_GOOD, "%s", buffer_string(&finding->next));
    buffer_add_byte(&output->text, '\n');
}

static void name_the_rest(struct output *output, const struct findings *findings, size_t first)
{
    CLEANUP(buffer_deinit) struct buffer ids = {0};
    for (size_t i = first; i < findings->count; i++)
        buffer_format(&ids, "%s%s", ids.count ? ", " : "", findings->items[i].id);
    terminal_line(output, STYLE_FAINT, "also %s: see sonde report", buffer_string(&ids));
}

void findings_write_text(struct output *output, const struct profile *profile,
                         const struct findings *findings, size_t most_lines)
{
    size_t start = output->text.count;
    if (findings->count)
        buffer_add_byte(&output->text, '\n');
    for (size_t i = 0; i < findings->count; i++) {
        size_t before = output->text.count;
        write_finding(output, profile, &findings->items[i]);
        bool needs_another_line = i + 1 < findings->count;
        if (i && terminal_count_lines(output, start) + needs_another_line > most_lines) {
            output->text.count = before;
            name_the_rest(output, findings, i);
            return;
        }
    }
}

static void write_figures(struct json *json, const struct finding *finding)
{
    json_begin_object(json, "figures");
    FOR_EACH (exhibit, &finding->exhibits) {
        if (exhibit->kind == EXHIBIT_TEXT)
            json_string(json, exhibit->name, exhibit->text);
        else if (exhibit->kind != EXHIBIT_FUNCTION)
            json_real(json, exhibit->name,
                      exhibit->kind == EXHIBIT_SHARE ? exhibit->value : round(exhibit->value));
    }
    json_end_object(json);
}

void findings_write_json(struct json *json, const struct profile *profile,
                         const struct findings *findings)
{
    json_begin_array(json, "findings");
    FOR_EACH (finding, findings) {
        CLEANUP(buffer_deinit) struct buffer evidence = {0};
        json_begin_object(json, NULL);
        json_string(json, "id", finding->id);
        json_string(json, "evidence", word_evidence(&evidence, profile, finding));
        write_figures(json, finding);
        if (finding->function) {
            json_begin_object(json, "function");
            json_function(json, profile, finding->function);
            json_end_object(json);
        }
        json_string(json, "next", buffer_string(&finding->next));
        json_end_object(json);
    }
    json_end_array(json);
}

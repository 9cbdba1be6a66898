#include "present/doctor.h"

#include "base/json.h"
#include "present/terminal.h"

#define TITLE_WIDTH 18

static const struct {
    const char *name, *verdict;
} ways[] = {
    [SAMPLING_IMPOSSIBLE] = {"none", "sonde cannot record here; it can still read recordings."},
    [SAMPLING_BY_PTRACE] = {"ptrace", "sonde records here through ptrace."},
    [SAMPLING_BY_TIMERS] = {"timers", "sonde records here with CPU timers."},
    [SAMPLING_BY_PERF_EVENTS] = {"perf", "sonde records here with perf events."},
};

// One cause often takes away many abilities.
static const struct ability *first_with_cause(const struct checkup *checkup,
                                              const struct ability *ability)
{
    const struct ability *first = checkup->items;
    while (strcmp(first->detail, ability->detail) != 0)
        first++;
    return first;
}

static void write_lack(struct output *output, const struct checkup *checkup,
                       const struct ability *ability)
{
    terminal_write(output, STYLE_BAD, "no   ");
    terminal_line(output, STYLE_STRONG, "%s", ability->title);
    const struct ability *first = first_with_cause(checkup, ability);
    AUTO_FREE char *same = string_format("the same as under \"%s\"", first->title);
    terminal_paragraph(output, STYLE_FAINT,
                       "     cause:  ", first == ability ? ability->detail : same);
    terminal_paragraph(output, STYLE_FAINT, "     cost:   ", ability->cost);
    if (ability->remedy && first == ability)
        terminal_paragraph(output, STYLE_FAINT, "     remedy: ", ability->remedy);
}

void doctor_write_text(struct output *output, const struct checkup *checkup)
{
    FOR_EACH (ability, checkup) {
        if (!ability->works)
            continue;
        terminal_write(output, STYLE_GOOD, "yes  ");
        terminal_write(output, STYLE_STRONG, "%-*s ", TITLE_WIDTH, ability->title);
        terminal_write(output, STYLE_PLAIN, "%s", ability->detail);
        buffer_add_byte(&output->text, '\n');
    }
    FOR_EACH (ability, checkup)
        if (!ability->works)
            write_lack(output, checkup, ability);
    buffer_add_byte(&output->text, '\n');
    terminal_line(output, checkup->way ? STYLE_STRONG : STYLE_BAD, "%s",
                  ways[checkup->way].verdict);
}

void doctor_write_json(struct output *output, const struct checkup *checkup)
{
    CLEANUP(json_deinit) struct json json;
    json_init(&json, output);
    json_begin_object(&json, NULL);
    json_string(&json, "method", ways[checkup->way].name);
    json_begin_array(&json, "checks");
    FOR_EACH (ability, checkup) {
        json_begin_object(&json, NULL);
        json_string(&json, "id", ability->id);
        json_bool(&json, "works", ability->works);
        json_string(&json, ability->works ? "seen" : "cause", ability->detail);
        if (!ability->works)
            json_string(&json, "cost", ability->cost);
        if (ability->remedy)
            json_string(&json, "remedy", ability->remedy);
        json_end_object(&json);
    }
    json_end_array(&json);
    json_end_object(&json);
    json_end_line(&json);
}

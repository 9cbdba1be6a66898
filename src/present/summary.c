#include "present/summary.h"

#include "present/findings.h"
#include "present/heading.h"
#include "present/report.h"
#include "present/terminal.h"

#define SCREEN_WIDTH 80
#define SCREEN_HEIGHT 24
// The table's blank line, titles and last line; then what `run` says of its files, and the prompt.
#define OTHER_LINES 7
#define LEAST_SHARE 0.005
#define FEWEST_ROWS 3
#define USUAL_ROWS 6 // further findings give way to these

static size_t lines_left(const struct output *output, size_t start, size_t kept_free)
{
    size_t used = terminal_count_lines(output, start) + OTHER_LINES + kept_free;
    return SCREEN_HEIGHT - MIN(used, SCREEN_HEIGHT);
}

static void write_screen(struct output *output, const struct study *study,
                         const struct findings *findings)
{
    size_t start = output->text.count;
    heading_write(output, study, NULL);
    findings_write_text(output, study->profile, findings, lines_left(output, start, USUAL_ROWS));
    size_t rows = lines_left(output, start, 0);
    struct report_options table = {.by = BY_FUNCTION,
                                   .is_brief = true,
                                   .least_share = LEAST_SHARE,
                                   .most_rows = MAX(rows, FEWEST_ROWS)};
    if (study->total)
        report_write_table(output, study, &table);
    else
        report_write_no_samples(output, study->profile);
}

struct error *summary_write(struct output *output, struct profile *profile, const char *input)
{
    struct selection selection = {.metric = profile_default_metric(profile),
                                  .idle_apart = true,
                                  .waits_end_in_user_code = true,
                                  .input = input};
    CLEANUP(study_deinit) struct study study = {0};
    TRY(study_init(&study, profile, &selection));
    CLEANUP(findings_deinit) struct findings findings = {0};
    TRY(findings_draw(&findings, &study));
    unsigned width = output->width;
    output->width = width ? width : SCREEN_WIDTH;
    write_screen(output, &study, &findings);
    output->width = width;
    return NULL;
}

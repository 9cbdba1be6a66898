#include "present/summary.h"

#include "present/heading.h"
#include "present/report.h"

#define SCREEN_WIDTH 80
#define SCREEN_HEIGHT 24
// The table's blank line, titles and last line; then what `run` says of its files, and the prompt.
#define OTHER_LINES 7
#define FEWEST_ROWS 5

static size_t count_lines(const struct buffer *text, size_t start)
{
    size_t count = 0;
    for (size_t i = start; i < text->count; i++)
        count += text->items[i] == '\n';
    return count;
}

struct error *summary_write(struct output *output, struct profile *profile)
{
    struct selection selection = {.metric = profile_default_metric(profile),
                                  .idle_apart = true,
                                  .waits_end_in_user_code = true};
    CLEANUP(study_deinit) struct study study = {0};
    TRY(study_init(&study, profile, &selection));
    unsigned width = output->width;
    output->width = width ? width : SCREEN_WIDTH;
    size_t start = output->text.count;
    heading_write(output, &study, NULL);
    size_t used = count_lines(&output->text, start) + OTHER_LINES;
    size_t rows = used + FEWEST_ROWS < SCREEN_HEIGHT ? SCREEN_HEIGHT - used : FEWEST_ROWS;
    if (study.total)
        report_write_table(output, &study,
                           &(struct report_options){.by = BY_FUNCTION, .most_rows = rows});
    else
        report_write_no_samples(output);
    output->width = width;
    return NULL;
}

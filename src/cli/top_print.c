// `sonde top` for scripts.
#include "cli/top.h"
#include "present/heading.h"
#include "present/report.h"
#include "present/top/batch.h"

#define FUNCTIONS_IN_TEXT 40

static void sleep_until(uint64_t time)
{
    struct timespec end = clock_timespec(time);
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &end, NULL))
        continue;
}

struct error *top_print_processes(struct top *top)
{
    const struct top_settings *settings = top->settings;
    const struct overview *overview = &top->monitor.overview;
    CLEANUP(output_deinit) struct output output;
    output_init(&output, STDOUT_FILENO);
    AUTO_FREE struct task_rows rows = {0};
    top_refresh(top);
    for (uint64_t due = clock_now() + MIN(settings->delay, TOP_WARM_UP);
         !top_is_done(top) && !output.failure; top->shown++) {
        sleep_until(due);
        top_refresh(top);
        task_rows_build(&rows, overview, &settings->order, false);
        if (settings->is_json)
            top_write_json(&output, overview, &rows);
        else
            top_write_text(&output, overview, &top->meters, &rows, settings->order.sorted);
        output_flush(&output);
        if (settings->scope.pids && !overview->tasks->count)
            break;
        // After a stop, it goes on from now and does not catch up.
        due = MAX(due + settings->delay, clock_now() + settings->delay / 2);
    }
    return output_finish(&output);
}

static struct error *print_functions(struct output *output, struct live_profile *live,
                                     struct time_range range, bool as_json)
{
    CLEANUP(top_study_deinit) struct top_study study = {0};
    TRY(top_study_init(&study, live, range.start, range.end));
    struct report_options options = {.by = BY_FUNCTION};
    if (as_json)
        return report_write_json(output, &study.study, &options);
    options.most_rows = FUNCTIONS_IN_TEXT;
    heading_write(output, &study.study, NULL);
    report_write_table(output, &study.study, &options);
    buffer_add_byte(&output->text, '\n');
    return NULL;
}

struct error *top_print_functions(struct top *top, struct live_profile *live)
{
    const struct top_settings *settings = top->settings;
    if (settings->delay > LIVE_PROFILE_MEMORY / 2)
        return error_create("with --functions, -d is at most %d seconds; for longer, use `sonde "
                            "record`",
                            (int)(LIVE_PROFILE_MEMORY / 2 / SECOND));
    CLEANUP(output_deinit) struct output output;
    output_init(&output, STDOUT_FILENO);
    struct time_range range = {.end = clock_now()};
    for (bool has_ended = false; !has_ended && !top_is_done(top) && !output.failure; top->shown++) {
        range = (struct time_range){range.end, range.end + settings->delay};
        sleep_until(range.end + LIVE_PROFILE_LAG);
        has_ended = live_profile_has_ended(live);
        live_profile_await_names(live);
        // A slow reader must not hold up the sampler, which needs the profile's lock.
        CLEANUP(output_deinit)
        struct output page = {.fd = -1, .colour = output.colour, .width = output.width};
        TRY(print_functions(&page, live, range, settings->is_json));
        buffer_add(&output.text, page.text.items, page.text.count);
        output_flush(&output);
    }
    return output_finish(&output);
}

// The screen of `sonde top --functions`: samples, refreshes the hot functions, and saves.
#include "base/text.h"
#include "cli/top.h"

#define WINDOW (10 * SECOND)
// Functions are named a little after they are first seen.
#define NAMING_LAG (250 * MILLISECOND)
#define FIRST_LOOK (NAMING_LAG + 250 * MILLISECOND)

struct watching {
    struct top *top;
    struct live_profile *live;
    struct function_view view;
    uint64_t since, due;
    bool has_ended, is_spent;
};

static void watching_deinit(struct watching *watching)
{
    function_view_deinit(&watching->view);
}

static void start_over(struct watching *watching)
{
    watching->since = clock_now();
    watching->due = watching->since + FIRST_LOOK;
}

static struct error *update_functions(struct watching *watching)
{
    uint64_t until = clock_now() - NAMING_LAG;
    CLEANUP(top_study_deinit) struct top_study study = {0};
    TRY(top_study_init(&study, watching->live, MAX(watching->since, until - MIN(until, WINDOW)),
                       until));
    if (!watching->view.is_paused)
        function_view_update(&watching->view, &study.study);
    return NULL;
}

// The last functions of a process that has ended stay on the screen.
static struct error *refresh(struct watching *watching)
{
    watching->due = clock_now() + watching->top->settings->delay;
    if (!watching->view.is_paused)
        top_refresh(watching->top);
    if (watching->has_ended)
        return NULL;
    watching->has_ended = live_profile_has_ended(watching->live);
    if (watching->has_ended)
        footer_say(&watching->view.footer, STYLE_DOUBTFUL,
                   "It has ended; w saves a recording, and Esc goes back");
    return update_functions(watching);
}

static void save(struct watching *watching)
{
    const char *path = watching->top->settings->output;
    struct footer *footer = &watching->view.footer;
    // A profile that has ended gives up its samples to the first file.
    if (watching->is_spent) {
        footer_say(footer, STYLE_DOUBTFUL, "It has ended, and its samples are saved already");
        return;
    }
    OWNED(error) *error = live_profile_save(watching->live, path);
    watching->is_spent = !error && live_profile_has_ended(watching->live);
    watching->has_ended |= watching->is_spent;
    CLEANUP(buffer_deinit) struct buffer word = {0};
    text_quote_for_shell(&word, path);
    if (error)
        footer_say(footer, STYLE_BAD, "%s", error->message);
    else
        footer_say(footer, STYLE_GOOD, "Saved; `sonde view %s` opens it", buffer_string(&word));
    start_over(watching);
}

struct error *top_show_functions(struct top *top, struct live_profile *live, const char *greeting,
                                 bool *quits)
{
    CLEANUP(watching_deinit) struct watching watching = {top, live};
    function_view_init(&watching.view);
    if (greeting)
        footer_say(&watching.view.footer, STYLE_DOUBTFUL, "%s", greeting);
    start_over(&watching);
    for (;;) {
        screen_erase();
        function_view_draw(&watching.view, meters_draw(&top->meters));
        struct screen_event event = screen_wait_until(watching.due);
        struct top_request request = function_view_handle(&watching.view, event);
        *quits = event.key == SCREEN_CLOSED || (request.kind == TOP_QUIT && request.value);
        if (*quits || request.kind == TOP_QUIT)
            return NULL;
        if (request.kind == TOP_SAVE)
            save(&watching);
        if (request.kind == TOP_REFRESH)
            start_over(&watching);
        if (clock_now() < watching.due)
            continue;
        if ((*quits = top_is_done(top)))
            return NULL;
        TRY(refresh(&watching));
        top->shown++;
    }
}

// The screen of `sonde top`: refreshes the list of processes, and does what its keys ask for.
#include "cli/top.h"
#include "collect/processes/control.h"

static struct error *act(const struct task_identities *targets, struct top_request request)
{
    struct error *error = NULL;
    FOR_EACH (target, targets)
        error =
            error_first(error, request.kind == TOP_SIGNAL ? task_signal(*target, request.value)
                                                          : task_renice(*target, request.value));
    return error;
}

static struct error *sample(const struct top *top, const struct task_identities *targets,
                            struct live_profile **live)
{
    CLEANUP(buffer_deinit) struct buffer pids = {0}, tids = {0};
    FOR_EACH (target, targets) {
        TRY(task_check(*target));
        struct buffer *list = target->tid ? &tids : &pids;
        buffer_format(list, list->count ? ",%d" : "%d", task_number(*target));
    }
    struct scope_options scope = {pids.count ? buffer_string(&pids) : NULL,
                                  tids.count ? buffer_string(&tids) : NULL,
                                  .all_cpus = !targets->count};
    return live_profile_create(&scope, top->settings->frequency, live);
}

static struct error *serve(struct top *top, struct process_view *view, struct top_request request,
                           bool *quits)
{
    *quits = request.kind == TOP_QUIT;
    if (request.kind == TOP_SIGNAL || request.kind == TOP_RENICE)
        return act(&view->targets, request);
    if (request.kind != TOP_FUNCTIONS && request.kind != TOP_SAVE)
        return NULL;
    OWNED(live_profile) *live = NULL;
    TRY(sample(top, &view->targets, &live));
    const char *greeting = request.kind == TOP_SAVE ? "Recording; press w again to save it" : NULL;
    struct error *error = top_show_functions(top, live, greeting, quits);
    process_view_update(view); // the table has been refreshed meanwhile
    return error;
}

static void refresh(struct top *top, struct process_view *view)
{
    top->monitor.table.has_threads = view->order.has_threads;
    top_refresh(top);
    process_view_update(view);
}

struct error *top_show_processes(struct top *top)
{
    uint64_t delay = top->settings->delay, soon = MIN(delay, TOP_WARM_UP);
    CLEANUP(process_view_deinit) struct process_view view;
    process_view_init(&view, &top->monitor.overview, top->settings->order);
    refresh(top, &view);
    uint64_t due = clock_now() + soon;
    for (bool quits = false; !quits;) {
        screen_erase();
        process_view_draw(&view, meters_draw(&top->meters));
        struct screen_event event =
            view.is_paused ? screen_wait(SCREEN_FOR_EVER) : screen_wait_until(due);
        if (event.key == SCREEN_CLOSED)
            break;
        struct top_request request = process_view_handle(&view, event);
        OWNED(error) *error = serve(top, &view, request, &quits);
        if (error)
            footer_say(&view.footer, STYLE_BAD, "%s", error->message);
        if (request.kind != TOP_NOTHING)
            due = MIN(due, clock_now() + soon);
        if (quits || view.is_paused || clock_now() < due)
            continue;
        if (top_is_done(top))
            break;
        refresh(top, &view);
        top->shown++;
        due = clock_now() + delay;
    }
    return NULL;
}

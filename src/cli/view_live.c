// `view --live`: follows a recording as it grows, and can make that recording itself.
#include "base/text.h"
#include "cli/recording.h"
#include "cli/view.h"

struct live_view {
    const struct view_settings *settings;
    struct page_options page;
    struct serving serving;
};

static void live_view_deinit(struct live_view *view)
{
    serving_deinit(&view->serving);
}

static struct error *follow(void *context, const char *path)
{
    struct live_view *view = context;
    if (file_is_stream(path) || strcmp(path, "-") == 0)
        return error_create("--live follows a file, and %s is none", path);
    TRY(page_server_create_live(path, view->page, view->settings->port, &view->serving.server));
    serving_show_address(&view->serving, !view->settings->no_open);
    return NULL;
}

static struct error *record_and_follow(struct live_view *view, struct invocation *invocation)
{
    struct recording_settings recording = {.scope.pids = view->settings->pids,
                                           .output = view->settings->reading.output,
                                           .on_creation = follow,
                                           .context = view};
    if (recording.output && file_is_stream(recording.output))
        return error_create("--live cannot read %s back; give -o a file", recording.output);
    CLEANUP(recording_outcome_deinit) struct recording_outcome outcome = {0};
    TRY(recording_make(&recording, invocation, &outcome));
    say("wrote %s; %s", outcome.path,
        outcome.was_interrupted ? "`sonde view` opens it again" : "still serving it, until Ctrl-C");
    if (!outcome.was_interrupted)
        serving_await_signal();
    return NULL;
}

static bool has_filters(const struct reading_options *options)
{
    static const struct filters none;
    return options->time || options->metric || memcmp(&options->filters, &none, sizeof none) != 0;
}

struct error *view_live(struct invocation *invocation, struct page_options page)
{
    const struct view_settings *settings = invocation->settings;
    const char *first = invocation->operands[0], *input = settings->reading.input;
    if (has_filters(&settings->reading))
        return error_create("--live takes no filters and no --metric; for a running process, "
                            "give -p PID");
    CLEANUP(live_view_deinit) struct live_view view = {settings, page};
    bool names_file = invocation->operand_count == 1 &&
                      (text_ends_with(first, ".sonde") || reading_is_recording(first));
    bool records = settings->pids || (first && !names_file);
    if (records + names_file + !!input > 1)
        return error_create("--live follows one thing: a recording, a command or -p PID");
    if (records)
        return record_and_follow(&view, invocation);
    if (settings->reading.output)
        return error_create("with --live, -o names the recording of a command or of -p PID");
    serving_block_signals();
    TRY(error_advise(follow(&view, first ?: input ?: DEFAULT_RECORDING),
                     "--live takes a file that `sonde record` is writing, a command or -p PID"));
    serving_await_signal();
    return NULL;
}

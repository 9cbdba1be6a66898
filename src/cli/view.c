#include "cli/view.h"

#include <signal.h>
#include <stdio.h>

#include "base/text.h"
#include "present/page/browser.h"

#define MAX_DETAIL (16 * PAGE_USUAL_DETAIL)

#define FIELD(name) offsetof(struct view_settings, name)

static const struct command_option options[] = {
    {"port", 0, "N", OPTION_COUNT, FIELD(port), "serve on this port instead of a free one"},
    {"no-open", 0, NULL, OPTION_FLAG, FIELD(no_open), "only print the address"},
    {"live", 0, NULL, OPTION_FLAG, FIELD(is_live),
     "show zones and frames as they happen: of a recording that grows, a command, or -p"},
    {NULL, 'p', "PIDS", OPTION_TEXT, FIELD(pids), "with --live, record these running processes"},
    {"with-source", 0, NULL, OPTION_FLAG, FIELD(with_source),
     "put source text and machine code into a saved page"},
    {"detail", 0, "N", OPTION_COUNT, FIELD(detail),
     "add up samples in slices of time beyond N of them (default 1048576)"},
    {0},
};

void serving_deinit(struct serving *serving)
{
    page_server_destroy(TAKE(serving->server));
    if (serving->launcher)
        unlink(serving->launcher);
    free(TAKE(serving->launcher));
}

void serving_show_address(struct serving *serving, bool opens_browser)
{
    puts(page_server_url(serving->server));
    fflush(stdout);
    if (!browser_is_at_hand()) {
        AUTO_FREE char *tunnel = browser_tunnel_command(page_server_port(serving->server));
        say("there is no display here; to open that address on your own machine, first run there");
        say("  %s", tunnel);
    } else if (opens_browser) {
        OWNED(error) *error = browser_open(page_server_url(serving->server), &serving->launcher);
        if (error)
            say("%s; open that address yourself", error->message);
    }
}

static sigset_t endings(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGHUP);
    return signals;
}

void serving_block_signals(void)
{
    sigset_t signals = endings();
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
}

void serving_await_signal(void)
{
    sigset_t signals = endings();
    sigwait(&signals, &(int){0});
}

static struct error *serve(const struct view_settings *settings, struct page_source source,
                           struct page_options page)
{
    serving_block_signals();
    CLEANUP(serving_deinit) struct serving serving = {0};
    TRY(page_server_create(source, page, settings->port, &serving.server));
    serving_show_address(&serving, !settings->no_open);
    say("serving until Ctrl-C; `sonde view -o FILE.html` saves the page instead");
    serving_await_signal();
    return NULL;
}

static struct error *check(const struct view_settings *settings)
{
    if (settings->port > UINT16_MAX)
        return error_create("--port must be at most %d", UINT16_MAX);
    if (settings->pids && !settings->is_live)
        return error_create("-p records a running process, and needs --live; --pid filters");
    if (settings->port && settings->reading.output && !settings->is_live)
        return error_create("-o saves the page and --port serves it; give one of them");
    if (settings->detail > MAX_DETAIL)
        return error_create("--detail must be at most %zu, or no browser would open the page",
                            MAX_DETAIL);
    return NULL;
}

static struct error *run(struct invocation *invocation)
{
    const struct view_settings *settings = invocation->settings;
    TRY(check(settings));
    OWNED(annotator) *annotator = NULL;
    if (settings->is_live) {
        TRY(annotating_open(&settings->annotating, &settings->reading, &annotator));
        return view_live(invocation, (struct page_options){settings->detail, annotator});
    }
    CLEANUP(reading_deinit) struct reading reading = {0};
    TRY(reading_open(&reading, &settings->reading, invocation->operands[0]));
    struct page_source source = {reading.profile, reading.name, &reading.selection};
    if (settings->with_source || !settings->reading.output)
        TRY(annotating_open(&settings->annotating, &settings->reading, &annotator));
    struct page_options page = {settings->detail, annotator};
    if (!settings->reading.output)
        return serve(settings, source, page);
    TRY(error_wrap(page_write(&reading.output, source, page), "%s", reading.name));
    return output_finish(&reading.output);
}

static bool takes_command(const void *settings)
{
    return ((const struct view_settings *)settings)->is_live;
}

const struct command view_command = {
    .name = "view",
    .summary = "explore a profile in the browser",
    .operands = "[FILE]",
    .description =
        "Shows a flame graph, a timeline, functions, callers and callees, and source lines, for a "
        "recording or any other file that sonde reads.\n\n"
        "With -o it saves one page that needs no network and no other file. Otherwise it serves "
        "the page on 127.0.0.1, at an address that nobody can guess, and opens the browser; with "
        "no display, it prints the ssh command that brings the page to your own machine.\n\n"
        "With --live, the page follows the last seconds of a recording that is being written. "
        "Given "
        "a command or -p, sonde makes that recording itself, and -o names it.",
    .max_operands = 1,
    .may_take_command = takes_command,
    .settings_size = sizeof(struct view_settings),
    .groups = (const struct option_group[]){{"Options", options, 0},
                                            ANNOTATING_GROUP(struct view_settings, annotating),
                                            READING_GROUPS(struct view_settings, reading),
                                            {0}},
    .examples =
        (const struct example[]){
            {"sonde view", "open " DEFAULT_RECORDING " in the browser"},
            {"sonde view --port 8000 perf.data", "serve perf's file on a fixed port"},
            {"sonde view --with-source -o slow.html", "save a page to send to someone"},
            {"sonde view --live -- ./game", "watch its zones and frames while it runs"},
            {0}},
    .run = run,
};

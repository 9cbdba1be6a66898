#include <signal.h>
#include <stdio.h>

#include "base/text.h"
#include "cli/annotating.h"
#include "present/page/browser.h"
#include "present/page/server.h"

#define MAX_DETAIL (16 * PAGE_USUAL_DETAIL)

struct settings {
    struct reading_options reading;
    struct annotating_options annotating;
    uint64_t port, detail;
    bool with_source, no_open;
};

#define FIELD(name) offsetof(struct settings, name)

static const struct command_option options[] = {
    {"port", 0, "N", OPTION_COUNT, FIELD(port), "serve on this port instead of a free one"},
    {"no-open", 0, NULL, OPTION_FLAG, FIELD(no_open), "only print the address"},
    {"with-source", 0, NULL, OPTION_FLAG, FIELD(with_source),
     "put source text and machine code into a saved page"},
    {"detail", 0, "N", OPTION_COUNT, FIELD(detail),
     "add up samples in slices of time beyond N of them (default 1048576)"},
    {0},
};

// Returns a file to remove at the end, or NULL.
static char *show_address(const struct page_server *server, bool opens_browser)
{
    puts(page_server_url(server));
    fflush(stdout);
    char *launcher = NULL;
    if (!browser_is_at_hand()) {
        AUTO_FREE char *tunnel = browser_tunnel_command(page_server_port(server));
        say("there is no display here; to open that address on your own machine, first run there");
        say("  %s", tunnel);
    } else if (opens_browser) {
        OWNED(error) *error = browser_open(page_server_url(server), &launcher);
        if (error)
            say("%s; open that address yourself", error->message);
    }
    say("serving until Ctrl-C; `sonde view -o FILE.html` saves the page instead");
    return launcher;
}

static struct error *serve(const struct settings *settings, struct page_source source,
                           struct page_options page)
{
    sigset_t endings;
    sigemptyset(&endings);
    sigaddset(&endings, SIGINT);
    sigaddset(&endings, SIGTERM);
    sigaddset(&endings, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &endings, NULL);
    OWNED(page_server) *server = NULL;
    TRY(page_server_create(source, page, settings->port, &server));
    AUTO_FREE char *launcher = show_address(server, !settings->no_open);
    sigwait(&endings, &(int){0});
    if (launcher)
        unlink(launcher);
    return NULL;
}

static struct error *check(const struct settings *settings)
{
    if (settings->port > UINT16_MAX)
        return error_create("--port must be at most %d", UINT16_MAX);
    if (settings->port && settings->reading.output)
        return error_create("-o saves the page and --port serves it; give one of them");
    if (settings->detail > MAX_DETAIL)
        return error_create("--detail must be at most %zu, or no browser would open the page",
                            MAX_DETAIL);
    return NULL;
}

static struct error *run(struct invocation *invocation)
{
    const struct settings *settings = invocation->settings;
    TRY(check(settings));
    CLEANUP(reading_deinit) struct reading reading = {0};
    TRY(reading_open(&reading, &settings->reading, invocation->operands[0]));
    struct page_source source = {reading.profile, reading.name, &reading.selection};
    OWNED(annotator) *annotator = NULL;
    if (settings->with_source || !settings->reading.output)
        TRY(annotating_open(&settings->annotating, &settings->reading, &annotator));
    struct page_options page = {settings->detail, annotator};
    if (!settings->reading.output)
        return serve(settings, source, page);
    TRY(error_wrap(page_write(&reading.output, source, page), "%s", reading.name));
    return output_finish(&reading.output);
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
        "no display, it prints the ssh command that brings the page to your own machine.",
    .max_operands = 1,
    .settings_size = sizeof(struct settings),
    .groups = (const struct option_group[]){{"Options", options, 0},
                                            ANNOTATING_GROUP(struct settings, annotating),
                                            READING_GROUPS(struct settings, reading),
                                            {0}},
    .examples =
        (const struct example[]){
            {"sonde view", "open " DEFAULT_RECORDING " in the browser"},
            {"sonde view --port 8000 perf.data", "serve perf's file on a fixed port"},
            {"sonde view --with-source -o slow.html", "save a page to send to someone"},
            {0}},
    .run = run,
};

// What `view` shares with its live mode.
#pragma once

#include "cli/annotating.h"
#include "present/page/server.h"

struct view_settings {
    struct reading_options reading;
    struct annotating_options annotating;
    const char *pids;
    uint64_t port, detail;
    bool with_source, no_open, is_live;
};

// A page that is served until a signal ends sonde.
struct serving {
    struct page_server *server;
    char *launcher; // a file to remove at the end, or NULL
};

void serving_deinit(struct serving *serving);
// Before the server's thread starts, so that it does not get those signals.
void serving_block_signals(void);
void serving_show_address(struct serving *serving, bool opens_browser);
void serving_await_signal(void);

MUST_USE struct error *view_live(struct invocation *invocation, struct page_options page);

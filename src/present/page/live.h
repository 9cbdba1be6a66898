// A recording that is still being written, as a served page follows it.
#pragma once

#include "present/page/page.h"

// The recording as it stood at one moment.
struct live_state {
    struct page_source source;
    struct selection selection;
};

// Replaces what it holds. It must stay where it is.
MUST_USE struct error *live_state_load(struct live_state *state, int fd, const char *name);
void live_state_deinit(struct live_state *state);

// Selects only the last seconds.
void live_state_keep_latest(struct live_state *state);

// What the parts of `sonde top` share.
#pragma once

#include "collect/live_profile.h"
#include "collect/processes/monitor.h"
#include "present/top/function_view.h"
#include "present/top/meters.h"

// Rates need two readings, and nobody wants to wait a whole delay for the first of them.
#define TOP_WARM_UP (250 * MILLISECOND)

struct top_settings {
    struct scope_options scope;
    const char *sort, *output;
    struct row_order order;
    uint64_t delay, iterations, frequency;
    bool is_batch, is_json, shows_functions;
};

struct top {
    const struct top_settings *settings;
    struct monitor monitor;
    struct meters meters;
    uint64_t shown; // refreshes with rates
};

void top_refresh(struct top *top);
// Whether -n is reached.
bool top_is_done(const struct top *top);

// The samples of a stretch of time, with the profile's lock held until it is released.
struct top_study {
    struct profile *profile;
    struct selection selection;
    struct study study;
};

MUST_USE struct error *top_study_init(struct top_study *study, struct live_profile *live,
                                      uint64_t from, uint64_t until);
void top_study_deinit(struct top_study *study);

MUST_USE struct error *top_print_processes(struct top *top);
MUST_USE struct error *top_print_functions(struct top *top, struct live_profile *live);
MUST_USE struct error *top_show_processes(struct top *top);
// `greeting` may be NULL. `*quits` tells leaving sonde from going back.
MUST_USE struct error *top_show_functions(struct top *top, struct live_profile *live,
                                          const char *greeting, bool *quits);

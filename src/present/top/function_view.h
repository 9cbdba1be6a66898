// The hot functions of the last seconds on the screen, and its keys.
#pragma once

#include "analyse/study.h"
#include "base/arena.h"
#include "present/top/process_view.h"

struct hot_function {
    const char *name, *module;
    double self, total; // shares of what was sampled
    double cpu;         // its own, with 1 for a whole CPU
    enum style style;
};

// It keeps its own copy of all that it shows, as the profile goes on changing.
struct function_view {
    struct footer footer;
    bool is_paused;

    struct arena texts;
    const char *subject, *summary, *warning;
    VECTOR(struct hot_function) functions;
    VECTOR(const struct hot_function *) rows;
    struct scroller scroller;
    struct buffer filter;
    bool by_total;
};

void function_view_init(struct function_view *view);
void function_view_deinit(struct function_view *view);

// The study's selection has a start and an end.
void function_view_update(struct function_view *view, const struct study *study);
// Draws from that row to the bottom.
void function_view_draw(struct function_view *view, int row);
// TOP_QUIT leaves the view, and sonde too if its value is true. TOP_REFRESH asks to forget the
// samples so far.
struct top_request function_view_handle(struct function_view *view, struct screen_event event);

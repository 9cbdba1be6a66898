// What the browser's keys change and its drawing shows.
#pragma once

#include "present/terminal/outline.h"
#include "present/terminal/screen.h"
#include "present/terminal/zoom.h"

#define BROWSER_TAB_ROW 1

struct browser {
    struct annotator *annotator;
    const char *name; // of the input
    struct zoom *zoom;
    struct outline outline;
    struct scroller scroller;
    enum outline_kind kind;
    bool by_total, full_names;
    struct buffer search;
    bool is_typing;
    char *message; // shown until the next key, or NULL
};

// Fits the scroller to the rows and the screen.
void browser_lay_out(struct browser *browser);
void browser_draw(struct browser *browser);
// The tab at that column of BROWSER_TAB_ROW, or OUTLINE_KINDS.
enum outline_kind browser_tab_at(int column);

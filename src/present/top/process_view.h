// The list of processes on the screen, and its keys. It acts on nothing itself: it asks.
#pragma once

#include "present/top/controls.h"
#include "present/top/rows.h"

enum top_request_kind {
    TOP_NOTHING,
    TOP_QUIT,
    TOP_REFRESH,
    TOP_SIGNAL,    // `value`, to the targets
    TOP_RENICE,    // the targets, by `value`
    TOP_FUNCTIONS, // of the targets; with none, of the machine
    TOP_SAVE,
};

struct top_request {
    enum top_request_kind kind;
    int value;
};

struct task_identities {
    VECTOR_FIELDS(struct task_identity);
};

struct process_view {
    const struct overview *overview;
    struct row_order order;
    struct footer footer;
    struct task_identities targets; // as they were when the key was pressed
    bool is_paused;

    struct task_rows rows;
    struct scroller scroller;
    struct task_identity selected;
    bool follows; // the cursor stays on its task, and not on its row
    uint64_t moved_at;
    struct buffer search, filter;
    char *user;
    struct menu menu;
    enum {
        MENU_SORT,
        MENU_SIGNAL,
        MENU_USER
    } menu_kind;
    bool shows_folders;
    size_t command_offset;
    int widths[TASK_COLUMNS], list_column; // as last drawn
};

void process_view_init(struct process_view *view, const struct overview *overview,
                       struct row_order order);
void process_view_deinit(struct process_view *view);

// Call it whenever the overview has been refreshed.
void process_view_update(struct process_view *view);
// Draws from that row to the bottom.
void process_view_draw(struct process_view *view, int row);
struct top_request process_view_handle(struct process_view *view, struct screen_event event);

// Between the view's own files.
void process_view_choose_targets(struct process_view *view);
void process_view_open_menu(struct process_view *view, int kind);
// TASK_COLUMNS if there is none there.
enum task_column process_view_column_at(const struct process_view *view, int screen_column);
void process_view_show_help(void);

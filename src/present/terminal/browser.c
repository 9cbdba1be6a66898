#include "present/terminal/browser.h"

#include "analyse/names.h"
#include "present/heading.h"
#include "present/terminal/browser_state.h"
#include "present/terminal/code_view.h"
#include "present/terminal/pager.h"

#define HOT_PATH_STEPS 100

static const char help[] =
    "↑ ↓ j k  PgUp PgDn  Home End   move; so do the wheel and a click\n"
    "Enter  →  ←     open or close a row: its callers, or its callees\n"
    "e               open the heaviest chain of calls under the row\n"
    "1 to 5  Tab     callers, callees, call tree, threads, modules\n"
    "/               search; in the tree, go to the heaviest call\n"
    "z               zoom into the row's function, thread or module\n"
    "d               zoom into the module of the row's function\n"
    "t               choose a thread to zoom into\n"
    "Esc  Backspace  end the search, or else zoom out\n"
    "m               the next metric\n"
    "o               order by own cost, or by total\n"
    "p               show or hide C++ parameters\n"
    "i               what was recorded, and how far it can be trusted\n"
    "s  a            the function's source, or its assembly. There:\n"
    "  Tab  Shift-Tab  H   the next hottest row, the one before, the hottest\n"
    "  Enter  Backspace    follow a jump, and come back\n"
    "  /  n                find a text, and find it again\n"
    "  ←  →                scroll sideways\n"
    "q               go back, or quit\n";

static void browser_deinit(struct browser *browser)
{
    screen_stop();
    outline_deinit(&browser->outline);
    zoom_destroy(browser->zoom);
    buffer_deinit(&browser->search);
    free(browser->message);
}

static struct outline_row *current(const struct browser *browser)
{
    const struct outline_rows *rows = &browser->outline.rows;
    return rows->count ? &rows->items[browser->scroller.cursor] : NULL;
}

static struct tally_key current_key(const struct browser *browser)
{
    return current(browser) ? current(browser)->key : (struct tally_key){0};
}

static void list(struct browser *browser)
{
    size_t row = outline_list(&browser->outline, browser->kind, browser->by_total,
                              buffer_string(&browser->search));
    browser->scroller = (struct scroller){0};
    browser_lay_out(browser);
    scroller_reveal(&browser->scroller, row);
}

static void go_to(struct browser *browser, struct tally_key key)
{
    FOR_EACH (row, &browser->outline.rows)
        if (!row->depth && memcmp(&row->key, &key, sizeof key) == 0)
            scroller_reveal(&browser->scroller, row - browser->outline.rows.items);
}

// The cursor stays on its function, thread or module, if that is listed.
static void list_in_place(struct browser *browser)
{
    struct tally_key key = current_key(browser);
    list(browser);
    go_to(browser, key);
}

static void list_new_study(struct browser *browser)
{
    struct tally_key key = current_key(browser);
    outline_deinit(&browser->outline);
    outline_init(&browser->outline, &browser->zoom->study);
    list(browser);
    go_to(browser, key);
}

static struct error *next_metric(struct browser *browser)
{
    TRY(zoom_next_metric(browser->zoom));
    list_new_study(browser);
    return NULL;
}

static struct error *choose_kind(struct browser *browser, enum outline_kind kind)
{
    if (kind == OUTLINE_TREE && browser->zoom->study.arcs.rows.count)
        return error_create("this profile holds calls but no stacks, so it has no tree");
    if (kind >= OUTLINE_THREADS || browser->kind >= OUTLINE_THREADS)
        browser->search.count = 0;
    browser->kind = kind;
    browser->by_total = kind == OUTLINE_CALLEES;
    list_in_place(browser);
    return NULL;
}

static struct error *turn_tab(struct browser *browser, int steps)
{
    enum outline_kind kind = (browser->kind + steps) % OUTLINE_KINDS;
    bool is_missing = kind == OUTLINE_TREE && browser->zoom->study.arcs.rows.count;
    return choose_kind(browser, is_missing ? (kind + steps) % OUTLINE_KINDS : kind);
}

static struct error *zoom_into(struct browser *browser, struct tally_key key)
{
    if (!key.function && !key.thread && !key.module)
        return error_create("there is nothing here to zoom into");
    CLEANUP(buffer_deinit) struct buffer label = {0};
    if (key.function || key.thread)
        outline_add_name(&label, &browser->outline, key, false);
    else
        buffer_add_string(&label, module_name(browser->zoom->study.profile, key.module));
    TRY(zoom_in(&browser->zoom, key, buffer_string(&label)));
    if (browser->kind >= OUTLINE_THREADS)
        browser->kind = OUTLINE_CALLERS;
    browser->search.count = 0;
    list_new_study(browser);
    return NULL;
}

static void back_out(struct browser *browser)
{
    if (browser->search.count) {
        browser->search.count = 0;
        list_in_place(browser);
    } else if (zoom_out(&browser->zoom)) {
        list_new_study(browser);
    }
}

static struct error *activate(struct browser *browser)
{
    if (browser->kind >= OUTLINE_THREADS)
        return zoom_into(browser, current_key(browser));
    if (current(browser)->is_open)
        outline_close(&browser->outline, browser->scroller.cursor);
    else
        outline_open(&browser->outline, browser->scroller.cursor);
    return NULL;
}

static struct error *show_code(struct browser *browser, enum listing_view view)
{
    function_id function = current_key(browser).function;
    return function ? code_view_run(&browser->zoom->study, browser->annotator, function, view)
                    : error_create("choose a function first");
}

static void show_heading(const struct browser *browser)
{
    CLEANUP(output_deinit) struct output output;
    output_init(&output, -1);
    output.width = MAX(screen_columns() - 2, 1);
    heading_write(&output, &browser->zoom->study, browser->name);
    pager_show("About this profile", buffer_string(&output.text));
}

static struct error *handle_row_key(struct browser *browser, uint32_t key)
{
    struct outline *outline = &browser->outline;
    size_t *cursor = &browser->scroller.cursor;
    switch (key) {
    case SCREEN_ENTER:
    case ' ':
        return activate(browser);
    case SCREEN_RIGHT:
    case 'l':
        if (current(browser)->is_open)
            ++*cursor;
        else
            outline_open(outline, *cursor);
        return NULL;
    case SCREEN_LEFT:
    case 'h':
        if (current(browser)->is_open)
            outline_close(outline, *cursor);
        else
            *cursor = outline_parent(outline, *cursor);
        return NULL;
    case 'e':
        for (size_t step = 0; step < HOT_PATH_STEPS && outline_open(outline, *cursor); step++)
            ++*cursor;
        return NULL;
    case 'z':
        return zoom_into(browser, current_key(browser));
    case 'd':
        return zoom_into(browser, (struct tally_key){.module = current_key(browser).module});
    case 's':
    case 'a':
        return show_code(browser, key == 's' ? LISTING_SOURCE : LISTING_ASSEMBLY);
    default:
        return NULL;
    }
}

static struct error *handle_key(struct browser *browser, uint32_t key)
{
    switch (key) {
    case '1' ... '0' + OUTLINE_KINDS:
        return choose_kind(browser, key - '1');
    case 't':
        return choose_kind(browser, OUTLINE_THREADS);
    case '\t':
    case SCREEN_BACK_TAB:
        return turn_tab(browser, key == '\t' ? 1 : OUTLINE_KINDS - 1);
    case '/':
        browser->is_typing = true;
        browser->search.count = 0;
        list_in_place(browser);
        return NULL;
    case SCREEN_ESCAPE:
    case SCREEN_BACKSPACE:
        back_out(browser);
        return NULL;
    case 'm':
        return next_metric(browser);
    case 'o':
        browser->by_total = !browser->by_total;
        list(browser);
        return NULL;
    case 'p':
        browser->full_names = !browser->full_names;
        return NULL;
    case 'i':
        show_heading(browser);
        return NULL;
    case '?':
    case SCREEN_F1:
        pager_show("Keys", help);
        return NULL;
    default:
        return current(browser) ? handle_row_key(browser, key) : NULL;
    }
}

static void type(struct browser *browser, uint32_t key)
{
    if (screen_edit(&browser->search, key)) {
        list(browser);
        return;
    }
    browser->is_typing = false;
    if (key == SCREEN_ESCAPE && browser->search.count)
        back_out(browser);
}

static struct error *handle(struct browser *browser, struct screen_event event)
{
    if (browser->is_typing) {
        type(browser, event.key);
        return NULL;
    }
    bool is_click = event.key == SCREEN_CLICK;
    if (is_click && event.row == BROWSER_TAB_ROW && browser_tab_at(event.column) < OUTLINE_KINDS)
        return choose_kind(browser, browser_tab_at(event.column));
    size_t before = browser->scroller.cursor;
    if (!scroller_handle(&browser->scroller, event))
        return handle_key(browser, event.key);
    return is_click && browser->scroller.cursor == before ? activate(browser) : NULL;
}

struct error *browser_run(const struct study *study, struct annotator *annotator,
                          const struct report_options *options, const char *name)
{
    CLEANUP(browser_deinit)
    struct browser browser = {annotator, name, .by_total = options->by_total,
                              .full_names = options->full_names};
    TRY(zoom_create(study, &browser.zoom));
    TRY(screen_start());
    list_new_study(&browser);
    for (;;) {
        browser_draw(&browser);
        struct screen_event event = screen_wait(SCREEN_FOR_EVER);
        if (event.key == SCREEN_CLOSED || (event.key == 'q' && !browser.is_typing))
            return NULL;
        if (event.key == SCREEN_NOTHING)
            continue;
        free(TAKE(browser.message));
        OWNED(error) *error = handle(&browser, event);
        if (error)
            browser.message = TAKE(error->message);
    }
}

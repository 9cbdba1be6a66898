#include "analyse/names.h"
#include "present/listing.h"
#include "present/sheet.h"
#include "present/terminal/browser_state.h"
#include "present/units.h"

#define HEADING_ROW 2
#define SHARE_WIDTH 7
#define AMOUNT_WIDTH 12
#define BAR_WIDTH 12
#define INDENT 2
#define ROOM_FOR_BARS 110
#define SHARE_THAT_MATTERS 0.01

static const char *const tabs[OUTLINE_KINDS] = {" 1 Callers ", " 2 Callees ", " 3 Tree ",
                                                " 4 Threads ", " 5 Modules "};

// Draws the cells of one row from left to right.
struct pen {
    struct cell cell;
    unsigned look;
    struct buffer text;
};

static void put(struct pen *pen, int width, unsigned look)
{
    pen->cell.width = width;
    screen_text(pen->cell, pen->look | look, buffer_string(&pen->text));
    pen->cell.column += width;
    pen->text.count = 0;
}

static void put_text(struct pen *pen, int width, unsigned look, const char *text)
{
    buffer_add_string(&pen->text, text);
    put(pen, width, look);
}

static void start_row(struct pen *pen, int row, unsigned look)
{
    pen->cell = screen_row(row);
    pen->look = look;
    screen_text(pen->cell, look, "");
}

static int room_left(const struct pen *pen)
{
    return screen_columns() - pen->cell.column;
}

enum outline_kind browser_tab_at(int column)
{
    enum outline_kind kind = 0;
    for (; kind < OUTLINE_KINDS && column >= (int)strlen(tabs[kind]); kind++)
        column -= (int)strlen(tabs[kind]);
    return kind;
}

void browser_lay_out(struct browser *browser)
{
    struct scroller *scroller = &browser->scroller;
    scroller->count = browser->outline.rows.count;
    scroller->first_row = HEADING_ROW + 1;
    scroller->height = screen_rows() - scroller->first_row - 1;
    scroller_settle(scroller);
}

static void draw_title(struct pen *pen, const struct browser *browser)
{
    const struct study *study = &browser->zoom->study;
    const char *command = profile_get_text(study->profile, PROPERTY_COMMAND);
    AUTO_VECTOR(const char *) labels = {0};
    for (const struct zoom *zoom = browser->zoom; zoom->outer; zoom = zoom->outer)
        vector_push(&labels, zoom->label);
    start_row(pen, 0, LOOK_BAR);
    buffer_add_byte(&pen->text, ' ');
    units_value(&pen->text, study->profile, study->metric, study->total);
    buffer_format(&pen->text, " %s  ", metric_name(study->profile, study->metric));
    put(pen, (int)terminal_width(buffer_string(&pen->text), pen->text.count), STYLE_STRONG);
    buffer_add_string(&pen->text, *command ? command : browser->name);
    while (labels.count)
        buffer_format(&pen->text, " › %s", labels.items[--labels.count]);
    put(pen, room_left(pen), LOOK_ELIDED);
}

static void add_doubt(struct pen *pen, double share, const char *what)
{
    if (share < SHARE_THAT_MATTERS)
        return;
    units_share(&pen->text, share);
    buffer_format(&pen->text, " %s ", what);
}

static void draw_tabs(struct pen *pen, const struct browser *browser)
{
    start_row(pen, BROWSER_TAB_ROW, 0);
    for (enum outline_kind kind = 0; kind < OUTLINE_KINDS; kind++)
        put_text(pen, (int)strlen(tabs[kind]),
                 kind == browser->kind ? STYLE_STRONG | LOOK_BAR : STYLE_FAINT, tabs[kind]);
    const struct study *study = &browser->zoom->study;
    add_doubt(pen, study->quality.truncated.share, "truncated");
    add_doubt(pen, study->quality.unnamed.share, "unnamed");
    add_doubt(pen, study->quality.lost, "lost");
    if (study->profile->notes.count > 1)
        buffer_add_string(&pen->text, "(i: notes) ");
    put(pen, room_left(pen), STYLE_DOUBTFUL | LOOK_RIGHT);
}

static int module_width(const struct browser *browser)
{
    return browser->kind >= OUTLINE_THREADS ? 0 : MIN(screen_columns() / 5, 28);
}

static int bar_width(void)
{
    return screen_columns() >= ROOM_FOR_BARS ? BAR_WIDTH : 0;
}

static bool shows_totals(const struct browser *browser)
{
    return browser->by_total || browser->kind == OUTLINE_TREE;
}

static void draw_heading(struct pen *pen, const struct browser *browser)
{
    static const char *const titles[OUTLINE_KINDS] = {
        "Function, opening to its callers", "Function, opening to its callees",
        "Call tree, from the outermost function", "Thread", "Module"};
    const struct study *study = &browser->zoom->study;
    bool by_total = shows_totals(browser);
    start_row(pen, HEADING_ROW, 0);
    put_text(pen, SHARE_WIDTH, LOOK_RIGHT | (by_total ? STYLE_FAINT : STYLE_STRONG), "Self");
    put_text(pen, SHARE_WIDTH, LOOK_RIGHT | (by_total ? STYLE_STRONG : STYLE_FAINT), "Total");
    put(pen, bar_width(), 0);
    put_text(pen, AMOUNT_WIDTH, STYLE_FAINT | LOOK_RIGHT,
             metric_name(study->profile, study->metric));
    put(pen, 2, 0);
    put_text(pen, room_left(pen) - module_width(browser), STYLE_FAINT, titles[browser->kind]);
    put_text(pen, room_left(pen), STYLE_FAINT, " Module");
}

static void put_share(struct pen *pen, double share)
{
    if (share != 0)
        units_share(&pen->text, share);
    put(pen, SHARE_WIDTH, LOOK_RIGHT | listing_heat(share));
}

static void put_bar(struct pen *pen, double self, double total)
{
    CLEANUP(sheet_deinit) struct sheet sheet = {0};
    sheet_column(&sheet, "", COLUMN_BAR);
    sheet_bar(&sheet, self, total);
    buffer_format(&pen->text, "  %s", buffer_string(&sheet.text));
    put(pen, bar_width(), STYLE_DOUBTFUL);
}

static enum style style_of(const struct profile *profile, struct tally_key key)
{
    return profile->functions.items[key.function].flags & FUNCTION_MARKER ? STYLE_DOUBTFUL
           : profile->modules.items[key.module].kind == MODULE_KERNEL     ? STYLE_KERNEL
                                                                          : STYLE_PLAIN;
}

// The rows give up `hidden_depth` levels of their indentation.
static void draw_row(struct pen *pen, const struct browser *browser, const struct outline_row *row,
                     size_t hidden_depth)
{
    const struct study *study = &browser->zoom->study;
    double self = share_of(row->cost.self, study->total);
    double total = share_of(row->cost.total, study->total);
    put_share(pen, self);
    put_share(pen, total);
    put_bar(pen, self, total);
    units_value(&pen->text, study->profile, study->metric,
                shows_totals(browser) ? row->cost.total : row->cost.self);
    put(pen, AMOUNT_WIDTH, LOOK_RIGHT);
    int indent = (int)(row->depth - MIN(row->depth, hidden_depth)) * INDENT;
    put(pen, 2 + MIN(indent, room_left(pen) / 2), 0);
    if (browser->kind < OUTLINE_THREADS)
        put_text(pen, 2, STYLE_FAINT, row->is_open ? "▾" : row->is_end ? "" : "▸");
    outline_add_name(&pen->text, &browser->outline, row->key, browser->full_names);
    put(pen, room_left(pen) - module_width(browser),
        LOOK_ELIDED | style_of(study->profile, row->key));
    buffer_format(&pen->text, " %s", module_name(study->profile, row->key.module));
    put(pen, room_left(pen), STYLE_FAINT);
}

static void draw_rows(struct pen *pen, const struct browser *browser)
{
    const struct scroller *scroller = &browser->scroller;
    const struct outline_row *rows = browser->outline.rows.items;
    if (!scroller->count) {
        screen_text(screen_row(scroller->first_row), STYLE_PLAIN, " Nothing matches.");
        return;
    }
    size_t depth = rows[scroller->cursor].depth, most = MAX(screen_columns() / 6 / INDENT, 1);
    for (int y = 0; y < scroller->height && scroller->top + y < scroller->count; y++) {
        size_t row = scroller->top + y;
        start_row(pen, scroller->first_row + y, row == scroller->cursor ? LOOK_SELECTED : 0);
        draw_row(pen, browser, &rows[row], depth - MIN(depth, most));
    }
}

static void draw_status(struct browser *browser)
{
    struct cell bottom = screen_row(screen_rows() - 1);
    const char *search = buffer_string(&browser->search);
    if (browser->is_typing)
        screen_format(bottom, STYLE_PLAIN, "/%s▏", search);
    else if (browser->message)
        screen_format(bottom, STYLE_DOUBTFUL | LOOK_ELIDED, " %s", browser->message);
    else if (*search)
        screen_format(bottom, LOOK_BAR, " ? help  Esc ends the search for %s", search);
    else
        screen_format(bottom, LOOK_BAR, " ? help  q quit  %s  / search  m metric%s",
                      browser->kind < OUTLINE_THREADS ? "s source  a assembly  z zoom"
                                                      : "Enter zoom",
                      browser->zoom->outer ? "  Esc out" : "");
}

void browser_draw(struct browser *browser)
{
    struct pen pen = {0};
    browser_lay_out(browser);
    screen_erase();
    draw_title(&pen, browser);
    draw_tabs(&pen, browser);
    draw_heading(&pen, browser);
    draw_rows(&pen, browser);
    draw_status(browser);
    buffer_deinit(&pen.text);
}

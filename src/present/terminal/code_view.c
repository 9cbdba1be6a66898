#include "present/terminal/code_view.h"

#include "analyse/names.h"
#include "present/terminal/screen.h"
#include "present/units.h"

#define SHARE_WIDTH 7
#define MAX_REMARKS 3
#define SIDEWAYS_STEP 16

struct code_view {
    const struct study *study;
    struct annotation annotation;
    enum listing_view view;
    struct listing listing;
    struct scroller scroller;
    size_t sideways;      // bytes of each row's text that are scrolled out
    VECTOR(size_t) jumps; // the rows from which jumps were followed
    struct buffer search, text;
    bool is_typing;
};

static void code_view_deinit(struct code_view *page)
{
    listing_deinit(&page->listing);
    annotation_deinit(&page->annotation);
    vector_deinit(&page->jumps);
    buffer_deinit(&page->search);
    buffer_deinit(&page->text);
}

static const struct listing_row *current(const struct code_view *page)
{
    static const struct listing_row none;
    return page->listing.rows.count ? &page->listing.rows.items[page->scroller.cursor] : &none;
}

static int remarks_shown(const struct code_view *page)
{
    return (int)MIN(page->listing.remarks.count, MAX_REMARKS);
}

static void lay_out(struct code_view *page)
{
    page->scroller.count = page->listing.rows.count;
    page->scroller.first_row = 2 + remarks_shown(page);
    page->scroller.height = screen_rows() - page->scroller.first_row - 1;
    scroller_settle(&page->scroller);
}

static bool is_hotter(const struct listing_row *a, const struct listing_row *b)
{
    return a->cost.total != b->cost.total ? llabs(a->cost.total) > llabs(b->cost.total) : a < b;
}

// To the hottest row that is cooler than `limit`, or with `upwards` the other way round.
static void go_by_heat(struct code_view *page, const struct listing_row *limit, bool upwards)
{
    const struct listing_row *best = NULL;
    FOR_EACH (row, &page->listing.rows)
        if (row->cost.total && row != limit && (!limit || is_hotter(row, limit) == upwards) &&
            (!best || is_hotter(row, best) != upwards))
            best = row;
    if (best)
        scroller_reveal(&page->scroller, best - page->listing.rows.items);
}

// To the hottest row of the line.
static bool go_to_line(struct code_view *page, const struct annotated_line *line)
{
    const struct listing_row *best = NULL;
    FOR_EACH (row, &page->listing.rows)
        if (line && row->line == line && (!best || is_hotter(row, best)))
            best = row;
    if (best)
        scroller_reveal(&page->scroller, best - page->listing.rows.items);
    return best;
}

static void list(struct code_view *page, enum listing_view view)
{
    const struct annotated_line *line = current(page)->line;
    listing_deinit(&page->listing);
    page->listing = (struct listing){0};
    page->view = view;
    page->scroller = (struct scroller){0};
    page->jumps.count = 0;
    listing_init(&page->listing, page->study->profile, &page->annotation, view);
    lay_out(page);
    if (!go_to_line(page, line))
        go_by_heat(page, NULL, false);
}

static void follow_jump(struct code_view *page)
{
    const struct annotated_instruction *from = current(page)->instruction;
    FOR_EACH (row, &page->listing.rows) {
        if (from && from->target && row->instruction && row->instruction->address == from->target) {
            vector_push(&page->jumps, page->scroller.cursor);
            scroller_reveal(&page->scroller, row - page->listing.rows.items);
        }
    }
}

static void find(struct code_view *page, size_t skipped)
{
    for (size_t step = 0, count = page->listing.rows.count; step < count; step++) {
        size_t row = (page->scroller.cursor + skipped + step) % count;
        if (strcasestr(page->listing.rows.items[row].text, buffer_string(&page->search))) {
            scroller_reveal(&page->scroller, row);
            return;
        }
    }
}

static void draw_share(struct code_view *page, struct cell cell, unsigned look, int64_t part)
{
    page->text.count = 0;
    listing_add_share(&page->text, &page->annotation, part);
    screen_text(cell, look | LOOK_RIGHT | listing_heat(share_of(part, page->annotation.cost.total)),
                buffer_string(&page->text));
}

static const char *scrolled(const char *text, size_t sideways)
{
    text += strnlen(text, sideways);
    while ((*text & 0xc0) == 0x80)
        text++;
    return text;
}

static void draw_row(struct code_view *page, int y, const struct listing_row *row)
{
    unsigned look = row == current(page) ? LOOK_SELECTED : 0;
    const struct annotated_instruction *jump = current(page)->instruction;
    bool is_target = jump && row->instruction && row->instruction->address == jump->target;
    int x = 2 * SHARE_WIDTH, place_width = 2 + (int)page->listing.place_width;
    draw_share(page, (struct cell){y, 0, SHARE_WIDTH}, look, row->cost.self);
    draw_share(page, (struct cell){y, SHARE_WIDTH, SHARE_WIDTH}, look, row->cost.total);
    screen_text((struct cell){y, x, place_width},
                look | LOOK_RIGHT | (is_target ? LOOK_BAR : STYLE_FAINT), row->place);
    screen_format((struct cell){y, x + place_width, screen_columns()}, look | row->style, "  %s",
                  scrolled(row->text, page->sideways));
}

static void draw_title(struct code_view *page)
{
    const struct study *study = page->study;
    struct buffer *text = &page->text;
    text->count = 0;
    buffer_add_byte(text, ' ');
    function_short_name(text, study->profile, page->annotation.function);
    buffer_add_string(text, ": ");
    units_share(text, share_of(page->annotation.cost.total, study->total));
    buffer_format(text, " of %s, ", metric_name(study->profile, study->metric));
    units_value(text, study->profile, study->metric, page->annotation.cost.total);
    screen_text(screen_row(0), STYLE_STRONG | LOOK_BAR | LOOK_ELIDED, buffer_string(text));
}

static void draw(struct code_view *page)
{
    const struct scroller *scroller = &page->scroller;
    lay_out(page);
    screen_erase();
    draw_title(page);
    for (int i = 0; i < remarks_shown(page); i++)
        screen_format(screen_row(1 + i), STYLE_DOUBTFUL | LOOK_ELIDED, " %s",
                      page->listing.remarks.items[i]);
    screen_format(screen_row(scroller->first_row - 1), STYLE_FAINT,
                  "%*s%*s  of this function's total", SHARE_WIDTH, "Self", SHARE_WIDTH, "Total");
    for (int y = 0; y < scroller->height && scroller->top + y < scroller->count; y++)
        draw_row(page, scroller->first_row + y, &page->listing.rows.items[scroller->top + y]);
    struct cell bottom = screen_row(screen_rows() - 1);
    if (page->is_typing)
        screen_format(bottom, STYLE_PLAIN, "/%s▏", buffer_string(&page->search));
    else
        screen_format(bottom, LOOK_BAR, " q back  %s  Tab next hottest  / find  n again",
                      page->view == LISTING_SOURCE ? "a assembly" : "s source  Enter follow");
}

static void type(struct code_view *page, uint32_t key)
{
    if (screen_edit(&page->search, key))
        find(page, 0);
    else if (key != SCREEN_NOTHING)
        page->is_typing = false;
}

// False to leave.
static bool handle(struct code_view *page, struct screen_event event)
{
    switch (event.key) {
    case 's':
    case 'a':
        list(page, event.key == 's' ? LISTING_SOURCE : LISTING_ASSEMBLY);
        break;
    case '\t':
    case SCREEN_BACK_TAB:
        go_by_heat(page, current(page)->cost.total ? current(page) : NULL, event.key != '\t');
        break;
    case 'H':
        go_by_heat(page, NULL, false);
        break;
    case SCREEN_ENTER:
        follow_jump(page);
        break;
    case SCREEN_BACKSPACE:
        if (page->jumps.count)
            scroller_reveal(&page->scroller, page->jumps.items[--page->jumps.count]);
        break;
    case SCREEN_RIGHT:
        page->sideways = MIN(page->sideways + SIDEWAYS_STEP, SOURCE_MAX_LINE);
        break;
    case SCREEN_LEFT:
        page->sideways -= MIN(page->sideways, SIDEWAYS_STEP);
        break;
    case '/':
        page->search.count = 0;
        page->is_typing = true;
        break;
    case 'n':
        find(page, 1);
        break;
    default:
        scroller_handle(&page->scroller, event);
    }
    return event.key != 'q' && event.key != SCREEN_ESCAPE && event.key != SCREEN_CLOSED;
}

struct error *code_view_run(const struct study *study, struct annotator *annotator,
                            function_id function, enum listing_view view)
{
    CLEANUP(code_view_deinit) struct code_view page = {study};
    annotate(annotator, study, function, &page.annotation);
    list(&page, view);
    if (!page.listing.rows.count)
        return error_create("%s", *page.listing.remarks.items);
    for (bool goes_on = true; goes_on;) {
        draw(&page);
        struct screen_event event = screen_wait(SCREEN_FOR_EVER);
        if (page.is_typing)
            type(&page, event.key);
        else
            goes_on = handle(&page, event);
    }
    return NULL;
}

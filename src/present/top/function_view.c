#include "present/top/function_view.h"

#include "analyse/names.h"
#include "analyse/tally.h"
#include "present/top/brief.h"
#include "present/units.h"

#define SHARE_WIDTH 6
#define SHARE_THAT_MATTERS 0.01

static const struct key_hint hints[] = {
    {SCREEN_ESCAPE, "Esc", "Back"},
    {'w', "w", "Save"},
    {SCREEN_F(4), "F4", "Filter"},
    {SCREEN_F(6), "F6", "Sort"},
    {'z', "z", "Reset"},
    {'Z', "Z", "Pause"},
    {SCREEN_F(10), "F10", "Quit"},
    {0},
};

void function_view_init(struct function_view *view)
{
    *view = (struct function_view){.footer.hints = hints, .subject = "", .summary = "sampling…"};
}

void function_view_deinit(struct function_view *view)
{
    footer_deinit(&view->footer);
    arena_deinit(&view->texts);
    vector_deinit(&view->functions);
    vector_deinit(&view->rows);
    buffer_deinit(&view->filter);
}

static int compare_self(const void *left, const void *right)
{
    const struct hot_function *a = *(void *const *)left, *b = *(void *const *)right;
    return COMPARE(b->self, a->self) ?: COMPARE(b->total, a->total) ?: strcmp(a->name, b->name);
}

static int compare_total(const void *left, const void *right)
{
    const struct hot_function *a = *(void *const *)left, *b = *(void *const *)right;
    return COMPARE(b->total, a->total) ?: compare_self(left, right);
}

static void arrange(struct function_view *view)
{
    const char *filter = buffer_string(&view->filter);
    view->rows.count = 0;
    FOR_EACH (function, &view->functions)
        if (strcasestr(function->name, filter) || strcasestr(function->module, filter))
            vector_push(&view->rows, function);
    vector_sort(&view->rows, view->by_total ? compare_total : compare_self);
    view->scroller.count = view->rows.count;
}

static const char *keep(struct function_view *view, const char *text)
{
    return arena_copy_text(&view->texts, text, strlen(text));
}

static double seconds_of(const struct study *study)
{
    return (double)(study->selection->until - study->selection->from) / SECOND;
}

static void add_function(struct function_view *view, const struct study *study,
                         struct tally_key key, struct cost cost)
{
    const struct profile *profile = study->profile;
    CLEANUP(buffer_deinit) struct buffer name = {0};
    if (key.function)
        function_short_name(&name, profile, key.function);
    else
        buffer_add_string(&name, "[being named]");
    bool is_kernel = profile->modules.items[key.module].kind == MODULE_KERNEL;
    vector_push(&view->functions,
                {keep(view, buffer_string(&name)), keep(view, module_name(profile, key.module)),
                 share_of(cost.self, study->total), share_of(cost.total, study->total),
                 (double)cost.self / SECOND / seconds_of(study),
                 is_kernel ? STYLE_KERNEL : STYLE_PLAIN});
}

static void add_shortfall(struct buffer *text, double share, const char *what)
{
    if (share < SHARE_THAT_MATTERS)
        return;
    buffer_add_string(text, text->count ? ", " : "");
    units_share(text, share);
    buffer_add_string(text, what);
}

static void describe(struct function_view *view, const struct study *study)
{
    const struct profile *profile = study->profile;
    view->subject = keep(view, profile_get_text(profile, PROPERTY_COMMAND));
    CLEANUP(buffer_deinit) struct buffer text = {0};
    brief_percent(&text, (double)study->total / SECOND / seconds_of(study));
    buffer_format(&text, "%% CPU in the last %.0f s", ceil(seconds_of(study) - 0.5) ?: 1);
    view->summary = keep(view, buffer_string(&text));

    text.count = 0;
    add_shortfall(&text, study->quality.lost, " lost");
    add_shortfall(&text, study->quality.truncated.share, " truncated");
    add_shortfall(&text, study->quality.unnamed.share, " unnamed");
    FOR_EACH (note, &profile->notes)
        if (note->text)
            buffer_format(&text, "%s%s", text.count ? "; " : "", profile_text(profile, note->text));
    view->warning = text.count ? keep(view, buffer_string(&text)) : NULL;
}

void function_view_update(struct function_view *view, const struct study *study)
{
    arena_deinit(&view->texts);
    view->texts = (struct arena){0};
    view->functions.count = 0;
    describe(view, study);
    CLEANUP(tally_deinit) struct tally tally = {0};
    tally_build(&tally, study, BY_FUNCTION);
    for (uint32_t row = 0; row < tally.keys.count; row++) {
        struct cost cost = tally_cost(&tally, study->metric, row);
        if (cost.total)
            add_function(view, study, tally.keys.items[row], cost);
    }
    arrange(view);
}

static int bar_width(void)
{
    return screen_columns() / 8;
}

static int module_width(void)
{
    return MIN(screen_columns() / 5, 28);
}

static void draw_share(struct cell *rest, unsigned selected, double share)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    brief_percent(&text, share);
    enum style style = share >= 0.1 ? STYLE_STRONG : share ? STYLE_PLAIN : STYLE_FAINT;
    screen_text(cell_take(rest, SHARE_WIDTH), style | selected | LOOK_RIGHT, buffer_string(&text));
    cell_take(rest, 1);
}

static void draw_function(struct cell rest, unsigned selected, const struct hot_function *function)
{
    screen_text(rest, selected, "");
    draw_share(&rest, selected, function->self);
    draw_share(&rest, selected, function->total);
    draw_share(&rest, selected, function->cpu);
    for (int i = 0; i < bar_width(); i++) {
        double at = (i + 0.5) / bar_width();
        screen_text(cell_take(&rest, 1),
                    (at < function->self ? STYLE_GOOD : STYLE_FAINT) | selected,
                    at < function->self    ? "■"
                    : at < function->total ? "·"
                                           : "");
    }
    cell_take(&rest, 1);
    screen_text(cell_take(&rest, module_width()), STYLE_FAINT | selected, function->module);
    cell_take(&rest, 1);
    screen_text(rest, function->style | selected | LOOK_ELIDED, function->name);
}

static void draw_titles(const struct function_view *view, struct cell rest)
{
    screen_text(cell_take(&rest, SHARE_WIDTH + 1), view->by_total ? LOOK_BAR : LOOK_SELECTED,
                view->by_total ? " Self%" : " Self%▼");
    screen_text(cell_take(&rest, SHARE_WIDTH + 1), view->by_total ? LOOK_SELECTED : LOOK_BAR,
                view->by_total ? "Total%▼" : "Total%");
    screen_text(cell_take(&rest, SHARE_WIDTH + 2 + bar_width()), LOOK_BAR, "  CPU%");
    screen_text(cell_take(&rest, module_width() + 1), LOOK_BAR, "Module");
    screen_format(rest, LOOK_BAR, view->filter.count ? "Function [filter %.*s]" : "Function",
                  (int)view->filter.count, view->filter.items);
}

void function_view_draw(struct function_view *view, int row)
{
    struct cell rest = screen_row(row++);
    cell_take(&rest, screen_text(rest, STYLE_STRONG, view->subject));
    screen_format(rest, STYLE_PLAIN, "%s%s%s", *view->subject ? ": " : "", view->summary,
                  view->is_paused ? " [paused]" : "");
    if (view->warning)
        screen_text(screen_row(row++), STYLE_DOUBTFUL, view->warning);
    draw_titles(view, screen_row(row++));
    struct scroller *scroller = &view->scroller;
    scroller->first_row = row;
    scroller->height = screen_rows() - row - 1;
    scroller_settle(scroller);
    for (int i = 0; i < scroller->height && scroller->top + i < scroller->count; i++)
        draw_function(screen_row(row + i),
                      scroller->top + i == scroller->cursor ? LOOK_SELECTED : 0,
                      view->rows.items[scroller->top + i]);
    if (!view->functions.count && *view->subject)
        screen_text(screen_row(row), STYLE_FAINT,
                    " It has not run. `sonde record --blocked -p PID` shows where it waits.");
    footer_draw(&view->footer);
}

static struct top_request handle_key(struct function_view *view, uint32_t key)
{
    switch (key) {
    case SCREEN_ESCAPE:
    case SCREEN_LEFT:
    case 'q':
    case SCREEN_F(10):
        return (struct top_request){TOP_QUIT, key == SCREEN_F(10)};
    case 'w':
        return (struct top_request){TOP_SAVE};
    case 'z':
        return (struct top_request){TOP_REFRESH};
    case 'Z':
        view->is_paused ^= true;
        break;
    case SCREEN_F(3):
    case SCREEN_F(4):
    case '/':
    case '\\':
        footer_ask(&view->footer, "Filter", &view->filter);
        break;
    case SCREEN_F(6):
    case '>':
        view->by_total ^= true;
        break;
    default:
        break;
    }
    return (struct top_request){0};
}

struct top_request function_view_handle(struct function_view *view, struct screen_event event)
{
    struct top_request request = {0};
    if (event.key == SCREEN_NOTHING)
        return request;
    if (event.key == SCREEN_CLICK && event.row == view->scroller.first_row - 1)
        view->by_total = event.column / (SHARE_WIDTH + 1) == 1;
    else if (footer_pass(&view->footer, &event) && !scroller_handle(&view->scroller, event))
        request = handle_key(view, event.key);
    arrange(view);
    return request;
}

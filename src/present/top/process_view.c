#include "present/top/process_view.h"

// Rows keep their places for this long after the cursor has moved, so that one can be aimed at.
#define HOLD_TIME (3 * SECOND)
#define COMMAND_STEP 8

static const struct key_hint hints[] = {
    {SCREEN_F(1), "F1", "Help"},
    {SCREEN_F(2), "F2", "Funcs"},
    {SCREEN_F(3), "F3", "Search"},
    {SCREEN_F(4), "F4", "Filter"},
    {SCREEN_F(5), "F5", "Tree"},
    {SCREEN_F(6), "F6", "Sort"},
    {SCREEN_F(7), "F7", "Nice-"},
    {SCREEN_F(8), "F8", "Nice+"},
    {SCREEN_F(9), "F9", "Kill"},
    {SCREEN_F(10), "F10", "Quit"},
    {0},
};

void process_view_init(struct process_view *view, const struct overview *overview,
                       struct row_order order)
{
    *view = (struct process_view){.overview = overview, .order = order, .footer.hints = hints};
    buffer_add_string(&view->filter, order.filter ?: "");
}

void process_view_deinit(struct process_view *view)
{
    footer_deinit(&view->footer);
    menu_deinit(&view->menu);
    vector_deinit(&view->targets);
    vector_deinit(&view->rows);
    buffer_deinit(&view->search);
    buffer_deinit(&view->filter);
    free(view->user);
}

static struct task *selected_task(const struct process_view *view)
{
    return view->rows.count ? view->rows.items[view->scroller.cursor].task : NULL;
}

static void note_selection(struct process_view *view)
{
    scroller_settle(&view->scroller);
    view->selected = view->rows.count ? selected_task(view)->identity : (struct task_identity){0};
}

static void arrange(struct process_view *view, bool is_held)
{
    view->order.filter = buffer_string(&view->filter);
    task_rows_build(&view->rows, view->overview, &view->order, is_held);
    view->scroller.count = view->rows.count;
    bool follows = view->follows;
    view->follows = false;
    for (size_t i = 0; (follows || is_held) && i < view->rows.count; i++) {
        if (task_is_same(view->rows.items[i].task->identity, view->selected)) {
            scroller_reveal(&view->scroller, i);
            view->follows = follows;
        }
    }
    note_selection(view);
}

void process_view_update(struct process_view *view)
{
    bool is_choosing_signal = view->menu.title && view->menu_kind == MENU_SIGNAL;
    arrange(view, is_choosing_signal || clock_now() < view->moved_at + HOLD_TIME);
}

static void rearrange(struct process_view *view)
{
    view->moved_at = 0;
    arrange(view, false);
}

static void sort_by(struct process_view *view, enum task_column column, bool is_inverted)
{
    view->order.sorted = column;
    view->order.is_inverted = is_inverted;
    view->scroller.cursor = 0;
    rearrange(view);
}

static void search_from(struct process_view *view, size_t first)
{
    for (size_t i = 0; view->search.count && i < view->rows.count; i++) {
        size_t row = (first + i) % view->rows.count;
        if (task_matches(view->rows.items[row].task, buffer_string(&view->search))) {
            scroller_reveal(&view->scroller, row);
            note_selection(view);
            view->follows = true;
            return;
        }
    }
    if (view->search.count)
        footer_say(&view->footer, STYLE_BAD, "no process matches");
}

void process_view_choose_targets(struct process_view *view)
{
    view->targets.count = 0;
    FOR_EACH (row, &view->rows)
        if (row->task->marks.is_tagged)
            vector_push(&view->targets, row->task->identity);
    if (!view->targets.count && view->rows.count)
        vector_push(&view->targets, view->selected);
}

static struct top_request ask(struct process_view *view, enum top_request_kind kind, int value)
{
    process_view_choose_targets(view);
    view->follows = true;
    return (struct top_request){view->targets.count ? kind : TOP_NOTHING, value};
}

static struct top_request handle_menu(struct process_view *view, struct screen_event event)
{
    const struct menu_item *item = menu_handle(&view->menu, event);
    if (!item)
        return (struct top_request){0};
    if (view->menu_kind == MENU_SIGNAL)
        return (struct top_request){TOP_SIGNAL, item->value};
    if (view->menu_kind == MENU_SORT) {
        sort_by(view, item->value, false);
    } else {
        free(view->user);
        view->order.user = view->user = item->value ? string_copy(item->text) : NULL;
        rearrange(view);
    }
    return (struct top_request){0};
}

static bool handle_movement(struct process_view *view, struct screen_event event)
{
    if (event.key == SCREEN_CLICK && event.row == view->scroller.first_row - 1) {
        enum task_column column = process_view_column_at(view, event.column);
        if (column != TASK_COLUMNS)
            sort_by(view, column, column == view->order.sorted && !view->order.is_inverted);
    } else if (event.key == SCREEN_RIGHT) {
        view->command_offset += COMMAND_STEP;
    } else if (event.key == SCREEN_LEFT) {
        view->command_offset -= MIN(view->command_offset, COMMAND_STEP);
    } else if (event.key != 'k' && scroller_handle(&view->scroller, event)) {
        note_selection(view);
        view->follows = false;
        view->moved_at = clock_now();
    } else {
        return false;
    }
    return true;
}

// NULL for a key that switches nothing.
static bool *switch_of(struct process_view *view, uint32_t key)
{
    struct task *task = selected_task(view);
    switch (key) {
    case SCREEN_F(5):
        return &view->order.is_tree;
    case 'I':
        return &view->order.is_inverted;
    case 'K':
        return &view->order.hides_kernel_threads;
    case 'p':
        return &view->shows_folders;
    case 'F':
        return &view->follows;
    case 'Z':
        return &view->is_paused;
    case '+':
        return task && view->order.is_tree ? &task->marks.is_collapsed : NULL;
    default:
        return NULL;
    }
}

static void handle_view_key(struct process_view *view, uint32_t key)
{
    static const struct {
        uint32_t key;
        enum task_column column;
    } sort_keys[] = {{'P', TASK_CPU},
                     {'M', TASK_RESIDENT},
                     {'T', TASK_TIME},
                     {'N', TASK_PID},
                     {'G', TASK_GROWTH}};
    for (size_t i = 0; i < ARRAY_LENGTH(sort_keys); i++)
        if (sort_keys[i].key == key)
            sort_by(view, sort_keys[i].column, false);
    bool *setting = switch_of(view, key);
    if (setting) {
        *setting = !*setting;
        view->follows |= key == '+';
        rearrange(view);
    }
}

static void tag(struct process_view *view)
{
    if (view->rows.count)
        selected_task(view)->marks.is_tagged ^= true;
    handle_movement(view, (struct screen_event){SCREEN_DOWN});
}

static struct top_request handle_key(struct process_view *view, uint32_t key)
{
    switch (key) {
    case SCREEN_F(1):
        process_view_show_help();
        break;
    case SCREEN_F(2):
        return ask(view, TOP_FUNCTIONS, 0);
    case 'A':
        view->targets.count = 0;
        return (struct top_request){TOP_FUNCTIONS};
    case 'w':
        return ask(view, TOP_SAVE, 0);
    case SCREEN_F(3):
        if (view->footer.line != &view->search || !view->footer.prompt)
            view->search.count = 0;
        footer_ask(&view->footer, "Search", &view->search);
        search_from(view, view->scroller.cursor + 1);
        break;
    case 'n':
        search_from(view, view->scroller.cursor + 1);
        break;
    case SCREEN_F(4):
        footer_ask(&view->footer, "Filter", &view->filter);
        break;
    case SCREEN_F(6):
    case SCREEN_F(9):
    case 'u':
        process_view_open_menu(view, key == 'u'           ? MENU_USER
                                     : key == SCREEN_F(6) ? MENU_SORT
                                                          : MENU_SIGNAL);
        break;
    case SCREEN_F(7):
    case SCREEN_F(8):
        return ask(view, TOP_RENICE, key == SCREEN_F(7) ? -1 : 1);
    case SCREEN_F(10):
        return (struct top_request){TOP_QUIT};
    case 'H':
        view->order.has_threads ^= true;
        view->moved_at = 0;
        return (struct top_request){TOP_REFRESH};
    case ' ':
        tag(view);
        break;
    case 'U':
        FOR_EACH (task, view->overview->tasks)
            (*task)->marks.is_tagged = false;
        break;
    case SCREEN_ESCAPE:
        view->filter.count = 0;
        view->follows = false;
        rearrange(view);
        break;
    default:
        handle_view_key(view, key);
    }
    return (struct top_request){0};
}

// The letters are htop's, for terminals that keep the function keys to themselves.
static uint32_t main_spelling(uint32_t key)
{
    static const struct {
        uint32_t key;
        const char *others;
    } spellings[] = {
        {SCREEN_F(1), "h?"}, {SCREEN_F(2), "f\n"},  {SCREEN_F(3), "/"}, {SCREEN_F(4), "\\"},
        {SCREEN_F(5), "t"},  {SCREEN_F(6), "<>.,"}, {SCREEN_F(7), "]"}, {SCREEN_F(8), "["},
        {SCREEN_F(9), "k"},  {SCREEN_F(10), "q"},   {'+', "-="},
    };
    for (size_t i = 0; key && key <= '~' && i < ARRAY_LENGTH(spellings); i++)
        if (strchr(spellings[i].others, (int)key))
            return spellings[i].key;
    return key;
}

struct top_request process_view_handle(struct process_view *view, struct screen_event event)
{
    if (event.key == SCREEN_NOTHING)
        return (struct top_request){0};
    if (!view->footer.prompt && !view->menu.title && event.key >= '1' && event.key <= '9')
        handle_key(view, SCREEN_F(3));
    if (!footer_pass(&view->footer, &event)) {
        if (view->footer.line == &view->filter)
            rearrange(view);
        else if (view->footer.prompt)
            search_from(view, view->scroller.cursor);
        return (struct top_request){0};
    }
    if (view->menu.title)
        return handle_menu(view, event);
    if (handle_movement(view, event))
        return (struct top_request){0};
    if (event.key != SCREEN_F(3))
        view->footer.prompt = NULL;
    return handle_key(view, main_spelling(event.key));
}

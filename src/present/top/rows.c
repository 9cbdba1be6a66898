#include "present/top/rows.h"

#include "base/id_map.h"

#define MAX_DRAWN_DEPTH 24

static bool matches_word(const struct task *task, const char *word)
{
    char *end;
    return strcasestr(task_command(task), word) || strcasestr(task->name, word) ||
           (strtol(word, &end, 10) == task_number(task->identity) && !*end);
}

bool task_matches(const struct task *task, const char *text)
{
    AUTO_FREE char *words = string_copy(text);
    for (char *rest = words, *word; (word = strsep(&rest, "|"));)
        if (*word && matches_word(task, word))
            return true;
    return false;
}

// `processes` holds those that are listed so far, since a thread goes where its process goes.
static bool is_listed(const struct task *task, const struct row_order *order,
                      const struct id_map *processes)
{
    if ((order->hides_kernel_threads && task->is_kernel_thread) ||
        (order->user && (!task->user || strcmp(task->user, order->user) != 0)) ||
        (task->identity.tid && !order->has_threads))
        return false;
    return !order->filter || !*order->filter || task_matches(task, order->filter) ||
           (task->identity.tid && id_map_get(processes, task->identity.pid));
}

static int compare_numbers(const struct task_row *a, const struct task_row *b)
{
    int order = COMPARE(task_number(a->task->identity), task_number(b->task->identity));
    return order ? order : COMPARE(a->task->identity.tid, b->task->identity.tid);
}

static int compare_keys(const void *left, const void *right, void *unused)
{
    const struct task_row *a = left, *b = right;
    return a->key != b->key ? COMPARE(a->key, b->key) : compare_numbers(a, b);
}

static int compare_texts(const void *left, const void *right, void *context)
{
    const struct task_row *a = left, *b = right;
    const struct row_order *order = context;
    int result = strcasecmp(task_text(a->task, order->sorted) ?: "",
                            task_text(b->task, order->sorted) ?: "");
    return !result ? compare_numbers(a, b) : order->is_inverted ? -result : result;
}

static void sort(struct task_rows *rows, struct row_order order, double memory_size,
                 bool keeps_places)
{
    const struct task_column_form *column = &task_columns[order.sorted];
    double sign = column->is_largest_first == order.is_inverted ? 1 : -1;
    FOR_EACH (row, rows) {
        double place = row->task->marks.place ? (double)row->task->marks.place : NAN;
        double key = keeps_places ? place : sign * task_value(row->task, order.sorted, memory_size);
        row->key = isnan(key) ? INFINITY : key;
    }
    if (rows->count)
        qsort_r(rows->items, rows->count, sizeof *rows->items,
                column->kind == CELL_TEXT && !keeps_places ? compare_texts : compare_keys, &order);
}

struct branch {
    struct task_row row;
    struct branch *parent, *child, *sibling;
};

static struct branch *parent_of(const struct task *task, const struct id_map *processes,
                                struct branch *root)
{
    struct branch *parent = id_map_get(processes, (uint64_t)task_value(task, TASK_PARENT, 0));
    // One that began later has only been given the parent's number.
    if (!parent || parent->row.task->identity.start > task->identity.start)
        return root;
    // Between those of one tick, reused numbers could even close a ring.
    for (const struct branch *above = parent;
         above && above != root && above->row.task->identity.start == task->identity.start;
         above = above->parent)
        if (above->row.task == task)
            return root;
    return parent;
}

static void link_branches(struct branch *branches, const struct task_rows *rows,
                          struct branch *root)
{
    CLEANUP(id_map_deinit) struct id_map processes = {0};
    for (size_t i = 0; i < rows->count; i++) {
        branches[i].row = rows->items[i];
        if (!rows->items[i].task->identity.tid)
            id_map_put(&processes, rows->items[i].task->identity.pid, &branches[i]);
    }
    for (size_t i = rows->count; i--;) {
        struct branch *parent = parent_of(branches[i].row.task, &processes, root);
        branches[i].parent = parent;
        branches[i].sibling = parent->child;
        parent->child = &branches[i];
    }
}

static void arrange_as_tree(struct task_rows *rows)
{
    AUTO_FREE struct branch *branches = NEW_ARRAY(struct branch, rows->count + 1);
    struct branch *root = &branches[rows->count];
    link_branches(branches, rows, root);
    rows->count = 0;
    for (struct branch *at = root->child; at;) {
        struct task_row *row = &at->row;
        row->has_children = at->child;
        if (at->parent != root) {
            row->depth = MIN(at->parent->row.depth + 1, MAX_DRAWN_DEPTH);
            row->branches = at->parent->row.branches | (uint64_t) !!at->sibling << (row->depth - 1);
        }
        vector_push(rows, *row);
        if (at->child && !row->task->marks.is_collapsed) {
            at = at->child;
            continue;
        }
        while (at != root && !at->sibling)
            at = at->parent;
        at = at->sibling;
    }
}

void task_rows_build(struct task_rows *rows, const struct overview *overview,
                     const struct row_order *order, bool keeps_places)
{
    CLEANUP(id_map_deinit) struct id_map processes = {0};
    rows->count = 0;
    FOR_EACH (task, overview->tasks) {
        if (!is_listed(*task, order, &processes))
            continue;
        vector_push(rows, {*task});
        if (order->has_threads && !(*task)->identity.tid)
            id_map_put(&processes, (*task)->identity.pid, *task);
    }
    sort(rows, *order, system_memory_size(overview->now), keeps_places);
    if (order->is_tree)
        arrange_as_tree(rows);
    for (size_t i = 0; i < rows->count; i++)
        rows->items[i].task->marks.place = i + 1;
}

static const char *without_folder(const char *command)
{
    const char *slash = *command == '/' ? memrchr(command, '/', strcspn(command, " ")) : NULL;
    return slash ? slash + 1 : command;
}

void task_row_add_command(struct buffer *into, const struct task_row *row, bool with_folder)
{
    const struct task *task = row->task;
    for (uint32_t level = 0; level < row->depth; level++) {
        bool goes_on = row->branches >> level & 1, is_own = level + 1 == row->depth;
        buffer_add_string(into, is_own ? (goes_on ? "├─ " : "└─ ") : (goes_on ? "│  " : "   "));
    }
    if (row->has_children && task->marks.is_collapsed)
        buffer_add_string(into, "+ ");
    if (task->command) {
        buffer_add_string(into, with_folder ? task->command : without_folder(task->command));
        return;
    }
    // As ps and pstree mark them.
    buffer_add_byte(into, task->identity.tid ? '{' : '[');
    buffer_add_string(into, task->name);
    buffer_add_byte(into, task->identity.tid ? '}' : ']');
}

// The menus and the help of the list of processes.
#include <signal.h>

#include "base/string_table.h"
#include "present/terminal/pager.h"
#include "present/top/process_view.h"

#define LAST_STANDARD_SIGNAL 31

static void open_sort_menu(struct process_view *view)
{
    menu_open(&view->menu, "Sort by");
    for (enum task_column column = 0; column < TASK_COLUMNS; column++)
        menu_add(&view->menu, column, column == view->order.sorted, "%-8s%s",
                 task_columns[column].title, task_columns[column].meaning);
}

static void open_signal_menu(struct process_view *view)
{
    process_view_choose_targets(view);
    if (!view->targets.count)
        return;
    if (view->targets.count > 1)
        menu_open(&view->menu, "Signal %zu tagged", view->targets.count);
    FOR_EACH (row, &view->rows)
        if (!view->menu.title && task_is_same(row->task->identity, view->targets.items[0]))
            menu_open(&view->menu, "Signal %d %.15s", row->task->identity.pid, row->task->name);
    for (int number = 1; number <= LAST_STANDARD_SIGNAL; number++)
        menu_add(&view->menu, number, number == SIGTERM, "%2d SIG%s", number, sigabbrev_np(number));
}

static void open_user_menu(struct process_view *view)
{
    CLEANUP(string_table_deinit) struct string_table users = {0};
    FOR_EACH (task, view->overview->tasks)
        if ((*task)->user)
            string_table_intern(&users, (*task)->user, strlen((*task)->user));
    menu_open(&view->menu, "Show those of");
    menu_add(&view->menu, false, true, "all users");
    FOR_EACH (user, &users)
        menu_add(&view->menu, true, view->order.user && strcmp(view->order.user, user->text) == 0,
                 "%s", user->text);
}

void process_view_open_menu(struct process_view *view, int kind)
{
    view->menu_kind = kind;
    if (kind == MENU_SORT)
        open_sort_menu(view);
    else if (kind == MENU_SIGNAL)
        open_signal_menu(view);
    else
        open_user_menu(view);
}

void process_view_show_help(void)
{
    pager_show("sonde top",
               "Enter F2 f  hot functions of the process    A      those of the machine\n"
               "            and there, w saves a recording of the last five minutes\n"
               "F3 /        search; F3 or n for the next    F4 \\   filter; Esc clears it\n"
               "F5 t        tree; + or - folds a branch     u      one user's processes\n"
               "F6 >        choose the column to sort by    I      invert the order\n"
               "P M T N G   sort by CPU, memory, time, PID or growth; or click a title\n"
               "F7 ] F8 [   raise or lower the priority     F9 k   send a signal\n"
               "Space U     tag a process; untag all        F      follow the process\n"
               "H K         threads; kernel threads         p ← →  paths; scroll commands\n"
               "Z           pause                           F10 q  quit\n"
               "\n"
               "CPU bars    green user, cyan kernel, red stolen, yellow waiting for I/O\n"
               "Mem bar     green in use, yellow cache that can be dropped\n"
               "Stall       the share of the last 10 s in which tasks waited for each\n"
               "CPU%        100 is one whole CPU\n"
               "RES/s       the growth of resident memory, over the last 5 to 10 s\n"
               "RD/s WR/s   bytes read from disks, and written for them\n"
               "S           R running, S sleeping, D waiting for a device, T stopped,\n"
               "            Z ended but not waited for, I idle\n"
               "-           unknown, such as the I/O of another user's process\n");
}

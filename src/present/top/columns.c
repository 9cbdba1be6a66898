#include "present/top/columns.h"

#include "present/top/brief.h"

#define ALWAYS 100

const struct task_column_form task_columns[TASK_COLUMNS] = {
    [TASK_PID] = {"PID", "pid", "process or thread ID", CELL_WHOLE, 5, ALWAYS},
    [TASK_PARENT] = {"PPID", "ppid", "parent's ID", CELL_WHOLE, 5, 1},
    [TASK_USER] = {"USER", "user", "effective user", CELL_TEXT, 8, 12},
    [TASK_PRIORITY] = {"PRI", "priority", "kernel's priority", CELL_WHOLE, 4, 2},
    [TASK_NICE] = {"NI", "nice", "nice value", CELL_WHOLE, 3, 9},
    [TASK_THREADS] = {"THR", "threads", "number of threads", CELL_WHOLE, 4, 5, true},
    [TASK_VIRTUAL] = {"VIRT", "virtual", "address space", CELL_BYTES, 5, 4, true},
    [TASK_RESIDENT] = {"RES", "resident", "resident memory", CELL_BYTES, 5, 14, true},
    [TASK_SHARED] = {"SHR", "shared", "RES in files or shared", CELL_BYTES, 5, 3, true},
    [TASK_GROWTH] = {"RES/s", "growth", "growth of RES", CELL_CHANGE, 6, 10, true},
    [TASK_STATE] = {"S", "state", "state", CELL_LETTER, 1, 13},
    [TASK_CPU] = {"CPU%", "cpu_percent", "100 is one CPU", CELL_PERCENT, 5, 15, true},
    [TASK_MEMORY] = {"MEM%", "memory_percent", "share of memory", CELL_PERCENT, 5, 7, true},
    [TASK_READ] = {"RD/s", "disk_read", "read from disks", CELL_BYTES, 5, 8, true},
    [TASK_WRITE] = {"WR/s", "disk_write", "written for disks", CELL_BYTES, 5, 8, true},
    [TASK_GPU_MEMORY] = {"GPU", "gpu_memory", "memory on GPUs", CELL_BYTES, 5, 11, true},
    [TASK_TIME] = {"TIME+", "cpu_seconds", "CPU time so far", CELL_TIME, 8, 6, true},
    [TASK_COMMAND] = {"Command", "command", "command line", CELL_TEXT, 0, ALWAYS},
};

double task_value(const struct task *task, enum task_column column, double memory_size)
{
    switch (column) {
    case TASK_PID:
        return task_number(task->identity);
    case TASK_PARENT:
        return task->identity.tid ? task->identity.pid : task->parent;
    case TASK_PRIORITY:
        return task->priority;
    case TASK_NICE:
        return task->nice;
    case TASK_THREADS:
        return task->threads;
    case TASK_VIRTUAL:
        return figure_real(task->virtual_size);
    case TASK_RESIDENT:
        return figure_real(task->resident);
    case TASK_SHARED:
        return figure_real(task->shared);
    case TASK_GROWTH:
        return task->growth;
    case TASK_STATE:
        return task->state;
    case TASK_CPU:
        return task->cpu;
    case TASK_MEMORY:
        return figure_real(task->resident) / memory_size;
    case TASK_READ:
        return task->read_rate;
    case TASK_WRITE:
        return task->write_rate;
    case TASK_GPU_MEMORY:
        return figure_real(task->gpu_memory);
    case TASK_TIME:
        return figure_real(task->cpu_time);
    default:
        return NAN;
    }
}

const char *task_text(const struct task *task, enum task_column column)
{
    return column == TASK_USER ? task->user : task_command(task);
}

void task_add_cell(struct buffer *into, const struct task *task, enum task_column column,
                   double memory_size)
{
    static void (*const add_figure[])(struct buffer *, double) = {
        [CELL_WHOLE] = brief_whole,   [CELL_PERCENT] = brief_percent, [CELL_BYTES] = brief_bytes,
        [CELL_CHANGE] = brief_change, [CELL_TIME] = brief_time,
    };
    enum cell_kind kind = task_columns[column].kind;
    if (kind == CELL_TEXT)
        buffer_add_string(into, task_text(task, column) ?: "-");
    else if (kind == CELL_LETTER)
        buffer_add_byte(into, task->state);
    else
        add_figure[kind](into, task_value(task, column, memory_size));
}

static int pid_width(const struct tasks *tasks)
{
    int highest = 0, width = task_columns[TASK_PID].width;
    FOR_EACH (task, tasks)
        highest = MAX(highest, task_number((*task)->identity));
    for (highest /= 100000; highest; highest /= 10)
        width++;
    return width;
}

static int room_for_command(const int *widths, int screen_width)
{
    for (int column = 0; column < TASK_COMMAND; column++)
        screen_width -= widths[column] ? widths[column] + 1 : 0;
    return screen_width;
}

void task_fit_columns(int *widths, const struct overview *overview, enum task_column sorted,
                      int screen_width, int wanted)
{
    for (int column = 0; column < TASK_COLUMNS; column++)
        widths[column] = task_columns[column].width;
    widths[TASK_PID] = widths[TASK_PARENT] = pid_width(overview->tasks);
    if (!overview->gpus && sorted != TASK_GPU_MEMORY)
        widths[TASK_GPU_MEMORY] = 0;
    for (int need = 0; need < ALWAYS && room_for_command(widths, screen_width) < wanted; need++)
        for (enum task_column column = 0; column < TASK_COLUMNS; column++)
            if (task_columns[column].need == need && column != sorted)
                widths[column] = 0;
    widths[TASK_COMMAND] = MAX(room_for_command(widths, screen_width), 1);
}

// The columns of the list of processes. Sorting, the screen, text and JSON all read this one table.
#pragma once

#include "analyse/overview.h"
#include "base/buffer.h"
#include "present/terminal.h"

enum task_column {
    TASK_PID,
    TASK_PARENT,
    TASK_USER,
    TASK_PRIORITY,
    TASK_NICE,
    TASK_THREADS,
    TASK_VIRTUAL,
    TASK_RESIDENT,
    TASK_SHARED,
    TASK_GROWTH,
    TASK_STATE,
    TASK_CPU,
    TASK_MEMORY,
    TASK_READ,
    TASK_WRITE,
    TASK_GPU_MEMORY,
    TASK_TIME,
    TASK_COMMAND,
    TASK_COLUMNS,
};

// In the order above.
#define TASK_COLUMN_NAMES                                                                          \
    "pid|ppid|user|priority|nice|threads|virt|res|shr|growth|state|cpu|mem|read|write|gpu|time|"   \
    "command"

enum cell_kind {
    CELL_TEXT,
    CELL_LETTER,
    CELL_WHOLE,
    CELL_PERCENT,
    CELL_BYTES,
    CELL_CHANGE,
    CELL_TIME,
};

struct task_column_form {
    const char *title, *json_key, *meaning;
    enum cell_kind kind;
    int width;
    int need; // on a narrow screen, the columns with the least go first
    bool is_largest_first;
};

extern const struct task_column_form task_columns[TASK_COLUMNS];

// NaN if it is unknown, or text. `memory_size` is what a share of the memory is of.
double task_value(const struct task *task, enum task_column column, double memory_size);
// Of a CELL_TEXT. It is not escaped, and NULL if it is unknown.
const char *task_text(const struct task *task, enum task_column column);
// Adds the cell as people read it, not escaped and not padded.
void task_add_cell(struct buffer *into, const struct task *task, enum task_column column,
                   double memory_size);

// The widths for these tasks in so many columns, with a space after each; 0 leaves a column out.
// The command gets what remains, which is `wanted` or more if possible.
void task_fit_columns(int *widths, const struct overview *overview, enum task_column sorted,
                      int screen_width, int wanted);

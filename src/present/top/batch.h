// One refresh of `sonde top` for scripts.
#pragma once

#include "base/output.h"
#include "present/top/meters.h"
#include "present/top/rows.h"

void top_write_text(struct output *output, const struct overview *overview,
                    const struct meters *meters, const struct task_rows *rows,
                    enum task_column sorted);
// One object, on one line.
void top_write_json(struct output *output, const struct overview *overview,
                    const struct task_rows *rows);

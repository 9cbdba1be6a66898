// gprof's two tables. The study must have the metric `calls`.
#pragma once

#include "analyse/call_graph.h"
#include "present/report.h"

void call_tables_write_flat(struct output *output, const struct study *study,
                            const struct call_graph *graph, const struct report_options *options);
void call_tables_write_graph(struct output *output, const struct study *study,
                             const struct call_graph *graph, const struct report_options *options);
// The member `call_graph`.
void call_tables_add_json(struct json *json, const struct study *study);

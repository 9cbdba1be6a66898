// pprof's gzipped protocol buffer, which Go and most continuous profilers write.
#pragma once

#include "formats/format.h"

// The labels that say which thread a sample is of.
#define PPROF_LABEL_PID "pid"
#define PPROF_LABEL_TID "tid"
#define PPROF_LABEL_THREAD "thread"

// Defines the metric that a sample type stands for.
metric_id pprof_metric(struct profile *profile, const char *type, const char *unit);
const char *pprof_type_name(const struct profile *profile, metric_id metric);
const char *pprof_unit_name(const struct profile *profile, metric_id metric);

MUST_USE struct error *pprof_import(struct profile *profile, struct bytes input,
                                    const struct import_options *options);
MUST_USE struct error *pprof_export(struct profile *profile, const struct selection *selection,
                                    struct output *output);

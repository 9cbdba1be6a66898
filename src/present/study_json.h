// The pieces of JSON that reports and differences have in common.
#pragma once

#include "analyse/study.h"
#include "base/json.h"

// A stored value with its metric's decimals applied.
void json_metric_value(struct json *json, const char *key, const struct profile *profile,
                       metric_id metric, int64_t value);
// The members `name` and `module`.
void json_function(struct json *json, const struct profile *profile, function_id function);
// The members `totals` and `quality`, and `idle`, `losses` and `notes` where there are any.
void json_study(struct json *json, const struct study *study);
// The members `file` and `line`.
void json_line(struct json *json, const struct profile *profile, site_id line);
// The member `thread`, and perhaps `tid`.
void json_thread(struct json *json, const struct profile *profile, track_id thread,
                 bool with_number);

// The members `wakeups` and `errors`, each only if there are any.
MUST_USE struct error *json_wakeups(struct json *json, const struct study *study);
MUST_USE struct error *json_faults(struct json *json, const struct study *study);

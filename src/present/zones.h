// Zones and frames, as text and as JSON. Each writes nothing if there are none.
#pragma once

#include "analyse/study.h"
#include "base/json.h"

#define SLOW_FRAMES_IN_BRIEF 3
#define SLOW_FRAMES_IN_FULL 10

// Both say in `*count` how many there are. With `most_rows` at 0, there is no limit.
MUST_USE struct error *zones_write_text(struct output *output, const struct study *study,
                                        size_t most_rows, size_t *count);
MUST_USE struct error *frames_write_text(struct output *output, const struct study *study,
                                         size_t most_slow, size_t *count);

// The members `zones` and `frames`.
MUST_USE struct error *zones_write_json(struct json *json, const struct study *study);
MUST_USE struct error *frames_write_json(struct json *json, const struct study *study,
                                         bool with_durations);

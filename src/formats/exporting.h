// What the exporters share.
#pragma once

#include "analyse/weights.h"

struct metric_list {
    VECTOR_FIELDS(metric_id);
};

// The metrics that have weight, at most `limit`, with the chosen one first. The caller frees the
// items. It is an error if the chosen one has none.
MUST_USE struct error *export_metrics(struct metric_list *metrics, const struct profile *profile,
                                      const struct weights *weights, metric_id chosen,
                                      size_t limit);
struct error *export_no_weight(const struct profile *profile, metric_id metric);

// For formats of whole numbers: a metric with fractions is counted in parts, as `samples/1000`.
void export_add_parts_suffix(struct buffer *name, const struct profile *profile, metric_id metric);
// The name with that suffix, as one word.
void export_add_event_name(struct buffer *into, const struct profile *profile, metric_id metric);
// With that many decimals, less the zeros at the end.
void export_add_fixed(struct buffer *into, int64_t value, unsigned decimals);
// As text that stays on its line.
void export_add_text(struct buffer *into, const char *text);

// By function, for the caller to free: where it is declared, or else the file of its first line.
string_id *export_function_files(const struct profile *profile);
// The process that a track belongs to, or else its outermost track.
track_id export_process_of(const struct profile *profile, track_id track);
// By track, for the caller to free: its own number, unless another track of its kind has that.
uint32_t *export_track_numbers(const struct profile *profile);
// The command that was recorded, or else "sonde".
const char *export_title(const struct profile *profile);

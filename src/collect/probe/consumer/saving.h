// --save: counts and sums by stack, as a recording. It holds all that was ever added, whatever the
// script has cleared or truncated.
#pragma once

#include "collect/probe/consumer/value.h"

struct saving;

// It fails if the plan has nothing to save. It sets `*saving` even then.
MUST_USE struct error *saving_create(const char *path, const char *title, const struct plan *plan,
                                     struct stacks *stacks, struct saving **saving);
// A recording that was never finished is removed.
void saving_destroy(struct saving *saving);

// Passes over aggregations of other kinds. `time` is 0 where it is not known.
void saving_add(struct saving *saving, const struct aggregation *aggregation,
                const struct value *keys, const uint64_t *words, uint64_t time);
// After stacks_finish().
MUST_USE struct error *saving_finish(struct saving *saving, uint64_t lost_count);

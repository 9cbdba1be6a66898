// Numbers as people read them. Each function adds its text to a buffer.
#pragma once

#include "profile/profile.h"

// 1,234,567
void units_count(struct buffer *into, int64_t count);
// Three significant digits: 789, 45.6k, 1.23M.
void units_rounded_count(struct buffer *into, double count);
// Likewise: 1.23 s, 45.6 ms, 789 ns.
void units_time(struct buffer *into, double nanoseconds);
// Likewise: 512 B, 1.50 KiB, 20.0 MiB.
void units_bytes(struct buffer *into, double bytes);
// 0.123 gives 12.3%. A share that is neither none nor all never looks it: <0.1%, >99.9%.
void units_share(struct buffer *into, double share);

// A stored value in its metric's unit, rounded if it is a time or a size.
void units_value(struct buffer *into, const struct profile *profile, metric_id id, int64_t value);
// A stored value in full, with no unit and no commas: 1234 with 2 decimals gives 12.34.
void units_exact(struct buffer *into, int64_t value, uint32_t decimals);

static inline double share_of(int64_t part, int64_t whole)
{
    return whole ? (double)part / (double)whole : 0;
}

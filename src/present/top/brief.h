// Figures in the few columns that a list of processes can spare. NaN is unknown, and shows as "-".
// They are written for thousands of rows at a time, so none goes through printf.
#pragma once

#include "base/buffer.h"

void brief_whole(struct buffer *into, double value);
// 0.123 gives 12.3.
void brief_percent(struct buffer *into, double share);
// In five columns at most: 512, 1.50K, 20.0M, 300G.
void brief_bytes(struct buffer *into, double bytes);
// The same with its sign.
void brief_change(struct buffer *into, double bytes);
// In eight columns at most: 1:02.50, 3h02:01, 12d03h.
void brief_time(struct buffer *into, double nanoseconds);

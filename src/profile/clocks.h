// Turns times on other clocks (other hosts, time namespaces) into the recording's own.
#pragma once

#include "profile/profile.h"

struct clocks {
    VECTOR_FIELDS(struct clock_point); // by clock, then by local time
};

void clocks_init(struct clocks *clocks, const struct profile *profile);
void clocks_deinit(struct clocks *clocks);

// Linear between a clock's points, and a fixed offset before the first and after the last.
// A later time never becomes an earlier one.
uint64_t clocks_correct(const struct clocks *clocks, uint32_t clock, uint64_t local);

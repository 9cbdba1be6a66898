// The value of --time.
#pragma once

#include "analyse/selection.h"

// "FROM,TO" or "FROM-TO", of which either may be left out. Each is a time from the start of the
// recording, or a share of it such as 10%; "10%/3" is its third tenth. As in perf, times may also
// be read off the recording's clock, which is taken to be so if the first is longer than the
// recording and not before its start.
MUST_USE struct error *time_range_select(const char *text, struct time_range recording,
                                         struct selection *selection);

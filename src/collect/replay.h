// Gives each of several runs of a program the same standard input. A file is wound back. What
// comes through a pipe or a socket is passed on as it arrives, and kept for the next run.
#pragma once

#include "base/error.h"

struct replay {
    bool is_stream;
    off_t start;      // in a file; negative for anything else
    int source, kept; // of a stream
    pid_t relay;
};

MUST_USE struct error *replay_init(struct replay *replay);
void replay_deinit(struct replay *replay);
// Before each run. It may replace sonde's own standard input, which the program inherits.
MUST_USE struct error *replay_rewind(struct replay *replay);

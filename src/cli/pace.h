// The beat of a command that reports again and again, until it has done enough or is interrupted.
#pragma once

#include "base/clock.h"
#include "base/compiler.h"

#define PACE_SHORTEST (10 * MILLISECOND)

// From now on, Ctrl-C and SIGTERM end the reports and not sonde. Call it before any thread starts.
void pace_start(uint64_t interval);
// Waits for the next beat; false at an interruption. Beats that were missed count as one.
bool pace_wait(void);

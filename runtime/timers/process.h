// The life of the runtime in a process.
#pragma once

#include <stdbool.h>

// Starts the runtime, unless that has happened: other libraries' constructors run before its own.
// True if a recorder listens.
bool process_is_sampled(void);

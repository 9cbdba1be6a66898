// Writes the calling thread's entries and exits into its ring. A signal handler may do so in the
// middle of another write.
#pragma once

#include "wire/calls.h"

extern bool is_tracing __attribute__((visibility("hidden")));

void trace_start(struct call_board *board);
// `flags` is EVENT_IS_ENTRY or 0.
void trace_add(const struct call_path *path, uint64_t flags);
void trace_forget_thread(void);

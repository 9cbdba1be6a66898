// The target's end of the shared memory. All but segment_attach() is safe in a signal handler.
#pragma once

#include "wire/segment.h"

// Attaches the segment that the environment names, if that is possible, and from then on keeps the
// runtime in the environment of the programs that this one starts.
void segment_attach(size_t size);
// NULL unless a recorder listens.
struct shared_segment *segment(void);

// In the child of a fork: gives the segment up if the recorder cannot follow this process.
void segment_follow_fork(void);
// For one who waits for the recorder. If it is gone, the segment is closed.
void segment_check_recorder(void);

// For a process in which the runtime must make no more system calls.
void segment_withdraw(void);
bool segment_is_withdrawn(void);

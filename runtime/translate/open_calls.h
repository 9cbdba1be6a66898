// Finds the call path again when control does not simply return: after longjmp(), an exception or
// a switch of stacks. Calls that may still return are then parked, for any thread to find by where
// their return address lies. All of this needs the engine's lock.
#pragma once

#include "translate/thread.h"

void open_calls_init(void);
// A call that no instruction made: that of a signal's handler.
void open_calls_push(struct thread *thread, uint64_t slot, uint64_t return_address);
// For a return to the thread's `pc` that the latest open call does not explain.
void open_calls_return(struct thread *thread, uint64_t slot);
// For a computed jump to its `pc`. False if it stays in its frame, as most do.
bool open_calls_jump(struct thread *thread);
// Before the thread changes its root.
void open_calls_park(struct thread *thread);

// Processes, and the roots of their threads' call paths. Collection is switched by moving a thread
// to another root, so that translated code never has to ask.
#pragma once

#include "translate/thread.h"

// The process whose memory this is. A child that shares it has a record of its own.
extern struct process_record *translated_process;

// These need the engine's lock.
void roots_start_process(struct thread *thread, bool has_own_memory);
// Gives a new thread its root. Its path is still to be set.
void roots_start_thread(struct thread *thread);

// Moves the thread if the state of collection has changed.
void roots_update(struct thread *thread);
void roots_toggle_thread(struct thread *thread);
void roots_set_stopped(struct thread *thread, bool is_stopped);
void roots_zero(struct thread *thread);
void roots_read_name(struct thread *thread);

// The target's end of the mailbox. All but outbox_open() is safe in a signal handler.
#pragma once

#include "wire/timers.h"

// Attaches the segment that a value of TIMERS_VARIABLE names, if that is possible.
void outbox_open(const char *address);
// For a child that the recorder cannot follow.
void outbox_abandon(void);
// For a process in which the runtime must make no more system calls.
void outbox_withdraw(void);
bool outbox_has_withdrawn(void);
// NULL unless a recorder listens.
struct mailbox *outbox(void);

// The slot's message is NULL if there is no room. It may have less than a very large body needs.
struct slot outbox_claim(size_t body_size);
// Gives the message this header, with the time and its place in the order, and hands it over.
void outbox_send(struct slot slot, const struct message *header);
// Sends a message that has no body, from the calling thread.
void outbox_tell(enum message_kind kind, uint64_t cpu_time);

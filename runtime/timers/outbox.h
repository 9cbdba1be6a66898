// The target's end of the mailbox. It is safe in a signal handler.
#pragma once

#include "preload/segment.h"
#include "wire/timers.h"

// NULL unless a recorder listens.
static inline struct mailbox *outbox(void)
{
    return (struct mailbox *)segment();
}

// The slot's message is NULL if there is no room. It may have less than a very large body needs.
struct slot outbox_claim(size_t body_size);
// Gives the message this header, with the time and its place in the order, and hands it over.
void outbox_send(struct slot slot, const struct message *header);
// Sends a message that has no body, from the calling thread.
void outbox_tell(enum message_kind kind, uint64_t cpu_time);

// Applies the runtime's messages to the machine and the profile.
#pragma once

#include "collect/polling/roster.h"
#include "wire/timers.h"

struct timer_stream {
    struct roster roster;
    uint64_t period; // as the kernel keeps it
    bool met_process;
};

// For inbox_drain(), with the stream as its context.
void timer_stream_take(void *context, const struct message *message, struct bytes body);

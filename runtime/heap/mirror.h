// Where the unwind tables end, as at generated code, only the recorder can go on. So it is given
// the rest of the stack: both sides keep a copy, and only the parts that have changed are sent.
#pragma once

#include "heap/journal.h"

// It must start zeroed, as the recorder's does.
struct mirror {
    uint64_t end, start;             // the part of the thread's stack that is known to be readable
    struct heap_gap gap;             // the last one that was sent
    uint8_t bytes[HEAP_MIRROR_SIZE]; // they end where the stack does
};

// For the next allocation. Sends nothing if the frame is too deep, or not on the thread's stack.
void mirror_send(struct mirror *mirror, struct journal *journal, struct heap_gap gap);

// The recorder's end of the mailbox. It trusts nothing there: a target may write anywhere.
#pragma once

#include "collect/preload.h"
#include "wire/timers.h"

struct inbox {
    struct preload preload;
    struct mailbox *mailbox;
    VECTOR(struct arrival) arrivals;
};

MUST_USE struct error *inbox_init(struct inbox *inbox, uint64_t period);
void inbox_deinit(struct inbox *inbox);

// Calls back for each message in order, with a name that ends.
// True if a good part of the slots of some size was in use.
bool inbox_drain(struct inbox *inbox,
                 void (*take)(void *context, const struct message *header, struct bytes body),
                 void *context);

#include "collect/timers/inbox.h"

struct arrival {
    uint64_t sequence;
    size_t slot;
};

struct error *inbox_init(struct inbox *inbox, uint64_t period)
{
    *inbox = (struct inbox){0};
    TRY(preload_init(&inbox->preload, (struct preload_options){TIMER_LIBRARY, TIMERS_VARIABLE,
                                                               sizeof *inbox->mailbox}));
    inbox->mailbox = (struct mailbox *)inbox->preload.segment;
    inbox->mailbox->period = period;
    return NULL;
}

void inbox_deinit(struct inbox *inbox)
{
    preload_deinit(&inbox->preload);
    vector_deinit(&inbox->arrivals);
}

static int compare_arrivals(const void *a, const void *b)
{
    return COMPARE(((const struct arrival *)a)->sequence, ((const struct arrival *)b)->sequence);
}

// A message that is finished during the search waits for the next one, since the search may have
// passed the slot of one that came before it.
static void find_arrivals(struct inbox *inbox)
{
    struct mailbox *mailbox = inbox->mailbox;
    uint64_t end = mailbox->next_sequence;
    inbox->arrivals.count = 0;
    for (size_t i = 0; i < SLOT_COUNT; i++) {
        if (mailbox->states[i] != SLOT_FULL)
            continue;
        uint64_t sequence = mailbox_slot(mailbox, i).message->sequence;
        if (sequence < end)
            vector_push(&inbox->arrivals, (struct arrival){sequence, i});
    }
    vector_sort(&inbox->arrivals, compare_arrivals);
}

static bool is_far_in(size_t slot)
{
    return slot == SMALL_SLOTS / 4 || slot == SMALL_SLOTS + MEDIUM_SLOTS / 4 ||
           slot == SMALL_SLOTS + MEDIUM_SLOTS;
}

bool inbox_drain(struct inbox *inbox,
                 void (*take)(void *context, const struct message *header, struct bytes body),
                 void *context)
{
    bool is_crowded = false;
    find_arrivals(inbox);
    FOR_EACH (arrival, &inbox->arrivals) {
        struct slot slot = mailbox_slot(inbox->mailbox, arrival->slot);
        struct message header = *slot.message;
        header.name[sizeof header.name - 1] = '\0';
        if (header.body_size <= slot.capacity && header.pid > 0 && header.tid > 0)
            take(context, &header, (struct bytes){slot.message->body, header.body_size});
        atomic_store_explicit(slot.state, SLOT_FREE, memory_order_release);
        is_crowded |= is_far_in(arrival->slot);
    }
    return is_crowded;
}

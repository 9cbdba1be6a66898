#include "timers/outbox.h"

#include <sys/prctl.h>

#include "base/clock.h"
#include "system_call.h"

struct slot outbox_claim(size_t body_size)
{
    struct mailbox *mailbox = outbox();
    for (size_t i = mailbox_first_slot_for(body_size); mailbox && i < SLOT_COUNT; i++) {
        uint8_t expected = SLOT_FREE;
        if (mailbox->states[i] == SLOT_FREE &&
            atomic_compare_exchange_strong(&mailbox->states[i], &expected, SLOT_CLAIMED))
            return mailbox_slot(mailbox, i);
    }
    return (struct slot){0};
}

void outbox_send(struct slot slot, const struct message *header)
{
    struct mailbox *mailbox = outbox();
    if (!mailbox)
        return;
    *slot.message = *header;
    slot.message->time = clock_now();
    slot.message->sequence = mailbox->next_sequence++;
    atomic_store_explicit(slot.state, SLOT_FULL, memory_order_release);
}

void outbox_tell(enum message_kind kind, uint64_t cpu_time)
{
    struct slot slot = outbox_claim(0);
    if (!slot.message)
        return;
    struct message header = {.kind = kind,
                             .cpu_time = cpu_time,
                             .pid = (int32_t)system_call(SYS_getpid),
                             .tid = (int32_t)system_call(SYS_gettid)};
    system_call(SYS_prctl, PR_GET_NAME, header.name);
    outbox_send(slot, &header);
}

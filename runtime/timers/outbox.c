#include "timers/outbox.h"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/shm.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "system_call.h"

static struct mailbox *attached;
static atomic_bool has_withdrawn;

// Not strtoull(), which newer headers rename to a symbol that only glibc has.
static uint64_t take_number(const char **text)
{
    uint64_t number = 0;
    for (; **text >= '0' && **text <= '9'; ++*text)
        number = number * 10 + (**text - '0');
    return number;
}

// In another one, the process's numbers would mean other tasks to the recorder.
static bool shares_pid_namespace(const struct mailbox *mailbox)
{
    struct stat status = {0};
    return system_call(SYS_stat, "/proc/self/ns/pid", &status) == 0 &&
           status.st_ino == mailbox->pid_namespace;
}

void outbox_open(const char *address)
{
    long segment = system_call(SYS_shmat, take_number(&address));
    if (segment < 0)
        return;
    struct mailbox *mailbox = (struct mailbox *)segment;
    if (*address++ != ':' || mailbox->key != take_number(&address) ||
        !shares_pid_namespace(mailbox)) {
        system_call(SYS_shmdt, mailbox);
        return;
    }
    system_call(SYS_madvise, mailbox, sizeof *mailbox, MADV_DONTDUMP);
    attached = mailbox;
}

void outbox_abandon(void)
{
    attached = NULL;
}

void outbox_withdraw(void)
{
    has_withdrawn = true;
}

bool outbox_has_withdrawn(void)
{
    return has_withdrawn;
}

struct mailbox *outbox(void)
{
    return attached && !has_withdrawn && !attached->is_closed ? attached : NULL;
}

struct slot outbox_claim(size_t body_size)
{
    for (size_t i = mailbox_first_slot_for(body_size); outbox() && i < SLOT_COUNT; i++) {
        uint8_t expected = SLOT_FREE;
        if (attached->states[i] == SLOT_FREE &&
            atomic_compare_exchange_strong(&attached->states[i], &expected, SLOT_CLAIMED))
            return mailbox_slot(attached, i);
    }
    return (struct slot){0};
}

void outbox_send(struct slot slot, const struct message *header)
{
    *slot.message = *header;
    slot.message->time = clock_now();
    slot.message->sequence = attached->next_sequence++;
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

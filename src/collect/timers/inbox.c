#include "collect/timers/inbox.h"

#include <inttypes.h>
#include <sys/shm.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/hash_index.h"

struct arrival {
    uint64_t sequence;
    size_t slot;
};

// Unlike a file or a descriptor, a segment can be found whatever the target closes or mounts.
// Marked as removed, it goes with the last process that has it attached.
static struct error *create_segment(struct inbox *inbox, int *id)
{
    *id = shmget(IPC_PRIVATE, sizeof *inbox->mailbox, IPC_CREAT | SHM_NORESERVE | 0600);
    void *memory = *id < 0 ? (void *)-1 : shmat(*id, NULL, 0);
    struct error *error = NULL;
    if (memory == (void *)-1)
        error = error_advise(error_from_errno("cannot share %zu MB of memory with the program",
                                              sizeof *inbox->mailbox / MIB),
                             "see the limits of `ipcs -l` and `ulimit -v`");
    else
        inbox->mailbox = memory;
    if (*id >= 0)
        shmctl(*id, IPC_RMID, NULL);
    return error;
}

struct error *inbox_init(struct inbox *inbox, uint64_t period)
{
    *inbox = (struct inbox){0};
    struct stat namespace;
    if (stat("/proc/self/ns/pid", &namespace) != 0)
        return error_from_errno("cannot follow processes without /proc");
    int id;
    TRY(create_segment(inbox, &id));
    inbox->mailbox->key = hash_mix(clock_now());
    inbox->mailbox->period = period;
    inbox->mailbox->pid_namespace = namespace.st_ino;
    inbox->address = string_format("%d:%" PRIu64, id, inbox->mailbox->key);
    return NULL;
}

void inbox_deinit(struct inbox *inbox)
{
    if (inbox->mailbox) {
        inbox->mailbox->is_closed = true;
        shmdt(TAKE(inbox->mailbox));
    }
    free(TAKE(inbox->address));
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

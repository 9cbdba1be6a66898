// Fills the memory that it shares with the recorder with seeded nonsense, as a wild pointer might.
#include <stdlib.h>
#include <sys/shm.h>
#include <unistd.h>

#include "wire/timers.h"

static unsigned seed = 1;

static unsigned below(unsigned limit)
{
    return rand_r(&seed) % limit;
}

static void scribble(struct slot slot)
{
    // Only its own numbers, and some that no task can have.
    int ids[] = {getpid(), getpid(), -1, 0, 1 << 30, (1 << 30) + 1};
    uint64_t *words = (uint64_t *)slot.message;
    for (size_t i = 0; i < 512; i++)
        words[i] = below(3) ? below(300) : below(2) ? (uintptr_t)scribble : -(uint64_t)below(9);
    slot.message->sequence = 0;
    slot.message->kind = below(9);
    slot.message->cpu_time = below(1000);
    slot.message->body_size = below(9) ? below(4000) : UINT32_MAX;
    slot.message->pid = ids[below(ARRAY_LENGTH(ids))];
    slot.message->tid = ids[below(ARRAY_LENGTH(ids))];
    *slot.state = SLOT_FULL;
}

int main(void)
{
    struct mailbox *mailbox = shmat((int)strtol(getenv(TIMERS_VARIABLE), NULL, 10), NULL, 0);
    for (int round = 0; round < 20; round++) {
        for (size_t i = 0; i < 500; i++)
            scribble(mailbox_slot(mailbox, i));
        while (mailbox->states[499] == SLOT_FULL)
            usleep(1000);
    }
    return 0;
}

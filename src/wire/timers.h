// The memory that the timer runtime shares with the recorder, cut into slots that each hold one
// message.
//
// A writer claims the first free slot that is large enough, so the same few pages are used again
// and again. Nobody ever waits: a writer that dies costs one slot, and if the recorder dies the
// slots fill up and the messages are dropped.
#pragma once

#include "wire/segment.h"

#define TIMER_LIBRARY "libsonde-timers.so"
#define TIMERS_VARIABLE "SONDE_TIMERS"

enum message_kind {
    MESSAGE_PROCESS, // after a fork or an exec
    MESSAGE_THREAD,
    MESSAGE_END,    // of a thread
    MESSAGE_MAPS,   // the body is the text of /proc/PID/maps
    MESSAGE_SAMPLE, // the body is a struct sample_body
    MESSAGE_PAUSE,
    MESSAGE_RESUME,
    MESSAGE_SANDBOX, // the process is no longer sampled, since that could get it killed
};

struct message {
    uint64_t sequence; // the order in which messages were finished
    uint64_t time;
    uint64_t cpu_time; // that a sample stands for, or that a thread used after its last one
    uint32_t kind, body_size;
    int32_t pid, tid;
    char name[16]; // of the thread; most samples leave it empty
    uint8_t body[];
};

// The start of a ucontext_t, up to the last general register.
#define CONTEXT_SIZE (22 * sizeof(uint64_t))
// The stack that was in use and, if that is a signal stack, the one that the signal interrupted.
#define STACK_PIECES 2

struct sample_body {
    uint8_t context[CONTEXT_SIZE];
    struct stack_piece {
        uint64_t address, size;
    } pieces[STACK_PIECES];
    uint8_t copies[]; // of the pieces, one after the other
};

enum slot_state {
    SLOT_FREE,
    SLOT_CLAIMED,
    SLOT_FULL
};

#define SMALL_SLOTS 1024
#define MEDIUM_SLOTS 128
#define LARGE_SLOTS 4
#define SLOT_COUNT (SMALL_SLOTS + MEDIUM_SLOTS + LARGE_SLOTS)
#define SMALL_SLOT_SIZE (16 * KIB)
#define MEDIUM_SLOT_SIZE (256 * KIB)
#define LARGE_SLOT_SIZE (8 * MIB)

struct mailbox {
    struct shared_segment segment;
    uint64_t period; // of the timers
    _Atomic uint64_t next_sequence;
    _Atomic uint64_t lost_samples;
    _Atomic uint8_t states[SLOT_COUNT];
    _Alignas(4 * KIB) uint8_t small[SMALL_SLOTS][SMALL_SLOT_SIZE];
    uint8_t medium[MEDIUM_SLOTS][MEDIUM_SLOT_SIZE];
    uint8_t large[LARGE_SLOTS][LARGE_SLOT_SIZE];
};

struct slot {
    struct message *message;
    size_t capacity; // of its body
    _Atomic uint8_t *state;
};

static inline struct slot mailbox_slot(struct mailbox *mailbox, size_t index)
{
    size_t medium = index - SMALL_SLOTS, large = medium - MEDIUM_SLOTS;
    struct bytes room = index < SMALL_SLOTS ? (struct bytes){mailbox->small[index], SMALL_SLOT_SIZE}
                        : medium < MEDIUM_SLOTS
                            ? (struct bytes){mailbox->medium[medium], MEDIUM_SLOT_SIZE}
                            : (struct bytes){mailbox->large[large], LARGE_SLOT_SIZE};
    return (struct slot){(struct message *)room.data, room.size - sizeof(struct message),
                         &mailbox->states[index]};
}

static inline size_t mailbox_first_slot_for(size_t body_size)
{
    size_t size = sizeof(struct message) + body_size;
    return size <= SMALL_SLOT_SIZE    ? 0
           : size <= MEDIUM_SLOT_SIZE ? SMALL_SLOTS
                                      : SMALL_SLOTS + MEDIUM_SLOTS;
}

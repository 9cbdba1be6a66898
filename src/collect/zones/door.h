// How the recorder comes by the memory of programs with zones.
#pragma once

#include <sys/types.h>

#include "base/vector.h"
#include "wire/zones.h"

// Programs that the recorder starts, and children of those that it has found, knock here.
struct door {
    struct zones_invitation invitation; // its socket is empty if there is none
    int listener;
    VECTOR(int) callers;        // that have connected, but sent nothing yet
    VECTOR(char *) environment; // only its first two entries are its own
};

// Without a socket, as under a strict sandbox, programs are still found by door_search().
void door_init(struct door *door, bool uses_tsc);
void door_deinit(struct door *door);

// `base`, with what leads a program and NVTX here. It lasts as long as both.
char *const *door_environment(struct door *door, char *const *base, bool is_paused);

// Both give descriptors to `take`, which must open them anew to keep them.
typedef void door_taker(void *context, pid_t pid, int fd);
void door_answer(struct door *door, door_taker *take, void *context);
void door_search(pid_t pid, door_taker *take, void *context);

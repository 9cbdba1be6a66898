// Turns the runtime's call paths into stacks, and their counts into samples. The program can
// overwrite them, so nothing in them is trusted. Called under the profile's lock.
#pragma once

#include "collect/calls/functions.h"

struct known_path {
    track_id track; // 0 while it is not known
    stack_id stack;
    uint32_t depth;
    uint32_t function : 31, has_exit_hook : 1; // the row that its hook names
    uint64_t taken;                            // the part of its count that is in the profile
};

struct call_paths {
    struct call_board *board;
    uint32_t limit;
    struct called_functions functions;
    VECTOR(struct known_path) known; // as many as the last look saw
    VECTOR(uint32_t) unknown_callers;
    size_t next;           // of the sweep that is under way
    uint64_t since, until; // the time that it stands for
    bool has_entry_only_hooks;
};

void call_paths_init(struct call_paths *paths, struct call_board *board, uint32_t limit,
                     struct machine *machine, uint64_t start);
void call_paths_deinit(struct call_paths *paths);

// Notes how many there are. The machine must then catch up, to know their threads.
void call_paths_look(struct call_paths *paths);
// Goes on with a sweep over the counts, or begins one, for so many paths at most. True at its end.
bool call_paths_sweep(struct call_paths *paths, size_t most);

// NULL if the last look did not see it, or if it makes no sense.
const struct known_path *call_path_resolve(struct call_paths *paths, uint32_t index);

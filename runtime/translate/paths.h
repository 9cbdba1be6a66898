// Each thread's tree of call paths. Translated code of a routine runs only while the thread's path
// is one of that routine.
//
// Recursion is folded: where a call adds no new routine to its path, paths that differ only in
// their order are one. So every routine's total and every caller's calls stay exact.
#pragma once

#include "translate/thread.h"

// One way from a path to another.
struct path_step {
    struct routine_record *routine;
    struct code_position site;
    enum path_entry entry;
    uint32_t slot; // of the calling routine, where its paths remember the result
};

// These need the engine's lock.
struct routine_record *routine_at(uint64_t entry);
bool is_stub_at(uint64_t address);
// True if other code has since been mapped where it starts.
bool routine_is_replaced(const struct routine_record *routine);
uint32_t routine_add_slot(struct routine_record *routine);

// Where a slot is: in `slots` if `group` is negative.
struct slot_place {
    int group;
    uint32_t index;
};

struct slot_place slot_place_of(uint32_t slot);
int64_t *path_slot(struct thread *thread, struct path_record *path, uint32_t slot);

// Moves the thread along the step, and counts the call.
void path_follow(struct thread *thread, const struct path_step *step);
// The outermost path of the thread's present root, with ENTERED_AT_START or ENTERED_UNSEEN.
struct path_record *path_at_root(struct thread *thread, struct routine_record *routine,
                                 enum path_entry entry);
// The same path under the thread's present root.
struct path_record *path_adopt(struct thread *thread, struct path_record *path);

// Finds the time off the CPU by looking at threads now and then.
//
// The amounts are exact: the scheduler counts the time that a thread ran or was ready to, and it
// waited for the rest. Only the stacks are sampled. Waiting that no look saw goes to the next
// stack in which the thread is found asleep.
#pragma once

#include "collect/polling/member.h"
#include "collect/sample/off_cpu.h"

// After the first look. `start` is when the thread began, or 0 if that is not known.
void sleeps_begin(struct member *member, uint64_t start);
// For a look that found `latest`, before the member is brought up to date.
void sleeps_look(struct off_cpu *off_cpu, struct member *member, struct thread *thread,
                 struct schedule latest, uint64_t now);

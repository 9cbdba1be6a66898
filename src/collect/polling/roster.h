// The threads that a sampler follows where the kernel does not report on them, and what it stores
// of them. The sampler brings their samples; the roster looks at them through /proc, to find their
// time off the CPU and to notice their ends.
#pragma once

#include "collect/polling/member.h"
#include "collect/sample/off_cpu.h"

// A sampler's part in the looks. It may keep its own state in a struct that starts with a member.
struct roster_user {
    size_t member_size;
    // After a look that found that the thread has run, for `cpu_time`. It may be NULL.
    void (*on_progress)(void *context, struct member *member, uint64_t cpu_time);
    void *context;
};

struct roster {
    struct sampling *sampling;
    struct roster_user user;
    struct id_map members;
    struct off_cpu *off_cpu; // NULL unless it finds sleeps
    struct off_cpu own_off_cpu;
    metric_id samples, cpu;
    uint64_t last_cost;               // of a round of looks
    uint64_t round_start, round_cost; // of one that was broken off
    uint64_t turns;                   // on a CPU, that the looks have seen
};

// `way` and `limits` are for the note that says why this way is used, and what it cannot see.
void roster_init(struct roster *roster, struct sampling *sampling, struct roster_user user,
                 const char *way, const char *limits);
// For a sampler that stores its own samples.
void roster_init_for_sleeps(struct roster *roster, struct sampling *sampling,
                            struct off_cpu *off_cpu);
void roster_deinit(struct roster *roster);

// The CPU time that the options ask for between two samples.
uint64_t roster_period(const struct sampling_options *options, uint64_t default_frequency);

// Follows the thread, in place of any earlier one of its number. `start` is when it began or
// exec'd, or 0 if that is not known.
struct member *roster_add(struct roster *roster, struct thread *thread, uint64_t start);
void roster_remove(struct roster *roster, pid_t tid, uint64_t time);

void roster_add_sample(struct roster *roster, struct member *member, stack_id stack, uint64_t time,
                       uint64_t cpu_time, int64_t count);

// Looks at the threads that are due: those that have long been idle are due less often. Returns
// how long to wait, so that looking stays a small part of the time: `interval` or more, unevenly.
// It is 0 in the middle of a long round.
uint64_t roster_look(struct roster *roster, uint64_t interval);

void roster_set_paused(struct roster *roster, bool is_paused, uint64_t time);
// `cpu_time` is all that the threads used, with or without samples.
void roster_finish(struct roster *roster, uint64_t cpu_time);

// What a program's time went to, in ns summed over its threads.
//
// Most threads of many programs are idle, so a sum of all waits says nothing. Waits for locks and
// disks always count, since the thread had work. Any other wait counts only as far as the program
// as a whole stood still, and is then taken from the thread that otherwise does the most.
#pragma once

#include "analyse/findings/trends.h"
#include "analyse/roles.h"
#include "analyse/weights.h"

// Those before these are the causes of enum wait_cause.
enum {
    CPU_OWN = WAIT_CAUSES, // user space, but for the allocator
    CPU_ALLOCATOR,
    CPU_LOCKS, // in the kernel, on behalf of a lock
    CPU_KERNEL,
    CPU_INTERRUPTS,
    CPU_UNSAMPLED,
    ACTIVITIES,
};

// A set of activities.
#define DOING(activity) (1U << (activity))
#define DOING_CPU (DOING(ACTIVITIES) - DOING(CPU_OWN))
#define DOING_LOCK_WAITS (DOING(WAIT_LOCK) | DOING(WAIT_GIL))
#define DOING_WORK (DOING_CPU | DOING_LOCK_WAITS | DOING(WAIT_DISK) | DOING(WAIT_SWAP))
#define DOING_ANYTHING (DOING(ACTIVITIES) - 1)

struct expense {
    struct {
        track_id thread;
        uint32_t activity;
        function_id function; // the program's own, or 0
    } key;
    double amount;
};

struct budget {
    TABLE(struct expense) expenses;
    metric_id cpu; // if it is not in ns, only the shares of DOING_CPU mean anything; 0 for none
    bool sees_kernel, sees_waits;
    double wall;  // 0 unless it is one run of a program, and all of its CPU time is known
    double ready; // runnable, but with no CPU; it is no expense
};

// Fills a zeroed one.
void budget_init(struct budget *budget, struct profile *profile, const struct weights *weights,
                 const struct trends *trends);
void budget_deinit(struct budget *budget);

double budget_sum(const struct budget *budget, unsigned activities);

struct culprit {
    uint32_t id;     // 0 if there is none
    double share;    // of those activities
    double unplaced; // the share that nobody can be blamed for, such as time with no stack
};

struct culprit budget_top_function(const struct budget *budget, const struct profile *profile,
                                   unsigned activities);
struct culprit budget_top_thread(const struct budget *budget, const struct profile *profile,
                                 unsigned activities);

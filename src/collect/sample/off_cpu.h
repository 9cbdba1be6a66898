// The time that threads spend off the CPU, by stack: `waiting` for something, or `ready` to run.
//
// Every context switch is known, so the time is exact. A stack for each would cost too much.
// Some absences get one from the kernel as they begin, and long ones from a look at the sleeping
// thread. The rest are pooled by their length, and a pool goes to the next stack that is seen for
// an absence of that length. What never gets a stack is shown as MARKER_UNSAMPLED.
#pragma once

#include "collect/sample/sampler.h"

struct off_cpu {
    struct sampling *sampling;
    metric_id waiting, ready;
    struct id_map threads;
    VECTOR(pid_t) to_inspect; // threads that may be asleep with no stack
    uint64_t next_checkpoint, absence_count;
    bool is_polled; // the events come from looks at the threads, so their last return is missing
};

// Also makes `cpu` and `blocked` parts of `time`, so it comes before any sample.
void off_cpu_init(struct off_cpu *off_cpu, struct sampling *sampling);
void off_cpu_deinit(struct off_cpu *off_cpu);

// Events, in time order.

// The stack of a sample on the CPU, which is as good as any for a thread that is preempted.
void off_cpu_note_running(struct off_cpu *off_cpu, struct thread *thread, stack_id stack,
                          uint64_t time);
// Just before off_cpu_leave().
void off_cpu_note_leaving(struct off_cpu *off_cpu, struct thread *thread, stack_id stack);
void off_cpu_leave(struct off_cpu *off_cpu, struct thread *thread, uint64_t time,
                   bool is_preempted);
void off_cpu_wake(struct off_cpu *off_cpu, pid_t tid, uint64_t time);
// `track` is 0 for an interrupt or a task that is not observed.
void off_cpu_note_waker(struct off_cpu *off_cpu, pid_t tid, track_id track, stack_id stack);
bool off_cpu_is_waiting(const struct off_cpu *off_cpu, pid_t tid);
void off_cpu_return(struct off_cpu *off_cpu, pid_t tid, uint64_t time);
// At a thread's exit or exec.
void off_cpu_forget(struct off_cpu *off_cpu, pid_t tid, uint64_t time);
// After switches were lost: drops the absences that may have ended unseen.
void off_cpu_doubt(struct off_cpu *off_cpu);

// After all events up to `time`: stores long absences so far, and looks at sleeping threads.
// True if some may still need a look.
bool off_cpu_inspect(struct off_cpu *off_cpu, uint64_t time);
// Stores everything up to `time`, before a pause, a resumption or the end.
void off_cpu_settle(struct off_cpu *off_cpu, uint64_t time);

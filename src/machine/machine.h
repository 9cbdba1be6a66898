// The observed processes and threads, kept up to date from their events, in time order.
// Everything but init, finish and deinit is called under the profile's lock.
#pragma once

#include "machine/address_space.h"
#include "machine/code_files.h"
#include "machine/generated.h"
#include "machine/namer.h"

#define TASK_NAME_SIZE 16

struct process {
    pid_t pid, parent_pid;
    size_t thread_count, exited_count;
    char name[TASK_NAME_SIZE];
    track_id track; // 0 until it is needed
    struct address_space space;
    const struct code *program;    // the first file that it mapped
    uint64_t exec_time;            // when it did so; 0 if that is not known
    struct generated *generated;   // NULL until it has anonymous code
    const struct runtime *runtime; // use process_runtime()
    bool is_starting;              // it has not been seen running since its exec
};

struct thread {
    pid_t tid;
    struct process *process;
    char name[TASK_NAME_SIZE];
    track_id track;     // use machine_track()
    uint64_t exit_time; // 0 while it lives
};

struct machine {
    struct profile *profile;
    struct machine_options options;
    struct id_map processes, threads;
    VECTOR(pid_t) exited; // threads that the kernel may still be tearing down
    uint64_t next_burial;
    struct code_files files;
    size_t next_sweep;
    struct code *generated;
    struct namer *namer;
    // When the stack to be traced was taken, since generated code comes and goes. If nothing sets
    // it, a live machine goes by the present.
    uint64_t time;
    VECTOR(frame_id) frames; // of the backtrace being built, innermost first
    uint64_t signal_frame;   // where its outermost signal frame starts, or 0
    // The name of a library whose own time is put under MARKER_HOOKS and no caller, or NULL.
    const char *hook_library;
};

MUST_USE struct error *machine_init(struct machine *machine, struct profile *profile,
                                    struct machine_options options);
// Returns when every frame has its name.
void machine_finish(struct machine *machine);
void machine_deinit(struct machine *machine);

// NULL if it is not known. A thread stays known for a moment after its exit.
static inline struct thread *machine_find_thread(const struct machine *machine, pid_t tid)
{
    return id_map_get(&machine->threads, tid);
}

static inline struct process *machine_find_process(const struct machine *machine, pid_t pid)
{
    return id_map_get(&machine->processes, pid);
}

// The time of the stack being traced.
uint64_t machine_time(const struct machine *machine);
const struct runtime *process_runtime(struct process *process);

// Adds the thread if it is not known; on a live machine, with what /proc says of it.
struct thread *machine_thread(struct machine *machine, pid_t pid, pid_t tid);
track_id machine_track(struct machine *machine, struct thread *thread);

// A new thread, or with `pid` equal to `tid` a new process.
void machine_fork(struct machine *machine, const struct thread *parent, pid_t pid, pid_t tid);
void machine_exec(struct machine *machine, pid_t pid, const char *name);
void machine_rename(struct machine *machine, struct thread *thread, const char *name);
void machine_map(struct machine *machine, struct process *process, const struct mapped_file *file);
void machine_exit(struct machine *machine, struct thread *thread, uint64_t time);
// At once: for a TID that now belongs to something that is not observed.
void machine_forget(struct machine *machine, pid_t tid);
// Reads a live process's mappings anew, when some of its events may have been missed.
void machine_read_maps(struct machine *machine, struct process *process);
// The same from the text of its /proc/PID/maps, which this cuts up.
void machine_take_maps(struct machine *machine, struct process *process, char *maps);

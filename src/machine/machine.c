#include "machine/machine.h"

#include <stdio.h>

#include "base/clock.h"

// Freeing a large address space keeps a thread in the kernel long after its exit is reported.
#define BURIAL_DELAY (5 * SECOND)

struct error *machine_init(struct machine *machine, struct profile *profile,
                           struct machine_options options)
{
    *machine = (struct machine){
        .profile = profile,
        .options = options,
        .generated = code_create(CODE_ANONYMOUS, GENERATED_MODULE, ""),
    };
    return namer_create(profile, options, &machine->namer);
}

const struct runtime *process_runtime(struct process *process)
{
    return process->runtime = process->runtime ?: runtime_of(&process->space);
}

static void end_process(struct process *process)
{
    if (process->generated)
        generated_end(process->generated, process_runtime(process));
}

void machine_finish(struct machine *machine)
{
    profile_lock(machine->profile);
    ID_MAP_FOR_EACH (entry, &machine->threads)
        end_process(((struct thread *)entry->object)->process);
    profile_unlock(machine->profile);
    namer_finish(machine->namer);
}

static void release_thread(struct machine *machine, struct thread *thread)
{
    struct process *process = thread->process;
    process->exited_count -= thread->exit_time != 0;
    free(thread);
    if (--process->thread_count)
        return;
    if (machine_find_process(machine, process->pid) == process)
        id_map_remove(&machine->processes, process->pid);
    generated_destroy(process->generated);
    address_space_deinit(&process->space);
    free(process);
}

void machine_deinit(struct machine *machine)
{
    namer_destroy(machine->namer);
    ID_MAP_FOR_EACH (entry, &machine->threads)
        release_thread(machine, entry->object);
    id_map_deinit(&machine->threads);
    id_map_deinit(&machine->processes);
    vector_deinit(&machine->exited);
    vector_deinit(&machine->frames);
    code_files_deinit(&machine->files);
    code_destroy(machine->generated);
}

void machine_forget(struct machine *machine, pid_t tid)
{
    struct thread *thread = id_map_remove(&machine->threads, tid);
    if (!thread)
        return;
    if (thread->process->thread_count == 1)
        end_process(thread->process);
    release_thread(machine, thread);
}

static void set_name(char name[static TASK_NAME_SIZE], const char *text)
{
    snprintf(name, TASK_NAME_SIZE, "%s", text);
}

static struct process *add_process(struct machine *machine, pid_t pid, const char *name)
{
    struct process *process = NEW(struct process);
    process->pid = pid;
    set_name(process->name, name);
    id_map_put(&machine->processes, pid, process);
    return process;
}

static struct thread *add_thread(struct machine *machine, struct process *process, pid_t tid,
                                 const char *name)
{
    struct thread *thread = NEW(struct thread);
    *thread = (struct thread){.tid = tid, .process = process};
    set_name(thread->name, name);
    process->thread_count++;
    machine_forget(machine, tid);
    id_map_put(&machine->threads, tid, thread);
    return thread;
}

static char *discover_name(const struct machine *machine, pid_t tid)
{
    char *name = machine->options.is_live ? file_read_text("/proc/%d/comm", tid) : NULL;
    return name ? name : tid ? string_format(":%d", tid) : string_copy("swapper");
}

struct thread *machine_thread(struct machine *machine, pid_t pid, pid_t tid)
{
    struct thread *thread = machine_find_thread(machine, tid);
    if (thread && thread->process->pid == pid)
        return thread;
    struct process *process = machine_find_process(machine, pid);
    bool is_new = !process;
    if (is_new) {
        AUTO_FREE char *name = discover_name(machine, pid);
        process = add_process(machine, pid, name);
    }
    AUTO_FREE char *name = discover_name(machine, tid);
    thread = add_thread(machine, process, tid, name);
    if (is_new)
        machine_read_maps(machine, process);
    return thread;
}

track_id machine_track(struct machine *machine, struct thread *thread)
{
    struct profile *profile = machine->profile;
    struct process *process = thread->process;
    if (!process->track)
        process->track =
            profile_add_track(profile, (struct track){0, TRACK_PROCESS, process->pid,
                                                      profile_string(profile, process->name)});
    if (!thread->track)
        thread->track =
            profile_add_track(profile, (struct track){process->track, TRACK_THREAD, thread->tid,
                                                      profile_string(profile, thread->name)});
    return thread->track;
}

uint64_t machine_time(const struct machine *machine)
{
    return machine->time || !machine->options.is_live ? machine->time : clock_now();
}

void machine_fork(struct machine *machine, const struct thread *parent, pid_t pid, pid_t tid)
{
    struct process *process = parent->process;
    if (pid != process->pid) {
        process = add_process(machine, pid, parent->name);
        process->parent_pid = parent->process->pid;
        process->program = parent->process->program;
        if (parent->process->generated)
            process->generated = generated_fork(parent->process->generated, pid);
        address_space_copy(&process->space, &parent->process->space);
    }
    add_thread(machine, process, tid, parent->name);
}

// A new program gets new tracks, so that what ran before keeps its own name.
void machine_exec(struct machine *machine, pid_t pid, const char *name)
{
    const struct process *before = machine_find_process(machine, pid);
    struct process *process = add_process(machine, pid, name);
    process->parent_pid = before ? before->parent_pid : 0;
    process->is_starting = true;
    add_thread(machine, process, pid, name);
}

void machine_rename(struct machine *machine, struct thread *thread, const char *name)
{
    struct profile *profile = machine->profile;
    struct process *process = thread->process;
    set_name(thread->name, name);
    if (thread->track)
        profile_name_track(profile, thread->track, profile_string(profile, thread->name));
    if (thread->tid != process->pid)
        return;
    set_name(process->name, name);
    if (process->track)
        profile_name_track(profile, process->track, profile_string(profile, process->name));
}

static void bury_exited(struct machine *machine, uint64_t now)
{
    size_t kept = 0;
    FOR_EACH (tid, &machine->exited) {
        const struct thread *thread = machine_find_thread(machine, *tid);
        if (thread && thread->exit_time && thread->exit_time + BURIAL_DELAY < now)
            machine_forget(machine, *tid);
        else if (thread && thread->exit_time)
            machine->exited.items[kept++] = *tid;
    }
    machine->exited.count = kept;
    machine->next_burial = now + SECOND;
}

void machine_exit(struct machine *machine, struct thread *thread, uint64_t time)
{
    struct process *process = thread->process;
    if (!thread->exit_time && ++process->exited_count == process->thread_count)
        end_process(process);
    thread->exit_time = MAX(time, 1);
    vector_push(&machine->exited, thread->tid);
    if (time >= machine->next_burial)
        bury_exited(machine, time);
}

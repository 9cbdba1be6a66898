#include "machine/machine.h"

#include <stdio.h>

#include "base/clock.h"
#include "base/text.h"

// Freeing a large address space keeps a thread in the kernel long after its exit is reported.
#define BURIAL_DELAY (5 * SECOND)
#define FIRST_SWEEP 512

struct error *machine_init(struct machine *machine, struct profile *profile,
                           struct machine_options options)
{
    *machine = (struct machine){
        .profile = profile,
        .options = options,
        .next_sweep = FIRST_SWEEP,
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
    if (!process) {
        AUTO_FREE char *name = discover_name(machine, pid);
        process = add_process(machine, pid, name);
        machine_read_maps(machine, process);
    }
    AUTO_FREE char *name = discover_name(machine, tid);
    return add_thread(machine, process, tid, name);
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

static void add_generated(struct machine *machine, struct process *process, struct jit_files *files)
{
    process->generated =
        generated_create(machine->profile, files, machine->options.is_live ? process->pid : 0);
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
            add_generated(machine, process,
                          jit_files_fork(generated_files(parent->process->generated), pid));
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

static void sweep_files(struct machine *machine)
{
    CLEANUP(id_map_deinit) struct id_map in_use = {0};
    ID_MAP_FOR_EACH (entry, &machine->threads) {
        const struct thread *thread = entry->object;
        FOR_EACH (mapping, &thread->process->space)
            id_map_put(&in_use, (uintptr_t)mapping->code, mapping->code);
    }
    code_files_sweep(&machine->files, &in_use);
    machine->next_sweep = machine->files.by_identity.count * 2 + FIRST_SWEEP;
}

// A mapping starts on a page, which may lie before its segment does.
static bool find_bias(const struct image *image, const struct mapped_file *file, uint64_t *bias)
{
    FOR_EACH (segment, &image->segments) {
        if (segment->executable && segment->offset < file->offset + file->size &&
            file->offset < segment->offset + segment->file_size) {
            *bias = file->start - file->offset + segment->offset - segment->address;
            return true;
        }
    }
    return false;
}

static struct code *find_code(struct machine *machine, struct process *process,
                              const struct mapped_file *file, uint64_t *bias)
{
    if (!mapped_file_has_path(file))
        return machine->generated;
    if (machine->files.by_identity.count >= machine->next_sweep)
        sweep_files(machine);
    struct mapped_file sought = *file;
    sought.pid = machine->options.is_live ? process->pid : 0;
    struct code *code = code_files_get(&machine->files, &machine->options, &sought,
                                       sought.pid ? process->parent_pid : 0);
    if (code->kind == CODE_FILE)
        return find_bias(code->image, file, bias) ? code : machine->generated;
    return text_starts_with(file->path, "/memfd:") ? machine->generated : code;
}

static void expect_generated_code(struct machine *machine, struct process *process)
{
    if (!process->generated)
        add_generated(machine, process,
                      jit_files_create(process->pid, machine->options.is_live, process->exec_time));
}

void machine_map(struct machine *machine, struct process *process, const struct mapped_file *file)
{
    if (is_jitdump(file)) {
        expect_generated_code(machine, process);
        jit_files_add_dump(generated_files(process->generated), file);
        return;
    }
    struct mapping mapping = {file->start, file->start + file->size};
    mapping.code = find_code(machine, process, file, &mapping.bias);
    if (mapping.code == machine->generated) {
        // Some programs move their own code onto anonymous huge pages.
        const struct mapping *old = address_space_find(&process->space, mapping.start);
        if (old && old->code == process->program && mapping.end <= old->end)
            return;
        if (*file->path != '[' || text_starts_with(file->path, "[anon") ||
            strcmp(file->path, "[heap]") == 0)
            expect_generated_code(machine, process);
    } else if (!process->program) {
        process->program = mapping.code;
        process->exec_time = file->time;
    } else {
        process->runtime = NULL;
    }
    address_space_map(&process->space, mapping);
}

struct map_reading {
    struct machine *machine;
    struct process *process;
};

static void take_listed_file(void *context, const struct mapped_file *file)
{
    struct map_reading *reading = context;
    machine_map(reading->machine, reading->process, file);
}

void machine_take_maps(struct machine *machine, struct process *process, char *maps)
{
    mapped_files_parse(process->pid, maps, take_listed_file,
                       &(struct map_reading){machine, process});
}

void machine_read_maps(struct machine *machine, struct process *process)
{
    if (!machine->options.is_live)
        return;
    AUTO_FREE char *maps = file_read_text("/proc/%d/maps", process->pid);
    machine_take_maps(machine, process, maps);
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

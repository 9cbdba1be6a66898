// The part of the machine that follows what processes map.
#include "base/text.h"
#include "machine/machine.h"

#define SWEEP_INTERVAL 64 // in new files

static void sweep_files(struct machine *machine)
{
    CLEANUP(id_map_deinit) struct id_map in_use = {0};
    ID_MAP_FOR_EACH (entry, &machine->threads) {
        struct process *process = ((struct thread *)entry->object)->process;
        if (process->exited_count == process->thread_count) {
            address_space_deinit(&process->space);
            process->program = NULL;
        }
        FOR_EACH (mapping, &process->space)
            id_map_put(&in_use, (uintptr_t)mapping->code, mapping->code);
    }
    code_files_sweep(&machine->files, &in_use);
    machine->next_sweep = machine->files.by_identity.count * 5 / 4 + SWEEP_INTERVAL;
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

static struct code *find_file(struct machine *machine, const struct process *process,
                              struct mapped_file file)
{
    if (machine->files.by_identity.count >= machine->next_sweep)
        sweep_files(machine);
    file.pid = machine->options.is_live ? process->pid : 0;
    return code_files_get(&machine->files, &machine->options, &file,
                          file.pid ? process->parent_pid : 0);
}

static struct code *find_code(struct machine *machine, struct process *process,
                              const struct mapped_file *file, uint64_t *bias)
{
    if (!mapped_file_has_path(file))
        return machine->generated;
    struct code *code = find_file(machine, process, *file);
    if (code->kind == CODE_FILE)
        return find_bias(code->image, file, bias) ? code : machine->generated;
    return text_starts_with(file->path, "/memfd:") ? machine->generated : code;
}

static void expect_generated_code(struct machine *machine, struct process *process)
{
    if (!process->generated)
        process->generated = generated_create(machine->profile, process->pid,
                                              machine->options.is_live, process->exec_time);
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
        if (old && old->code == process->program)
            mapping.start = old->end;
        if (mapping.start >= mapping.end)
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

// Where the program lay at its start: /proc does not show text that has moved to anonymous pages.
static void map_program(struct machine *machine, struct process *process)
{
    char path[PATH_MAX];
    struct mapped_file file = {.path = path};
    uint64_t entry, page_mask = getpagesize() - 1;
    if (!process_find_program(process->pid, path, &file.inode, &entry))
        return;
    struct code *code = find_file(machine, process, file);
    if (code->kind != CODE_FILE)
        return;
    process->program = code;
    uint64_t bias = entry - code->image->entry;
    FOR_EACH (segment, &code->image->segments) {
        uint64_t start = bias + segment->address, end = start + segment->file_size;
        if (segment->executable)
            address_space_map(
                &process->space,
                (struct mapping){start & ~page_mask, (end + page_mask) & ~page_mask, bias, code});
    }
}

void machine_read_maps(struct machine *machine, struct process *process)
{
    if (!machine->options.is_live)
        return;
    AUTO_FREE char *maps = file_read_text("/proc/%d/maps", process->pid);
    if (!process->program)
        map_program(machine, process);
    machine_take_maps(machine, process, maps);
}

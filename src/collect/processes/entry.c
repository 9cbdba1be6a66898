#include "collect/processes/entry.h"

#include <pwd.h>
#include <stdio.h>
#include <sys/stat.h>

#define MAX_COMMAND_LENGTH (4 * KIB)

struct entry_files {
    struct process_reader reader;
    struct kernel_file statm, cmdline;
};

void entry_source_init(struct entry_source *source)
{
    *source = (struct entry_source){0};
    kernel_files_init(&source->files, NULL);
    source->files.highest_kept_fd /= 2; // a sampler needs many too
    char self[16] = "";
    source->has_own_pids =
        readlink("/proc/self", self, sizeof self - 1) > 0 && first_figure(self) == (size_t)getpid();
}

void entry_source_deinit(struct entry_source *source)
{
    kernel_files_deinit(&source->files);
    ID_MAP_FOR_EACH (name, &source->user_names)
        free(name->object);
    id_map_deinit(&source->user_names);
}

struct entry *entry_create(struct entry_source *source, int pid, int tid)
{
    struct entry *entry = NEW(struct entry);
    entry->task.identity = (struct task_identity){pid, tid};
    entry->task.cpu_time = entry->task.gpu_memory = FIGURE_UNKNOWN;
    entry_probe(source, entry);
    entry_read(source, entry);
    entry_rest(entry);
    if (!entry->is_gone)
        return entry;
    entry_destroy(entry);
    return NULL;
}

void entry_destroy(struct entry *entry)
{
    entry_rest(entry);
    free(entry->task.name);
    free(entry->task.command);
    free(entry);
}

static struct entry_files *files_of(struct entry *entry)
{
    if (!entry->files) {
        entry->files = NEW(struct entry_files);
        entry->files->reader =
            (struct process_reader){entry->task.identity.pid, entry->task.identity.tid};
    }
    return entry->files;
}

void entry_rest(struct entry *entry)
{
    if (!entry->files)
        return;
    process_reader_deinit(&entry->files->reader);
    kernel_file_deinit(&entry->files->statm);
    kernel_file_deinit(&entry->files->cmdline);
    free(TAKE(entry->files));
}

uint64_t process_cpu_time(int pid)
{
    // As clock_getcpuclockid() makes it, without that function's system call.
    clockid_t clock = (clockid_t)(~(unsigned)pid << 3 | CLOCK_PROCESS_CPUTIME_ID);
    struct timespec time;
    return clock_gettime(clock, &time) == 0 ? time.tv_sec * SECOND + time.tv_nsec : FIGURE_UNKNOWN;
}

static uint64_t exact_cpu_time(struct entry_source *source, struct entry *entry)
{
    if (!entry->task.identity.tid)
        return source->has_own_pids ? process_cpu_time(entry->task.identity.pid) : FIGURE_UNKNOWN;
    struct process_figures figures;
    process_read(&source->files, &files_of(entry)->reader, PROCESS_SCHEDULE, &figures);
    return figures.schedule.running ?: FIGURE_UNKNOWN; // 0 where it is not kept
}

void entry_probe(struct entry_source *source, struct entry *entry)
{
    uint64_t cpu_time = exact_cpu_time(source, entry);
    entry->now.time = clock_now();
    entry->has_run = cpu_time == FIGURE_UNKNOWN || cpu_time != entry->task.cpu_time;
    entry->task.cpu_time = cpu_time;
}

static const char *user_name(struct entry_source *source, uid_t user)
{
    char *name = id_map_get(&source->user_names, user);
    if (!name) {
        const struct passwd *account = getpwuid(user);
        name = account ? string_copy(account->pw_name) : string_format("%u", user);
        id_map_put(&source->user_names, user, name);
    }
    return name;
}

static void read_user(struct entry_source *source, struct task *task)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d", task->identity.pid);
    struct stat status;
    task->user = stat(path, &status) == 0 ? user_name(source, status.st_uid) : NULL;
}

static void read_command(struct kernel_files *files, struct entry *entry)
{
    files->text.count = 0;
    kernel_file_read(files, &files_of(entry)->cmdline, "/proc/%d/cmdline",
                     entry->task.identity.pid);
    const uint8_t *text = files->text.items;
    size_t length = MIN(files->text.count, MAX_COMMAND_LENGTH);
    while (length && !text[length - 1])
        length--;
    free(TAKE(entry->task.command));
    if (!length)
        return;
    entry->task.command = NEW_ARRAY(char, length + 1);
    for (size_t i = 0; i < length; i++)
        entry->task.command[i] = (char)(text[i] ?: ' ');
}

// The size in `stat` lacks what each CPU has not handed in yet, so this is the one that ps shows.
static void read_memory(struct kernel_files *files, struct entry *entry)
{
    const char *at = kernel_file_read(files, &files_of(entry)->statm, "/proc/%d/statm",
                                      entry->task.identity.pid);
    scan_figure(&at);
    entry->task.resident = figure_times(scan_figure(&at), files->page_size);
    entry->task.shared = figure_times(scan_figure(&at), files->page_size);
}

static void take_figures(struct task *task, const struct process_figures *figures)
{
    if (!task->name || strcmp(task->name, figures->name) != 0) {
        free(task->name);
        task->name = string_copy(figures->name);
    }
    task->identity.start = figures->start;
    task->state = figures->state;
    task->is_kernel_thread = figures->is_kernel_thread;
    task->parent = figures->parent;
    task->threads = (int)figures->threads;
    task->priority = (int16_t)figures->priority;
    task->nice = (int16_t)figures->nice;
    task->virtual_size = figures->virtual_size;
    if (task->cpu_time == FIGURE_UNKNOWN && figures->system_time != FIGURE_UNKNOWN)
        task->cpu_time = figures->user_time + figures->system_time;
}

static void read_process(struct entry_source *source, struct entry *entry, uint32_t rough_pages)
{
    if (entry->has_run)
        read_user(source, &entry->task);
    if (entry->task.is_kernel_thread)
        return;
    if (entry->has_run)
        read_command(&source->files, entry);
    if (entry->has_run || rough_pages != entry->rough_pages)
        read_memory(&source->files, entry);
    entry->rough_pages = rough_pages;
}

void entry_read(struct entry_source *source, struct entry *entry)
{
    struct task *task = &entry->task;
    unsigned parts = PROCESS_STAT | (entry->has_run ? PROCESS_IO : 0);
    struct process_figures figures;
    entry->is_gone = !process_read(&source->files, &files_of(entry)->reader, parts, &figures) ||
                     (task->name && task->identity.start != figures.start);
    if (entry->is_gone)
        return;
    take_figures(task, &figures);
    if (entry->has_run) {
        task->has_unknown_io = figures.io.disk_read == FIGURE_UNKNOWN;
        entry->now.cpu_time = task->cpu_time;
        entry->now.disk = (struct disk_bytes){figures.io.disk_read, figures.io.disk_written};
        entry->now.children_faults = figures.children_minor_faults;
    }
    if (!task->identity.tid)
        read_process(source, entry, (uint32_t)(figures.resident / source->files.page_size));
}

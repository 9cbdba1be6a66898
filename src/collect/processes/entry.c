#include "collect/processes/entry.h"

#include <pwd.h>
#include <stdio.h>
#include <sys/stat.h>

#define MAX_COMMAND_LENGTH (4 * KIB)
#define GROWTH_STEP (5 * SECOND) // growth is measured over one to two of these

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
    entry->reader = (struct process_reader){.pid = pid, .tid = tid};
    entry->task.identity = (struct task_identity){pid, tid, FIGURE_UNKNOWN};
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
    free(entry->task.command);
    free(entry);
}

void entry_rest(struct entry *entry)
{
    process_reader_deinit(&entry->reader);
    kernel_file_deinit(&entry->statm);
    kernel_file_deinit(&entry->cmdline);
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
    if (!entry->reader.tid)
        return source->has_own_pids ? process_cpu_time(entry->reader.pid) : FIGURE_UNKNOWN;
    process_read(&source->files, &entry->reader, PROCESS_SCHEDULE, &entry->task.figures);
    return entry->task.figures.schedule.running ?: FIGURE_UNKNOWN; // 0 where it is not kept
}

void entry_probe(struct entry_source *source, struct entry *entry)
{
    uint64_t cpu_time = exact_cpu_time(source, entry);
    entry->probed_at = clock_now();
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
    kernel_file_read(files, &entry->cmdline, "/proc/%d/cmdline", entry->reader.pid);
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
    const char *at = kernel_file_read(files, &entry->statm, "/proc/%d/statm", entry->reader.pid);
    scan_figure(&at);
    entry->task.resident = figure_times(scan_figure(&at), files->page_size);
    entry->task.shared = figure_times(scan_figure(&at), files->page_size);
}

void entry_read(struct entry_source *source, struct entry *entry)
{
    struct task *task = &entry->task;
    struct process_figures *figures = &task->figures;
    uint64_t resident = figures->resident;
    unsigned parts = PROCESS_STAT | (entry->has_run ? PROCESS_IO : 0);
    struct process_figures fresh = *figures;
    entry->is_gone =
        !process_read(&source->files, &entry->reader, parts, &fresh) ||
        (task->identity.start != FIGURE_UNKNOWN && task->identity.start != fresh.start);
    if (entry->is_gone)
        return;
    *figures = fresh;
    task->identity.start = figures->start;
    if (task->cpu_time == FIGURE_UNKNOWN && figures->system_time != FIGURE_UNKNOWN)
        task->cpu_time = figures->user_time + figures->system_time;
    if (task->identity.tid)
        return;
    if (entry->has_run)
        read_user(source, task);
    if (figures->is_kernel_thread)
        return;
    if (entry->has_run)
        read_command(&source->files, entry);
    if (entry->has_run || figures->resident != resident)
        read_memory(&source->files, entry);
}

void entry_count_from_birth(struct entry *entry, uint64_t time)
{
    entry->last.time = time;
}

void entry_bequeath(const struct entry *child, struct entry *parent)
{
    if (child->last.disk.read == FIGURE_UNKNOWN || child->last.disk.written == FIGURE_UNKNOWN)
        return;
    parent->bequeathed.read += child->last.disk.read;
    parent->bequeathed.written += child->last.disk.written;
}

static double rate_without(uint64_t before, uint64_t after, uint64_t seen, double seconds)
{
    double rate = figure_rate(before, after, seconds) - (double)seen / seconds;
    return rate < 0 ? 0 : rate;
}

static void update_disk_rates(struct entry *entry, double seconds)
{
    const struct process_figures *figures = &entry->task.figures;
    struct disk_bytes disk = {figures->io.disk_read, figures->io.disk_written}, seen = {0};
    if (figures->children_minor_faults != entry->last.children_faults) {
        seen = entry->bequeathed;
        entry->bequeathed = (struct disk_bytes){0};
    }
    entry->task.read_rate = rate_without(entry->last.disk.read, disk.read, seen.read, seconds);
    entry->task.write_rate =
        rate_without(entry->last.disk.written, disk.written, seen.written, seconds);
    entry->last.disk = disk;
    entry->last.children_faults = figures->children_minor_faults;
}

static void update_growth(struct entry *entry)
{
    struct resident_at now = {entry->probed_at, entry->task.resident};
    if (!entry->older.time)
        entry->older = entry->newer = now;
    if (now.time - entry->newer.time >= GROWTH_STEP) {
        entry->older = entry->newer;
        entry->newer = now;
    }
    double seconds = (double)(now.time - entry->older.time) / SECOND;
    entry->task.growth =
        seconds > 0 ? (figure_real(now.bytes) - figure_real(entry->older.bytes)) / seconds : NAN;
}

void entry_update_rates(struct entry *entry)
{
    struct task *task = &entry->task;
    double seconds =
        entry->last.time ? (double)(entry->probed_at - entry->last.time) / SECOND : NAN;
    task->cpu = figure_rate(entry->last.cpu_time, task->cpu_time, seconds) / SECOND;
    update_disk_rates(entry, seconds);
    update_growth(entry);
    entry->last.time = entry->probed_at;
    entry->last.cpu_time = task->cpu_time;
}

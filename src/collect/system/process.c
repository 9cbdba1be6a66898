#include "collect/system/process.h"

#define KERNEL_THREAD_FLAG 0x00200000

// Of /proc/PID/stat, numbered as in proc(5).
enum stat_field {
    STAT_PARENT = 4,
    STAT_FLAGS = 9,
    STAT_MINOR_FAULTS,
    STAT_CHILDREN_MINOR_FAULTS,
    STAT_MAJOR_FAULTS,
    STAT_CHILDREN_MAJOR_FAULTS,
    STAT_USER_TIME,
    STAT_SYSTEM_TIME,
    STAT_CHILDREN_USER_TIME,
    STAT_CHILDREN_SYSTEM_TIME,
    STAT_PRIORITY,
    STAT_NICE,
    STAT_THREADS,
    STAT_START = 22,
    STAT_VIRTUAL_SIZE,
    STAT_RESIDENT,
    STAT_LAST_CPU = 39,
    STAT_FIELDS,
};

void process_reader_deinit(struct process_reader *reader)
{
    kernel_file_deinit(&reader->stat);
    kernel_file_deinit(&reader->io);
    kernel_file_deinit(&reader->schedstat);
}

static const char *read_file(struct kernel_files *files, const struct process_reader *reader,
                             struct kernel_file *file, const char *name)
{
    return reader->tid ? kernel_file_read(files, file, "/proc/%d/task/%d/%s", reader->pid,
                                          reader->tid, name)
                       : kernel_file_read(files, file, "/proc/%d/%s", reader->pid, name);
}

static void scan_fields(const char *at, uint64_t *fields)
{
    for (size_t field = STAT_PARENT; field < STAT_FIELDS; field++) {
        bool is_negative =
            (field == STAT_PRIORITY || field == STAT_NICE) && at[0] == ' ' && at[1] == '-';
        at += is_negative ? 2 : 0;
        fields[field] = is_negative ? -scan_figure(&at) : scan_figure(&at);
    }
}

static bool scan_stat(const struct kernel_files *files, const char *text,
                      struct process_figures *figures)
{
    // The name may hold anything, parentheses too.
    const char *name = strchr(text, '('), *end = strrchr(text, ')');
    if (!name || !end || end < name || !end[1] || !end[2])
        return false;
    size_t length = MIN((size_t)(end - name - 1), sizeof figures->name - 1);
    memcpy(figures->name, name + 1, length);
    figures->name[length] = '\0';
    figures->state = end[2];

    uint64_t fields[STAT_FIELDS];
    scan_fields(end + 3, fields);
    figures->is_kernel_thread = fields[STAT_FLAGS] & KERNEL_THREAD_FLAG;
    figures->parent = (int)fields[STAT_PARENT];
    figures->priority = (int)fields[STAT_PRIORITY];
    figures->nice = (int)fields[STAT_NICE];
    figures->last_cpu = (int)fields[STAT_LAST_CPU];
    figures->start = figure_times(fields[STAT_START], files->tick);
    figures->threads = fields[STAT_THREADS];
    figures->user_time = figure_times(fields[STAT_USER_TIME], files->tick);
    figures->system_time = figure_times(fields[STAT_SYSTEM_TIME], files->tick);
    figures->minor_faults = fields[STAT_MINOR_FAULTS];
    figures->major_faults = fields[STAT_MAJOR_FAULTS];
    figures->children_time = figure_times(
        fields[STAT_CHILDREN_USER_TIME] + fields[STAT_CHILDREN_SYSTEM_TIME], files->tick);
    figures->children_minor_faults = fields[STAT_CHILDREN_MINOR_FAULTS];
    figures->children_major_faults = fields[STAT_CHILDREN_MAJOR_FAULTS];
    figures->virtual_size = fields[STAT_VIRTUAL_SIZE];
    figures->resident = figure_times(fields[STAT_RESIDENT], files->page_size);
    return figures->start != FIGURE_UNKNOWN;
}

static struct io_figures scan_io(const char *text)
{
    return (struct io_figures){
        .read = labelled_figure(text, "rchar:"),
        .written = labelled_figure(text, "wchar:"),
        .disk_read = labelled_figure(text, "read_bytes:"),
        .disk_written = labelled_figure(text, "write_bytes:"),
        .cancelled = labelled_figure(text, "cancelled_write_bytes:"),
    };
}

static struct schedule_figures scan_schedule(const char *at)
{
    uint64_t running = scan_figure(&at), waiting = scan_figure(&at), turns = scan_figure(&at);
    return (struct schedule_figures){running, waiting, turns};
}

bool process_read(struct kernel_files *files, struct process_reader *reader, unsigned parts,
                  struct process_figures *figures)
{
    if (parts & PROCESS_STAT &&
        !scan_stat(files, read_file(files, reader, &reader->stat, "stat"), figures))
        return false;
    if (parts & PROCESS_IO)
        figures->io = scan_io(read_file(files, reader, &reader->io, "io"));
    if (parts & PROCESS_SCHEDULE)
        figures->schedule =
            scan_schedule(read_file(files, reader, &reader->schedstat, "schedstat"));
    return true;
}

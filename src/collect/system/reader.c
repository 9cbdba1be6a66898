#include "collect/system/reader.h"

#include "base/text.h"

void system_reader_init(struct system_reader *reader, const char *root, int cgroup_pid)
{
    *reader = (struct system_reader){.cgroup.pid = cgroup_pid};
    kernel_files_init(&reader->files, root);
}

void system_reader_deinit(struct system_reader *reader)
{
    struct kernel_file *files[] = {&reader->uptime,  &reader->stat,   &reader->loadavg,
                                   &reader->meminfo, &reader->vmstat, &reader->networks};
    for (size_t i = 0; i < ARRAY_LENGTH(files); i++)
        kernel_file_deinit(files[i]);
    for (size_t kind = 0; kind < PRESSURE_KINDS; kind++)
        kernel_file_deinit(&reader->pressure[kind]);
    disk_reader_deinit(&reader->disks);
    cgroup_reader_deinit(&reader->cgroup);
    kernel_files_deinit(&reader->files);
}

static uint64_t read_uptime(struct system_reader *reader)
{
    if (!*reader->files.root)
        return clock_read(CLOCK_BOOTTIME); // the file has only hundredths of it
    const char *text = kernel_file_read(&reader->files, &reader->uptime, "/proc/uptime");
    double hundredths = scan_real(&text) * 100 + 0.5;
    return hundredths < 1e12 ? (uint64_t)hundredths * 10 * MILLISECOND : FIGURE_UNKNOWN;
}

static struct cpu_figures scan_cpu(const char *at, uint64_t number)
{
    struct cpu_figures cpu = {.number = (unsigned)number, .is_allowed = true};
    for (size_t kind = 0; kind < TICK_KINDS; kind++)
        cpu.ticks[kind] = scan_figure(&at);
    return cpu;
}

static void read_cpus(struct system_reader *reader, struct system_reading *reading)
{
    const char *line = kernel_file_read(&reader->files, &reader->stat, "/proc/stat");
    reading->all_cpus = scan_cpu(after_label(line, "cpu "), 0);
    reading->cpus.count = 0;
    for (line = next_line(line); text_starts_with(line, "cpu"); line = next_line(line)) {
        const char *at = line + strlen("cpu");
        uint64_t number = scan_figure(&at);
        if (number != FIGURE_UNKNOWN)
            vector_push(&reading->cpus, scan_cpu(at, number));
    }
    reading->context_switches = labelled_figure(line, "ctxt ");
    reading->forks = labelled_figure(line, "processes ");
    reading->runnable = labelled_figure(line, "procs_running ");
    reading->waiting_for_io = labelled_figure(line, "procs_blocked ");
}

static void read_load(struct system_reader *reader, struct system_reading *reading)
{
    const char *at = kernel_file_read(&reader->files, &reader->loadavg, "/proc/loadavg");
    for (size_t i = 0; i < ARRAY_LENGTH(reading->load); i++)
        reading->load[i] = scan_real(&at);
    at = strchr(at, '/');
    reading->threads = at ? first_figure(at + 1) : FIGURE_UNKNOWN;
}

static uint64_t kibibytes(const char *text, const char *label)
{
    return figure_times(labelled_figure(text, label), KIB);
}

static void read_memory(struct system_reader *reader, struct system_reading *reading)
{
    const char *text = kernel_file_read(&reader->files, &reader->meminfo, "/proc/meminfo");
    reading->memory = (struct memory_figures){
        .total = kibibytes(text, "MemTotal:"),
        .free = kibibytes(text, "MemFree:"),
        .available = kibibytes(text, "MemAvailable:"),
        .buffers = kibibytes(text, "Buffers:"),
        .cached = kibibytes(text, "Cached:"),
        .reclaimable = kibibytes(text, "SReclaimable:"),
        .shared = kibibytes(text, "Shmem:"),
        .dirty = kibibytes(text, "Dirty:"),
        .swap_total = kibibytes(text, "SwapTotal:"),
        .swap_free = kibibytes(text, "SwapFree:"),
    };
}

static void read_paging(struct system_reader *reader, struct system_reading *reading)
{
    const char *text = kernel_file_read(&reader->files, &reader->vmstat, "/proc/vmstat");
    reading->paging = (struct paging_figures){
        .swapped_in = figure_times(labelled_figure(text, "pswpin "), reader->files.page_size),
        .swapped_out = figure_times(labelled_figure(text, "pswpout "), reader->files.page_size),
        .major_faults = labelled_figure(text, "pgmajfault "),
    };
}

// From "0.12 avg60=0.05 avg300=0.01 total=123456".
static void scan_stalls(const char *at, double *recent, uint64_t *total)
{
    *recent = scan_real(&at) / 100;
    at = strstr(at, "total=");
    *total = at ? figure_times(first_figure(at + strlen("total=")), MICROSECOND) : FIGURE_UNKNOWN;
}

static void read_pressure(struct system_reader *reader, struct system_reading *reading)
{
    static const char *const names[PRESSURE_KINDS] = {"cpu", "memory", "io"};
    for (size_t kind = 0; kind < PRESSURE_KINDS; kind++) {
        struct pressure_figures *pressure = &reading->pressure[kind];
        const char *text = kernel_file_read(&reader->files, &reader->pressure[kind],
                                            "/proc/pressure/%s", names[kind]);
        scan_stalls(after_label(text, "some avg10="), &pressure->recent_some, &pressure->some);
        scan_stalls(after_label(text, "full avg10="), &pressure->recent_full, &pressure->full);
    }
}

static void read_networks(struct system_reader *reader, struct system_reading *reading)
{
    enum {
        RECEIVED = 0,
        SENT = 8,
        COLUMNS = 10
    };
    reading->networks.count = 0;
    for (const char *at = kernel_file_read(&reader->files, &reader->networks, "/proc/net/dev"); *at;
         at = next_line(at)) {
        struct network_figures network;
        if (!scan_word(&at, ":", network.name, sizeof network.name) || *at != ':')
            continue;
        at++;
        uint64_t columns[COLUMNS];
        for (size_t i = 0; i < COLUMNS; i++)
            columns[i] = scan_figure(&at);
        network.received = columns[RECEIVED];
        network.received_packets = columns[RECEIVED + 1];
        network.sent = columns[SENT];
        network.sent_packets = columns[SENT + 1];
        vector_push(&reading->networks, network);
    }
}

void system_read(struct system_reader *reader, unsigned parts, struct system_reading *reading)
{
    reading->uptime = read_uptime(reader);
    if (parts & SYSTEM_DISKS)
        disks_read(&reader->files, &reader->disks, reading);
    if (parts & SYSTEM_CPUS)
        read_cpus(reader, reading);
    if (parts & SYSTEM_LOAD)
        read_load(reader, reading);
    if (parts & SYSTEM_MEMORY)
        read_memory(reader, reading);
    if (parts & SYSTEM_PAGING)
        read_paging(reader, reading);
    if (parts & SYSTEM_PRESSURE)
        read_pressure(reader, reading);
    if (parts & SYSTEM_NETWORKS)
        read_networks(reader, reading);
    if (parts & SYSTEM_CGROUP)
        cgroup_read(&reader->files, &reader->cgroup, reading);
}

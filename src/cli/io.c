#include <ctype.h>
#include <strings.h>

#include "cli/io_devices.h"
#include "cli/options.h"
#include "cli/pace.h"
#include "collect/processes/table.h"
#include "collect/system/reader.h"

struct settings {
    struct io_style style;
    struct io_devices devices;
    bool is_human_and_pretty, in_kilobytes, omits_first, in_json_lines;
    const char *format, *root;
};

struct session {
    struct settings settings;
    uint64_t interval, count; // of reports; 0 for no end
    struct system_reader reader;
    struct system_reading before, after;
    bool follows_processes;
    struct process_table table;
    struct output output;
    struct json json;
};

static void session_deinit(struct session *session)
{
    io_devices_deinit(&session->settings.devices);
    system_reader_deinit(&session->reader);
    system_reading_deinit(&session->before);
    system_reading_deinit(&session->after);
    process_table_deinit(&session->table);
    json_deinit(&session->json);
    output_deinit(&session->output);
}

static struct error *take_operand(struct session *session, const char *operand)
{
    if (!isdigit((unsigned char)*operand)) {
        io_devices_add(&session->settings.devices, operand);
    } else if (!session->interval) {
        if (!parse_duration(operand, &session->interval) || session->interval < PACE_SHORTEST)
            return error_create(
                "the interval is a time of at least 10ms, such as 2 or 0.5, not '%s'", operand);
    } else if (session->count) {
        return error_create("'%s' is one number too many, after the interval and the count",
                            operand);
    } else if (!parse_count(operand, &session->count) || !session->count) {
        return error_create("the count is a whole number above 0, not '%s'", operand);
    }
    return NULL;
}

static struct error *take_arguments(struct session *session, char **operands)
{
    struct settings *settings = &session->settings;
    struct io_style *style = &settings->style;
    if (settings->format && strcasecmp(settings->format, "JSON") != 0)
        return error_create("-o takes JSON, not '%s'", settings->format);
    if (settings->format && settings->in_json_lines)
        return error_create("-o JSON writes one document, and --json a line a report; give one");
    if (settings->in_kilobytes && style->in_megabytes)
        return error_create("-k and -m are two units; give one");
    for (; *operands; operands++)
        TRY(take_operand(session, *operands));
    if (!session->interval) {
        session->count = 1;
        settings->omits_first = false;
    }
    bool has_devices = settings->devices.names.count || settings->devices.is_all ||
                       settings->devices.with_partitions || style->is_extended;
    if (!style->shows_cpu && !style->shows_disks)
        style->shows_cpu = style->shows_disks = true;
    style->shows_disks |= has_devices;
    style->is_short &= style->is_extended || !(settings->format || settings->in_json_lines);
    style->is_human |= settings->is_human_and_pretty;
    style->is_pretty |= settings->is_human_and_pretty;
    session->follows_processes = style->shows_disks && !style->is_plain && !settings->root &&
                                 (session->count != 1 || settings->omits_first);
    return NULL;
}

static void take_reading(struct session *session)
{
    struct system_reading spare = session->before;
    session->before = session->after;
    session->after = spare;
    system_read(&session->reader,
                SYSTEM_CPUS | (session->settings.style.shows_disks ? SYSTEM_DISKS : 0) |
                    (session->follows_processes ? SYSTEM_MEMORY : 0),
                &session->after);
    if (session->follows_processes)
        process_table_refresh(&session->table, &session->after);
}

static int busiest_first(const void *first, const void *second)
{
    const struct task *a = *(struct task *const *)first, *b = *(struct task *const *)second;
    return COMPARE(b->read_rate + b->write_rate, a->read_rate + a->write_rate)
               ?: COMPARE(a->identity.pid, b->identity.pid);
}

static void choose_processes(const struct process_table *table, struct io_report *report)
{
    report->has_processes = true;
    FOR_EACH (task, &table->tasks) {
        if ((*task)->read_rate + (*task)->write_rate > 0)
            vector_push(&report->processes, *task);
        report->unknown_processes +=
            (*task)->has_unknown_io && !(*task)->is_kernel_thread && (*task)->state != 'Z';
    }
    vector_sort(&report->processes, busiest_first);
}

static void write_report(struct session *session)
{
    const struct settings *settings = &session->settings;
    struct io_report report = {&settings->style,
                               cpu_shares(&session->before.all_cpus, &session->after.all_cpus)};
    io_devices_choose(&settings->devices, &session->before, &session->after, &report);
    if (session->follows_processes && session->before.uptime)
        choose_processes(&session->table, &report);
    if (settings->format || settings->in_json_lines)
        io_write_json(&session->json, &report);
    else
        io_write_text(&session->output, &report);
    if (settings->in_json_lines)
        json_end_line(&session->json);
    vector_deinit(&report.rows);
    vector_deinit(&report.processes);
}

static struct error *check_first_reading(struct session *session)
{
    const char *root = session->reader.files.root;
    if (session->after.uptime == FIGURE_UNKNOWN || !session->after.cpus.count)
        return error_create("cannot read %s/proc/stat and %s/proc/uptime", root, root);
    if (session->settings.style.shows_disks &&
        session->reader.disks.diskstats.state == KERNEL_FILE_ABSENT)
        return error_create("cannot read %s/proc/diskstats; -c shows the CPUs alone", root);
    return io_devices_check(&session->settings.devices, &session->after);
}

static void write_reports(struct session *session)
{
    uint64_t written = 0;
    for (bool is_shown = !session->settings.omits_first;; is_shown = true) {
        if (is_shown)
            write_report(session);
        output_flush(&session->output);
        written += is_shown;
        if ((written && written == session->count) || session->output.failure || !pace_wait())
            return;
        take_reading(session);
    }
}

static struct error *run(struct invocation *invocation)
{
    CLEANUP(session_deinit) struct session session = {*(struct settings *)invocation->settings};
    system_reader_init(&session.reader, session.settings.root, 0);
    process_table_init(&session.table);
    output_init(&session.output, STDOUT_FILENO);
    json_init(&session.json, &session.output);
    invocation->exit_status = EXIT_USAGE;
    TRY(take_arguments(&session, invocation->operands));
    invocation->exit_status = 0;

    pace_start(session.interval);
    take_reading(&session);
    TRY(check_first_reading(&session));
    if (session.settings.format)
        io_begin_json(&session.json, session.after.cpus.count);
    else if (!session.settings.in_json_lines)
        io_write_banner(&session.output, session.after.cpus.count);
    write_reports(&session);
    if (session.settings.format)
        io_end_json(&session.json);
    return output_finish(&session.output);
}

#define FLAG(name, letter, field, help)                                                            \
    {                                                                                              \
        name, letter, NULL, OPTION_FLAG, offsetof(struct settings, field), help                    \
    }

static const struct command_option content_options[] = {
    FLAG(NULL, 'c', style.shows_cpu, "show the CPUs alone"),
    FLAG(NULL, 'd', style.shows_disks, "show the disks alone"),
    FLAG(NULL, 'x', style.is_extended, "show waits, queues, merges and utilisation"),
    FLAG(NULL, 's', style.is_short, "show fewer columns, which fit in 80"),
    FLAG(NULL, 'p', devices.with_partitions, "show partitions too"),
    FLAG(NULL, 'z', devices.omits_idle, "leave out devices that did nothing"),
    FLAG(NULL, 'y', omits_first, "leave out the first report, of the time since boot"),
    FLAG(NULL, 't', style.shows_time, "show the time of each report"),
    FLAG("plain", 0, style.is_plain, "show what iostat does: no marks and no processes"),
    {"root", 0, "DIR", OPTION_PATH, offsetof(struct settings, root),
     "read DIR/proc and DIR/sys, such as the host's from a container"},
    {0},
};

static const struct command_option form_options[] = {
    FLAG(NULL, 'k', in_kilobytes, "sizes in kB of 1,024 bytes (the default)"),
    FLAG(NULL, 'm', style.in_megabytes, "sizes in MB"),
    FLAG(NULL, 'N', devices.uses_aliases, "name device-mapper devices as /dev/mapper does"),
    FLAG("human", 0, style.is_human, "sizes with their units"),
    FLAG("pretty", 0, style.is_pretty, "names last, and the -x table in four parts"),
    FLAG("compact", 0, style.is_compact, "with --pretty, keep the table whole"),
    FLAG(NULL, 'h', is_human_and_pretty, "--human and --pretty"),
    {"dec", 0, "0|1|2", OPTION_CHOICE, offsetof(struct settings, style.decimals),
     "decimal places (default 2)"},
    FLAG("json", 0, in_json_lines, "write each report as one line of JSON"),
    {NULL, 'o', "JSON", OPTION_TEXT, offsetof(struct settings, format),
     "write all reports as one document, laid out as iostat's"},
    {0},
};

const struct command io_command = {
    .name = "io",
    .summary = "show the load on the disks, and the processes behind it",
    .operands = "[DEVICE...|ALL] [INTERVAL [COUNT]]",
    .description = "The arguments and the columns are iostat's. The first report is of the time "
                   "since boot, and each later one of INTERVAL seconds.\n\n"
                   "Under the table, a line that starts with ! marks a wait over 10 ms, a long "
                   "queue, or a rotating disk that is saturated. The processes that read and "
                   "wrote follow. %util does not measure saturation on an SSD: go by the waits.",
    .max_operands = SIZE_MAX,
    .settings_size = sizeof(struct settings),
    .defaults = &(struct settings){.style.decimals = 2},
    .groups = (const struct option_group[]){{"What to show", content_options},
                                            {"How to show it", form_options},
                                            {0}},
    .examples =
        (const struct example[]){
            {"sonde io -x 2", "all columns, every two seconds"},
            {"sonde io -dxzy 1 1", "the next second, of the disks that are in use"},
            {"sonde io -m -p nvme0n1", "one disk and its partitions since boot, in MB"},
            {0},
        },
    .run = run,
};

#include "base/file.h"
#include "base/text.h"
#include "cli/gpu_query.h"
#include "cli/options.h"
#include "cli/pace.h"
#include "collect/system/gpus.h"

#define USUAL_INTERVAL (5 * SECOND)

struct settings {
    const char *gpu_fields, *process_fields, *format, *ids, *loop, *loop_ms;
    bool lists, in_json;
};

struct session {
    const struct settings *settings;
    uint64_t interval;
    struct gpu_query query;
    struct gpu_reader *reader;
    struct numbers chosen;
    struct output output;
    struct json json;
};

static void session_deinit(struct session *session)
{
    vector_deinit(&session->query.fields);
    gpu_reader_destroy(session->reader);
    numbers_deinit(&session->chosen);
    json_deinit(&session->json);
    output_deinit(&session->output);
}

// To getopt, `-l 2` and `-lms 200` are -l, without a value and with "ms", and then an operand.
static struct error *take_interval(struct session *session, const char *operand)
{
    const struct settings *settings = session->settings;
    const char *time = settings->loop_ms ? settings->loop_ms : settings->loop;
    bool in_ms = settings->loop_ms || (time && strcmp(time, "ms") == 0);
    if (!settings->loop_ms && time && (in_ms || !*time))
        time = operand ? TAKE(operand) : "";
    if (operand)
        return error_create("'%s' is one argument too many; -i chooses a GPU", operand);
    if (!time || (!*time && !in_ms)) {
        session->interval = time ? USUAL_INTERVAL : 0;
        return NULL;
    }
    AUTO_FREE char *duration = string_format("%s%s", time, in_ms ? "ms" : "");
    if (!parse_duration(duration, &session->interval) || session->interval < PACE_SHORTEST)
        return error_create("the interval is a time of at least 10ms, not '%s'", duration);
    return NULL;
}

static struct error *take_arguments(struct session *session, const char *operand)
{
    const struct settings *settings = session->settings;
    const char *fields = settings->gpu_fields ? settings->gpu_fields : settings->process_fields;
    if (!!settings->gpu_fields + !!settings->process_fields + settings->lists + settings->in_json >
        1)
        return error_create("give only one of --query-gpu, --query-compute-apps, -L and --json");
    if (settings->format && !fields)
        return error_create("--format needs fields, as in --query-gpu=name,utilization.gpu");
    session->query.is_of_processes = settings->process_fields;
    TRY(take_interval(session, operand));
    return fields ? gpu_query_parse(&session->query, fields, settings->format) : NULL;
}

static void report_deinit(struct gpu_report *report)
{
    FOR_EACH (subject, &report->processes)
        free((char *)subject->process_name);
    vector_deinit(&report->processes);
    vector_deinit(&report->gpus);
}

static void write_report(struct session *session)
{
    const struct settings *settings = session->settings;
    uint64_t wanted = session->query.fields.count ? gpu_query_wants(&session->query)
                      : settings->lists           ? 0
                                                  : GPU_WANT_ALL;
    CLEANUP(report_deinit) struct gpu_report report = {gpu_read(session->reader, wanted)};
    FOR_EACH (index, &session->chosen) {
        const struct gpu_figures *gpu = &report.reading->gpus.items[*index];
        vector_push(&report.gpus, {report.reading, gpu});
        // The text ends with the first argument.
        FOR_EACH (process, &gpu->processes)
            vector_push(&report.processes, {report.reading, gpu, process,
                                            file_read_text("/proc/%d/cmdline", process->pid)});
    }
    if (session->query.fields.count)
        gpu_write_csv(&session->output, &session->query, &report);
    else if (settings->lists)
        gpu_write_list(&session->output, &report);
    else if (settings->in_json)
        gpu_write_json(&session->json, &report);
    else
        gpu_write_tables(&session->output, &report);
    if (session->interval && wanted == GPU_WANT_ALL && !settings->in_json)
        buffer_add_byte(&session->output.text, '\n');
    output_flush(&session->output);
}

static struct error *run(struct invocation *invocation)
{
    CLEANUP(session_deinit) struct session session = {invocation->settings};
    output_init(&session.output, STDOUT_FILENO);
    json_init(&session.json, &session.output);
    invocation->exit_status = EXIT_USAGE;
    TRY(take_arguments(&session, invocation->operands[0]));
    invocation->exit_status = 0;

    if (session.interval)
        pace_start(session.interval);
    TRY(gpu_reader_create(&session.reader));
    TRY(gpu_choose(gpu_read(session.reader, 0), session.settings->ids, &session.chosen));
    if (!session.query.omits_header)
        gpu_write_csv_header(&session.output, &session.query);
    do
        write_report(&session);
    while (session.interval && !session.output.failure && pace_wait());
    return output_finish(&session.output);
}

static const struct command_option options[] = {
    {"id", 'i', "LIST", OPTION_TEXT, offsetof(struct settings, ids),
     "only these GPUs, by index, UUID, serial number or bus"},
    {"loop", 'l', "[SECONDS]", OPTION_TEXT, offsetof(struct settings, loop),
     "report again and again (default: every 5 seconds)"},
    {"loop-ms", 0, "MS", OPTION_TEXT, offsetof(struct settings, loop_ms),
     "the same in milliseconds; also -lms MS"},
    {"list-gpus", 'L', NULL, OPTION_FLAG, offsetof(struct settings, lists),
     "list the GPUs with their UUIDs"},
    {"query-gpu", 0, "FIELDS", OPTION_TEXT, offsetof(struct settings, gpu_fields),
     "write these fields of each GPU, such as name,utilization.gpu,memory.used"},
    {"query-compute-apps", 0, "FIELDS", OPTION_TEXT, offsetof(struct settings, process_fields),
     "write these fields of each process, such as pid,process_name,used_memory"},
    {"format", 0, "LIST", OPTION_TEXT, offsetof(struct settings, format),
     "of a query: csv, and perhaps noheader and nounits"},
    {"json", 0, NULL, OPTION_FLAG, offsetof(struct settings, in_json),
     "write every field as JSON, a line for each report"},
    {0},
};

const struct command gpu_command = {
    .name = "gpu",
    .summary = "show NVIDIA GPUs, their processes and what throttles them",
    .operands = "",
    .description = "The figures are those of nvidia-smi, from the same library, and queries are "
                   "written as it writes them. A line that starts with ! says what holds a GPU's "
                   "clocks down.\n\n"
                   "Util is the share of the time in which any kernel ran, however little of the "
                   "GPU it used.",
    .max_operands = 1,
    .settings_size = sizeof(struct settings),
    .groups = (const struct option_group[]){{"Options", options}, {0}},
    .examples =
        (const struct example[]){
            {"sonde gpu -l 2", "the tables, every two seconds"},
            {"sonde gpu --query-gpu=name,utilization.gpu,memory.used --format=csv,nounits",
             "three fields for a script"},
            {0},
        },
    .run = run,
};

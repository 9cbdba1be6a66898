#include "present/stat.h"

#include <fcntl.h>
#include <langinfo.h>
#include <locale.h>

#include "base/clock.h"
#include "base/file.h"
#include "cli/collecting.h"
#include "collect/counters/counting.h"
#include "collect/counters/plan.h"

#define NO_INTERVAL UINT64_MAX
#define MAX_INTERVAL UINT32_MAX

struct settings {
    struct scope_options scope;
    struct words events, details;
    bool topdown, splits_cpus, splits_pmus;
    const char *sysfs;
    uint64_t runs, interval_ms, duration;
    const char *path, *separator;
    bool appends, json, groups_digits, plain_digits;
};

struct printer {
    struct output output;
    struct stat_style style;
    void (*layout)(struct output *, const struct counts *, const struct stat_style *);
};

static struct error *check(const struct settings *settings, bool has_command)
{
    bool has_intervals = settings->interval_ms != NO_INTERVAL;
    const struct scope_options *scope = &settings->scope;
    if (!settings->runs)
        return error_create("-r takes at least 1 run");
    if (has_intervals && (!settings->interval_ms || settings->interval_ms > MAX_INTERVAL))
        return error_create("-I takes at least 1 millisecond, and at most %u", MAX_INTERVAL);
    if (settings->runs > 1 && has_intervals)
        return error_create("-r and -I exclude each other: one averages runs, one divides a run");
    if (settings->runs > 1 && !has_command)
        return error_create("-r needs a command to repeat");
    if (settings->separator && settings->json)
        return error_create("-x and --json are two layouts; choose one");
    if (settings->separator && (!*settings->separator || strpbrk(settings->separator, "\"\n")))
        return error_create("-x needs a separator other than a quote or a newline, as in -x,");
    if (settings->splits_cpus && !scope->all_cpus && !scope->cpus && !scope->cgroup)
        return error_create("-A shows each CPU, so it needs -a or -C");
    return NULL;
}

static struct error *choose_events(struct event_list *events, const struct settings *settings,
                                   const struct scope *scope)
{
    FOR_EACH (text, &settings->events)
        TRY(event_list_parse(events, *text));
    if (!settings->events.count)
        TRY(plan_defaults(events, scope->kind == SCOPE_CPUS));
    TRY(plan_details(events, settings->details.count));
    return settings->topdown ? plan_topdown(events) : NULL;
}

static char *describe_subject(const struct scope_options *scope, char **command)
{
    if (scope->pids || scope->tids)
        return string_format("%s id '%s'", scope->pids ? "process" : "thread",
                             scope->pids ? scope->pids : scope->tids);
    if (scope->cgroup)
        return string_format("cgroup '%s'", scope->cgroup);
    if (scope->cpus || scope->all_cpus)
        return scope->cpus ? string_format("'CPU(s) %s'", scope->cpus)
                           : string_copy("'system wide'");
    CLEANUP(buffer_deinit) struct buffer line = {0};
    for (char **word = command; *word; word++)
        buffer_format(&line, "%s%s", word == command ? "" : " ", *word);
    return string_format("'%s'", buffer_string(&line));
}

// Scripts that read perf's table ask for plain digits with LC_ALL=C.
static bool locale_groups_digits(void)
{
    locale_t locale = newlocale(LC_NUMERIC_MASK, "", NULL);
    if (!locale)
        return false;
    bool groups = *nl_langinfo_l(THOUSEP, locale);
    freelocale(locale);
    return groups;
}

// Intervals are written as they come, so that the file can be followed.
static struct error *open_output(struct output *output, const struct settings *settings)
{
    const char *path = settings->path;
    if (!path) {
        output_init(output, STDERR_FILENO);
        return NULL;
    }
    bool is_live = settings->appends || settings->interval_ms != NO_INTERVAL;
    if (!is_live || strcmp(path, "-") == 0 || file_is_stream(path))
        return output_open(output, path);
    int fd =
        open(path, O_WRONLY | O_CREAT | O_CLOEXEC | (settings->appends ? O_APPEND : O_TRUNC), 0666);
    if (fd < 0)
        return error_from_errno("cannot write %s", path);
    output_init(output, fd);
    output->path = string_copy(path);
    return NULL;
}

static struct error *printer_init(struct printer *printer, const struct settings *settings,
                                  char **command)
{
    const char *separator = settings->separator;
    printer->layout = settings->json ? stat_json : separator ? stat_fields : stat_text;
    printer->style = (struct stat_style){
        .subject = describe_subject(&settings->scope, command),
        .separator = separator && strcmp(separator, "\\t") == 0 ? "\t" : separator,
        .groups_digits =
            !settings->plain_digits && (settings->groups_digits || locale_groups_digits()),
        .has_spread = settings->runs > 1,
        .has_intervals = settings->interval_ms != NO_INTERVAL,
    };
    TRY(open_output(&printer->output, settings));
    if (printer->style.has_intervals && printer->layout == stat_text)
        stat_text_heading(&printer->output);
    return NULL;
}

static void printer_deinit(struct printer *printer)
{
    output_deinit(&printer->output);
    free((char *)printer->style.subject);
}

static struct error *print(void *context, const struct counts *counts, uint64_t time)
{
    struct printer *printer = context;
    printer->style.time = time;
    printer->layout(&printer->output, counts, &printer->style);
    return output_finish(&printer->output);
}

static struct error *run(struct invocation *invocation)
{
    const struct settings *settings = invocation->settings;
    TRY(check(settings, invocation->operand_count));
    CLEANUP(subject_deinit) struct subject subject;
    TRY(subject_init(&subject, &settings->scope, invocation));
    CLEANUP(event_list_deinit) struct event_list events = {.hardware.sysfs = settings->sysfs};
    TRY(choose_events(&events, settings, &subject.scope));
    CLEANUP(printer_deinit) struct printer printer = {0};
    TRY(printer_init(&printer, settings, invocation->operands));

    struct counting_options options = {
        .runs = settings->runs,
        .interval = printer.style.has_intervals ? settings->interval_ms * MILLISECOND : 0,
        .duration = settings->duration,
        .splits_cpus = settings->splits_cpus,
        .splits_pmus = settings->splits_pmus,
        .report = print,
        .context = &printer,
    };
    struct error *failure = count_events(&events, &subject.watch, &options);
    invocation->exit_status = subject.target.exit_status;
    return failure;
}

#define FIELD(name) offsetof(struct settings, name)

static const struct command_option event_options[] = {
    {"event", 'e', "EVENTS", OPTION_LIST, FIELD(events),
     "count these, in perf's syntax; `sonde list` shows them"},
    {"detailed", 'd', NULL, OPTION_LIST, FIELD(details),
     "add the data caches; twice, the instruction cache and TLBs; three times, prefetches"},
    {"topdown", 0, NULL, OPTION_FLAG, FIELD(topdown),
     "add what the pipeline's slots were spent on, cache misses and memory traffic"},
    {"sysfs", 0, "DIR", OPTION_PATH, FIELD(sysfs), "find the PMUs under DIR instead of /sys"},
    {0},
};

static const struct command_option time_options[] = {
    {"repeat", 'r', "N", OPTION_COUNT, FIELD(runs),
     "run the command N times, and print means with their standard error"},
    {"interval-print", 'I', "MS", OPTION_COUNT, FIELD(interval_ms),
     "print the counts of every MS milliseconds"},
    {"duration", 0, "TIME", OPTION_DURATION, FIELD(duration),
     "stop after this long, and end the command"},
    {0},
};

static const struct command_option output_options[] = {
    {"output", 'o', "FILE", OPTION_PATH, FIELD(path), "write here instead of to standard error"},
    {"append", 0, NULL, OPTION_FLAG, FIELD(appends), "add to that file"},
    {"field-separator", 'x', "SEP", OPTION_TEXT, FIELD(separator), "print separated fields"},
    {"json", 'j', NULL, OPTION_FLAG, FIELD(json), "print a JSON object on a line for each count"},
    {"json-output", 0, NULL, OPTION_FLAG, FIELD(json)},
    {"no-aggr", 'A', NULL, OPTION_FLAG, FIELD(splits_cpus), "show each CPU"},
    {"no-merge", 0, NULL, OPTION_FLAG, FIELD(splits_pmus),
     "show each core type and each memory controller"},
    {"big-num", 'B', NULL, OPTION_FLAG, FIELD(groups_digits),
     "put commas between thousands, whatever the locale"},
    {"no-big-num", 0, NULL, OPTION_FLAG, FIELD(plain_digits), "never put commas there"},
    {0},
};

const struct command stat_command = {
    .name = "stat",
    .summary = "count events, such as cycles, cache misses and system calls",
    .operands = "[--] [COMMAND...]",
    .description =
        "Counts events in a command and all that it starts, in running tasks, or on whole CPUs. "
        "With -p, -t, -a, -C or -G, a command only sets how long; without one, Ctrl-C ends it.\n\n"
        "An event that had to share a counter is scaled to the whole time, and the share for which "
        "it ran is shown in brackets. One with no count is marked not supported, not permitted or "
        "not counted, and never as 0.",
    .is_collector = true,
    .settings_size = sizeof(struct settings),
    .defaults = &(const struct settings){.runs = 1, .interval_ms = NO_INTERVAL},
    .groups =
        (const struct option_group[]){
            {"Events", event_options},
            {"Where", scope_options, FIELD(scope)},
            {"When", time_options},
            {"Output", output_options},
            {0},
        },
    .examples =
        (const struct example[]){
            {"sonde stat -r 10 -- ./program", "the default counts, with their spread"},
            {"sonde stat --topdown -- ./program", "what holds the CPU's pipeline back"},
            {"sonde stat -e 'syscalls:sys_enter_read*' -I 1000 -p 4242", "a process's reads"},
            {0},
        },
    .run = run,
};

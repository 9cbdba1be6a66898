#include "cli/top.h"

#include <pwd.h>

#include "cli/options.h"

#define SHORTEST_DELAY (10 * MILLISECOND)
#define LONGEST_DELAY (24 * 3600 * SECOND)

void top_refresh(struct top *top)
{
    monitor_refresh(&top->monitor);
    meters_update(&top->meters, &top->monitor.overview);
}

bool top_is_done(const struct top *top)
{
    return top->settings->iterations && top->shown >= top->settings->iterations;
}

struct error *top_study_init(struct top_study *study, struct live_profile *live, uint64_t from,
                             uint64_t until)
{
    TRY(live_profile_lock(live, &study->profile));
    from = MAX(from, (uint64_t)profile_get_integer(study->profile, PROPERTY_START, 0));
    until = MAX(until, from + 1);
    study->selection =
        (struct selection){profile_metric(study->profile, "cpu"), from, until, .idle_apart = true};
    return study_init(&study->study, study->profile, &study->selection);
}

void top_study_deinit(struct top_study *study)
{
    study_deinit(&study->study);
    if (study->profile)
        profile_unlock(study->profile);
}

static struct error *choose_column(const char *name, enum task_column *column)
{
    AUTO_FREE char *names = string_copy(TASK_COLUMN_NAMES);
    char *rest = names;
    for (*column = 0; *column < TASK_COLUMNS; ++*column)
        if (!strcasecmp(name, strsep(&rest, "|")) || !strcasecmp(name, task_columns[*column].title))
            return NULL;
    return error_create("--sort takes one of " TASK_COLUMN_NAMES ", not '%s'", name);
}

// Tasks have the name of their user, or the number of one that has none.
static struct error *spell_user(const char *given, char **name)
{
    uint64_t number;
    bool is_number = parse_count(given, &number) && number <= UINT32_MAX;
    const struct passwd *account = is_number ? getpwuid(number) : getpwnam(given);
    if (!account && !is_number)
        return error_create("there is no user '%s'", given);
    *name = string_copy(account ? account->pw_name : given);
    return NULL;
}

static struct error *complete_settings(struct top_settings *settings)
{
    if (settings->delay < SHORTEST_DELAY || settings->delay > LONGEST_DELAY)
        return error_create("-d takes a time from 0.01 seconds to a day");
    settings->is_batch |= settings->is_json;
    if (!settings->is_batch && !isatty(STDOUT_FILENO))
        return error_create("standard output is not a terminal; add -b for text or --json, and "
                            "-n 1 for a single refresh");
    if (settings->is_batch && settings->output)
        return error_create("-o names where the key w saves; to sort use --sort, and to write a "
                            "file, >FILE");
    settings->output = settings->output ?: DEFAULT_RECORDING;
    settings->scope.all_cpus = !settings->scope.pids;
    return choose_column(settings->sort, &settings->order.sorted);
}

static struct error *watch_functions(struct top *top)
{
    const struct top_settings *settings = top->settings;
    OWNED(live_profile) *live = NULL;
    TRY(live_profile_create(&settings->scope, settings->frequency, &live));
    if (settings->is_batch)
        return top_print_functions(top, live);
    top_refresh(top);
    TRY(screen_start());
    struct error *error = top_show_functions(top, live, NULL, &(bool){false});
    screen_stop();
    return error;
}

static struct error *watch_processes(struct top *top)
{
    CLEANUP(scope_deinit) struct scope scope = {0};
    TRY(scope_init(&scope, &top->settings->scope, false));
    FOR_EACH (pid, &scope.pids)
        vector_push(&top->monitor.table.only, *pid);
    top->monitor.table.has_threads = top->settings->order.has_threads;
    if (top->settings->is_batch)
        return top_print_processes(top);
    TRY(screen_start());
    struct error *error = top_show_processes(top);
    screen_stop();
    return error;
}

static struct error *run(struct invocation *invocation)
{
    struct top_settings *settings = invocation->settings;
    TRY(complete_settings(settings));
    AUTO_FREE char *user = NULL;
    if (settings->order.user)
        TRY(spell_user(settings->order.user, &user));
    settings->order.user = user;

    struct top top = {settings};
    monitor_init(&top.monitor);
    struct error *error = settings->shows_functions ? watch_functions(&top) : watch_processes(&top);
    meters_deinit(&top.meters);
    monitor_deinit(&top.monitor);
    return error;
}

#define FIELD(name) offsetof(struct top_settings, name)

static const struct command_option list_options[] = {
    {"pid", 'p', "PID,...", OPTION_TEXT, FIELD(scope.pids), "only these processes"},
    {"user", 'u', "USER", OPTION_TEXT, FIELD(order.user), "only this user's"},
    {"filter", 0, "TEXT", OPTION_TEXT, FIELD(order.filter),
     "only those whose command holds the text; a|b matches either"},
    {"sort", 's', "COLUMN", OPTION_TEXT, FIELD(sort),
     "cpu (the default), res, growth, read, write, gpu, time, pid or any other column"},
    {"tree", 't', NULL, OPTION_FLAG, FIELD(order.is_tree), "put children under their parents"},
    {"threads", 'H', NULL, OPTION_FLAG, FIELD(order.has_threads), "list threads too"},
    {0},
};

static const struct command_option function_options[] = {
    {"functions", 'f', NULL, OPTION_FLAG, FIELD(shows_functions),
     "show the hot functions of the machine, or of -p"},
    {"freq", 'F', "HZ", OPTION_COUNT, FIELD(frequency),
     "samples in a second of CPU time, instead of 999"},
    {"output", 'o', "FILE", OPTION_PATH, FIELD(output),
     "where the key w saves, instead of " DEFAULT_RECORDING
     "; an earlier one is renamed with its date"},
    {0},
};

static const struct command_option refresh_options[] = {
    {"delay", 'd', "SECONDS", OPTION_DURATION, FIELD(delay), "between refreshes, instead of 1.5"},
    {"iterations", 'n', "N", OPTION_COUNT, FIELD(iterations), "end after N refreshes"},
    {"batch", 'b', NULL, OPTION_FLAG, FIELD(is_batch), "print each refresh as text"},
    {"stdio", 0, NULL, OPTION_FLAG, FIELD(is_batch)},
    {"json", 0, NULL, OPTION_FLAG, FIELD(is_json), "print each refresh as a line of JSON"},
    {0},
};

const struct command top_command = {
    .name = "top",
    .summary = "watch the machine, its processes and their hot functions",
    .operands = "",
    .description =
        "Shows CPUs, memory, pressure, disks, network and GPUs with their history, and processes "
        "with their CPU, memory and its growth, disk I/O and GPU memory. In a container, CPU and "
        "memory are measured against its limits.\n\n"
        "The keys are htop's, and F1 lists them. Enter shows the hot functions of a process as it "
        "runs, and there w saves a recording of them.",
    .settings_size = sizeof(struct top_settings),
    .defaults = &(const struct top_settings){.sort = "cpu", .delay = 1500 * MILLISECOND},
    .groups = (const struct option_group[]){{"Processes", list_options},
                                            {"Functions", function_options},
                                            {"Refreshing", refresh_options},
                                            {0}},
    .examples =
        (const struct example[]){
            {"sonde top", "Watches the machine."},
            {"sonde top --functions", "Watches the hot functions of the whole machine."},
            {"sonde top -b -n 1 --sort res", "Prints every process, the largest first."},
            {"sonde top --json -d 10 -p 4242", "Logs one process and the machine every 10 s."},
            {0},
        },
    .run = run,
};

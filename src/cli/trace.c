#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <wordexp.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/collecting.h"
#include "collect/probe/compiler.h"
#include "collect/probe/tracer.h"

struct settings {
    struct words texts[PART_COUNT]; // by the last part of their descriptions
    struct words files, options;
    const char *command, *pid, *output_path, *save_path;
    bool lists, is_quiet, allows_no_match, indents_flow;
};

struct run {
    const struct settings *settings;
    wordexp_t command;
    struct subject subject;
    struct compiler compiler;
    struct output output;
};

static void run_deinit(struct run *run)
{
    output_deinit(&run->output);
    if (run->compiler.script.arena)
        compiler_deinit(&run->compiler);
    subject_deinit(&run->subject);
    if (run->command.we_wordv)
        wordfree(&run->command);
}

// The command is what follows -c, or else `--`.
static struct error *find_command(struct run *run, struct invocation *invocation)
{
    const char *text = run->settings->command;
    if ((text != NULL) + (invocation->operand_count > 0) + (run->settings->pid != NULL) > 1)
        return error_create("there is one $target: give either -p or one command");
    if (!text)
        return NULL;
    if (wordexp(text, &run->command, WRDE_NOCMD) != 0 || !run->command.we_wordc)
        return error_create("-c takes a program and its arguments; for pipes and the like, write "
                            "`-- sh -c '...'`");
    invocation->operands = run->command.we_wordv;
    invocation->operand_count = run->command.we_wordc;
    return NULL;
}

static struct error *hold_command(struct target *target)
{
    char own_name[16];
    prctl(PR_GET_NAME, own_name);
    prctl(PR_SET_NAME, HELD_COMMAND_NAME);
    struct error *error = target_hold(target, NULL);
    prctl(PR_SET_NAME, own_name);
    return error;
}

static struct error *find_target(struct run *run, struct invocation *invocation)
{
    TRY(find_command(run, invocation));
    const char *pid = run->settings->pid;
    struct subject *subject = &run->subject;
    TRY(subject_init(subject,
                     &(struct scope_options){pid, .all_cpus = !pid && !invocation->operand_count},
                     invocation));
    if (subject->scope.pids.count > 1)
        return error_create("-p takes one process; others can be named, as in pid4242");
    if (subject->watch.target)
        TRY(hold_command(&subject->target));
    compiler_init(&run->compiler, invocation->arguments.items, invocation->arguments.count,
                  pid ? subject->scope.pids.items[0] : subject->target.pid, subject->target.path);
    return NULL;
}

// The command line has the last word, but some options also decide how a script is read.
static struct error *set_options(const struct settings *settings, struct script_options *options)
{
    FOR_EACH (setting, &settings->options)
        TRY(script_options_set(options, *setting));
    options->quiet |= settings->is_quiet;
    options->allow_no_match |= settings->allows_no_match;
    options->flow_indent |= settings->indents_flow;
    return NULL;
}

static struct error *read_scripts(const struct settings *settings, struct compiler *compiler)
{
    bool has_script = settings->files.count;
    for (int part = 0; part < PART_COUNT; part++)
        has_script |= settings->texts[part].count > 0;
    if (!has_script && !settings->lists)
        return error_create("give a script with -n or -s; see `sonde trace --help`");
    TRY(set_options(settings, &compiler->script.options));
    FOR_EACH (path, &settings->files)
        TRY(compiler_add_file(compiler, *path));
    for (int part = 0; part < PART_COUNT; part++)
        FOR_EACH (text, &settings->texts[part])
            TRY(compiler_add_text(compiler, *text, part));
    if (!has_script)
        TRY(compiler_add_text(compiler, "*:::", PART_NAME));
    TRY(set_options(settings, &compiler->script.options));
    return compiler_match(compiler);
}

// As dtrace does, it adds to the file, and as the text comes.
static struct error *open_output(const char *path, struct output *output)
{
    bool is_file = path && !is_same(path, "-");
    int fd = is_file ? file_create(path, 0600) : STDOUT_FILENO;
    if (fd < 0 && errno == EEXIST)
        fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd < 0 || (is_file && fcntl(fd, F_SETFL, O_APPEND) != 0))
        return error_from_errno("cannot write %s", path);
    output_init(output, fd);
    output->path = is_file ? string_copy(path) : NULL;
    return NULL;
}

static void list_probes(const struct catalogue *catalogue, struct output *output)
{
    buffer_format(&output->text, "%5s %10s %17s %33s %s\n", "ID", "PROVIDER", "MODULE", "FUNCTION",
                  "NAME");
    FOR_EACH (probe, &catalogue->probes) {
        const char *const *parts = (*probe)->parts;
        AUTO_FREE char *line = string_format("%5u %10s %17s %33s %s", (*probe)->id, parts[0],
                                             parts[1], parts[2], parts[3]);
        text_escape(&output->text, line, strlen(line), TEXT_PLAIN);
        buffer_add_byte(&output->text, '\n');
        output_drain(output);
    }
}

static struct error *run_script(struct run *run, struct invocation *invocation)
{
    struct compiler *compiler = &run->compiler;
    struct subject *subject = &run->subject;
    bool is_quiet = compiler->script.options.quiet;
    TRY(compiler_plan(compiler));
    CLEANUP(buffer_deinit) struct buffer title = {0};
    scope_describe(&subject->scope, subject->target.command, &title);
    struct consumer_options options = {compiler->script.target, run->settings->save_path,
                                       buffer_string(&title)};
    struct tracer_outcome outcome = {0};
    struct error *error = tracer_run(&compiler->plan, &subject->watch, &run->output, options,
                                     is_quiet ? "" : buffer_string(&compiler->matches), &outcome);
    invocation->exit_status =
        outcome.has_exited ? outcome.exit_status : subject->target.exit_status;
    bool has_ended = subject->target.has_run
                         ? !subject->target.is_running
                         : run->settings->pid && scope_has_ended(&subject->scope);
    if (has_ended && !is_quiet)
        say("pid %d has exited", compiler->script.target);
    return error;
}

static struct error *trace(struct invocation *invocation)
{
    const struct settings *settings = invocation->settings;
    CLEANUP(run_deinit) struct run run = {settings};
    TRY(find_target(&run, invocation));
    TRY(read_scripts(settings, &run.compiler));
    TRY(open_output(settings->output_path, &run.output));
    if (settings->lists)
        list_probes(&run.compiler.catalogue, &run.output);
    else
        TRY(run_script(&run, invocation));
    // A reader that has seen enough, such as `head`, is no failure.
    return run.output.failure == EPIPE ? NULL : output_finish(&run.output);
}

#define FIELD(name) offsetof(struct settings, name)

static const struct command_option script_options[] = {
    {"probes", 'n', "TEXT", OPTION_LIST, FIELD(texts[PART_NAME]),
     "a script, or just a probe description"},
    {"function", 'f', "TEXT", OPTION_LIST, FIELD(texts[PART_FUNCTION]),
     "as -n, but a description ends with its function"},
    {"module", 'm', "TEXT", OPTION_LIST, FIELD(texts[PART_MODULE]),
     "as -n, but it ends with its module"},
    {"provider", 'P', "TEXT", OPTION_LIST, FIELD(texts[PART_PROVIDER]),
     "as -n, but it is only a provider"},
    {"script", 's', "FILE", OPTION_LIST, FIELD(files), "a file with a script"},
    {"option", 'x', "NAME[=VALUE]", OPTION_LIST, FIELD(options),
     "set a D option, such as bufsize=16m, strsize=1k or aggsortkey"},
    {"allow-no-match", 'Z', NULL, OPTION_FLAG, FIELD(allows_no_match),
     "accept descriptions that match no probe"},
    {"list", 'l', NULL, OPTION_FLAG, FIELD(lists), "list the probes instead of enabling them"},
    {0},
};

static const struct command_option target_options[] = {
    {"command", 'c', "COMMAND", OPTION_TEXT, FIELD(command),
     "run this as $target, and stop when it ends"},
    {"pid", 'p', "PID", OPTION_TEXT, FIELD(pid), "take this process as $target, until it ends"},
    {0},
};

static const struct command_option output_options[] = {
    {"quiet", 'q', NULL, OPTION_FLAG, FIELD(is_quiet), "print only what the script prints"},
    {"flow", 'F', NULL, OPTION_FLAG, FIELD(indents_flow), "indent entries and returns"},
    {"output", 'o', "FILE", OPTION_PATH, FIELD(output_path), "add the text to this file"},
    {"save", 0, "FILE", OPTION_PATH, FIELD(save_path),
     "also keep the counts and sums by stack as a recording"},
    {0},
};

const struct command trace_command = {
    .name = "trace",
    .summary = "ask the running system any question, in DTrace's D language",
    .operands = "[ARGUMENT...] [-- COMMAND...]",
    .description =
        "Compiles a D script to BPF and runs it on system calls, the functions and USDT probes of "
        "processes, the scheduler, disks, timers and the kernel's tracepoints. The arguments are "
        "the script's $1, $2 and so on. ustack() is whole without frame pointers.\n\n"
        "Tracing ends with exit(), with the target, or with Ctrl-C; aggregations are printed then. "
        "sonde exits with the status of exit() or of the command; its own failures exit 125. It "
        "needs root.",
    .is_collector = true,
    .needs_dashes = true,
    .settings_size = sizeof(struct settings),
    .groups = (const struct option_group[]){{"Script", script_options},
                                            {"Target", target_options},
                                            {"Output", output_options},
                                            {0}},
    .examples =
        (const struct example[]){
            {"sonde trace -n 'syscall:::entry { @[execname] = count(); }'",
             "Counts system calls by program, until Ctrl-C."},
            {"sonde trace -n 'pid$target::malloc:entry { @[ustack()] = sum(arg0); }' -p 4242",
             "Adds up the bytes that a process allocates, by stack."},
            {"sonde trace -s examples/trace/opensnoop.d", "Shows each file as it is opened."},
            {"sonde trace -l -n 'pid$target:libc::entry' -c ls", "Lists the probes in a library."},
            {0},
        },
    .run = trace,
};

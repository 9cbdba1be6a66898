#include "collect/probe/compiler.h"

#include <errno.h>
#include <inttypes.h>

#include "base/clock.h"
#include "collect/probe/language/checker.h"
#include "collect/probe/language/parser.h"

#define MAX_SCRIPT_SIZE (4 * MIB)

// Clauses that some built-in variables need. library.d has the rest of them.
static const struct source cpu_clock = {
    "sonde's own D",
    "sched:::off-cpu /self->__on_cpu_since/ {"
    "    self->__cpu_time += timestamp - self->__on_cpu_since;"
    "    self->__on_cpu_since = timestamp;"
    "}"
    "sched:::on-cpu /self->__on_cpu_since/ { self->__on_cpu_since = timestamp; }",
    .is_internal = true};
static const struct source pid_namespace = {
    "sonde's own D",
    "BEGIN {"
    "    __pid_level = curthread->thread_pid->level;"
    "    __pid_namespace = (uint64_t)curthread->thread_pid->numbers[__pid_level].ns;"
    "}",
    .is_internal = true};

void compiler_init(struct compiler *compiler, const char *const *arguments, size_t argument_count,
                   pid_t target, const char *command)
{
    *compiler = (struct compiler){
        .script = {&compiler->arena, default_script_options, arguments, argument_count, 0, target},
        .kernel = {&compiler->arena},
    };
    catalogue_init(&compiler->catalogue, &compiler->script, &compiler->kernel, command);
}

void compiler_deinit(struct compiler *compiler)
{
    plan_deinit(&compiler->plan);
    catalogue_deinit(&compiler->catalogue);
    kernel_types_deinit(&compiler->kernel);
    script_deinit(&compiler->script);
    buffer_deinit(&compiler->matches);
    arena_deinit(&compiler->arena);
}

struct error *compiler_add_text(struct compiler *compiler, const char *text, enum probe_part last)
{
    static const char *const options[] = {"-P", "-m", "-f", "-n"};
    struct source source = {options[last], text, .omitted_parts = PART_NAME - last};
    return parse_script(&compiler->script, KEEP(&compiler->arena, source));
}

struct error *compiler_add_file(struct compiler *compiler, const char *path)
{
    CLEANUP(file_contents_deinit) struct file_contents file = {0};
    TRY(file_load(path, &file));
    struct bytes bytes = file.bytes;
    if (bytes.size > MAX_SCRIPT_SIZE)
        return error_create("%s is larger than a script may be (%zu MB)", path,
                            MAX_SCRIPT_SIZE / MIB);
    if (bytes.size && memchr(bytes.data, '\0', bytes.size))
        return error_create("%s is no D script: it is not text, or is in UTF-16", path);
    const char *text =
        bytes.size ? arena_copy_text(&compiler->arena, (const char *)bytes.data, bytes.size) : "";
    return parse_script(&compiler->script,
                        KEEP(&compiler->arena, (struct source){path, text, true}));
}

// They go first, so that the script's own clauses find their work done.
static struct error *add_own_clauses(struct script *script, const struct source *source)
{
    size_t theirs = script->clauses.count;
    TRY(parse_script(script, source));
    struct clause *clauses = script->clauses.items;
    for (size_t i = theirs; i < script->clauses.count; i++) {
        struct clause own = clauses[i];
        memmove(clauses + i - theirs + 1, clauses + i - theirs, theirs * sizeof *clauses);
        clauses[i - theirs] = own;
    }
    return NULL;
}

static const struct source *source_of(const struct script *script, size_t clause)
{
    return script->clauses.items[clause].descriptions->place.source;
}

static void note_matches(struct compiler *compiler, const struct source *source, size_t count)
{
    const char *text = source->text + strspn(source->text, " \t\r\n");
    if (source->is_file)
        buffer_format(&compiler->matches, "script '%s'", source->name);
    else
        buffer_format(&compiler->matches, "description '%.*s'", (int)strcspn(text, "/{\n"), text);
    buffer_format(&compiler->matches, " matched %zu probe%s\n", count, count == 1 ? "" : "s");
}

struct error *compiler_match(struct compiler *compiler)
{
    struct script *script = &compiler->script;
    if (!script->clauses.count)
        return error_create("the script has no clause, such as `BEGIN { exit(0); }`");
    if (script->arguments_used < script->argument_count)
        return error_create("the script has no $%zu for the argument '%s'; a command to run goes "
                            "after -c or --",
                            script->arguments_used + 1, script->arguments[script->arguments_used]);
    if (script->uses_cpu_time)
        TRY(add_own_clauses(script, &cpu_clock));
    if (!procfs_is_first_pid_namespace())
        TRY(add_own_clauses(script, &pid_namespace));
    for (size_t i = 0, count = 0; i < script->clauses.count; i++) {
        const struct source *source = source_of(script, i);
        TRY(catalogue_match(&compiler->catalogue, i, &count));
        if (i + 1 < script->clauses.count && source_of(script, i + 1) == source)
            continue;
        if (!source->is_internal)
            note_matches(compiler, source, count);
        count = 0;
    }
    return NULL;
}

static void define_surroundings(const struct compiler *compiler, struct buffer *into)
{
    buffer_format(into, "__holds_command = %d; __in_namespace = %d; __wall_clock = %" PRId64 "L;",
                  compiler->catalogue.modules.command != NULL, !procfs_is_first_pid_namespace(),
                  (int64_t)(clock_read(CLOCK_REALTIME) - clock_now()));
    for (int number = 1; number <= EHWPOISON; number++) {
        if (strerrorname_np(number))
            buffer_format(into, "%s = %d;", strerrorname_np(number), number);
        if (sigabbrev_np(number))
            buffer_format(into, "SIG%s = %d;", sigabbrev_np(number), number);
    }
}

struct error *compiler_plan(struct compiler *compiler)
{
    TRY(catalogue_place(&compiler->catalogue));
    CLEANUP(buffer_deinit) struct buffer surroundings = {0};
    define_surroundings(compiler, &surroundings);
    return check_script(&compiler->script, &compiler->catalogue.hooks, buffer_string(&surroundings),
                        &compiler->kernel, &compiler->plan);
}

#include "base/text.h"
#include "cli/reading.h"

struct settings {
    struct reading_options reading;
    const char *format;
};

// The first that matches the name of the output counts.
static const struct name_hint {
    const char *prefix, *suffix, *format;
} name_hints[] = {
    {"", ".pb.gz", "pprof"},
    {"", ".pprof", "pprof"},
    {"", ".speedscope.json", "speedscope"},
    {"", ".firefox.json", "firefox"},
    {"", ".trace.json", "chrome"},
    {"", ".chrome.json", "chrome"},
    {"", ".callgrind", "callgrind"},
    {"", ".perf", "perf-script"},
    {"", ".folded", "folded"},
    {"", ".csv", "csv"},
    {"callgrind.out", "", "callgrind"},
};

static const char *format_suggested_by(const char *path)
{
    for (size_t i = 0; path && i < ARRAY_LENGTH(name_hints); i++)
        if (text_starts_with(path_base_name(path), name_hints[i].prefix) &&
            text_ends_with(path, name_hints[i].suffix))
            return name_hints[i].format;
    return NULL;
}

static struct error *choose_format(const struct settings *settings, const struct format **chosen)
{
    const char *name = settings->format ?: format_suggested_by(settings->reading.output);
    CLEANUP(buffer_deinit) struct buffer known = {0};
    for (const struct format *const *format = formats; *format; format++) {
        if (!(*format)->export)
            continue;
        *chosen = *format;
        if (name && strcmp(name, (*format)->name) == 0)
            return NULL;
        buffer_format(&known, "%s%s", known.count ? ", " : "", (*format)->name);
    }
    return name ? error_create("cannot export as '%s'; --format takes one of %s", name,
                               buffer_string(&known))
                : error_create("say what to write with --format: one of %s", buffer_string(&known));
}

static struct error *run(struct invocation *invocation)
{
    const struct settings *settings = invocation->settings;
    const struct format *format = NULL;
    struct error *misuse = choose_format(settings, &format);
    if (misuse) {
        invocation->exit_status = EXIT_USAGE;
        return misuse;
    }
    CLEANUP(reading_deinit) struct reading reading = {0};
    TRY(reading_open(&reading, &settings->reading, invocation->operands[0]));
    TRY(error_wrap(format->export(reading.profile, &reading.selection, &reading.output), "%s",
                   reading.name));
    return output_finish(&reading.output);
}

static const struct command_option options[] = {
    {"format", 'f', "NAME", OPTION_TEXT, offsetof(struct settings, format),
     "pprof, speedscope, firefox, chrome, callgrind, perf-script, folded or csv"},
    {0},
};

const struct command export_command = {
    .name = "export",
    .summary = "write a profile in another tool's format",
    .operands = "[FILE]",
    .description =
        "FILE is a recording, or any other file that sonde reads. pprof, callgrind and csv hold "
        "every metric; the other formats hold the one that --metric picks.\n\n"
        "Without --format, the name after -o tells: NAME.pb.gz, NAME.speedscope.json, "
        "NAME.firefox.json, NAME.trace.json, callgrind.out.NAME, NAME.perf, NAME.folded or "
        "NAME.csv.",
    .max_operands = 1,
    .settings_size = sizeof(struct settings),
    .groups = (const struct option_group[]){{"Options", options},
                                            READING_GROUPS(struct settings, reading),
                                            {0}},
    .examples =
        (const struct example[]){
            {"sonde export -o cpu.pb.gz", "write profile.sonde for pprof"},
            {"sonde export --format firefox -o app.json perf.data", "convert perf's recording"},
            {"sonde export --format csv --thread worker", "list one thread's functions"},
            {0},
        },
    .run = run,
};

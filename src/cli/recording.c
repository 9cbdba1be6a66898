#include "cli/recording.h"

#include "base/clock.h"
#include "base/text.h"
#include "cli/options.h"
#include "cli/reading.h"
#include "present/summary.h"
#include "present/units.h"

#define FIELD(name) offsetof(struct recording_settings, name)

const struct command_option recording_file_options[] = {
    {"output", 'o', "FILE", OPTION_PATH, FIELD(output),
     "the recording, instead of " DEFAULT_RECORDING "; an earlier one is renamed with its date"},
    {"symbols", 0, "DIR", OPTION_LIST, FIELD(symbol_directories), "also seek debug files here"},
    {"debuginfod", 0, NULL, OPTION_FLAG, FIELD(recorder.debug_search.use_debuginfod),
     "fetch missing debug files from the servers in DEBUGINFOD_URLS"},
    {"quiet", 'q', NULL, OPTION_FLAG, FIELD(is_quiet), "say nothing but errors"},
    {0},
};

const struct command_option recording_options[] = {
    {"freq", 'F', "HZ", OPTION_TEXT, FIELD(frequency),
     "samples in a second of CPU time, instead of 999; `max` is the kernel's limit"},
    {"event", 'e', "EVENTS", OPTION_LIST, FIELD(events),
     "sample these events instead of CPU time; `sonde list` shows them"},
    {"count", 'c', "N", OPTION_COUNT, FIELD(recorder.sampling.period),
     "take a sample at every Nth event"},
    {"per-thread", 0, NULL, OPTION_FLAG, FIELD(recorder.sampling.per_thread),
     "interrupt only the observed threads, even where whole CPUs may be sampled; short processes "
     "then get too few samples"},
    {NULL, 'g', NULL, OPTION_IGNORED, 0, "as in perf; stacks are always recorded"},
    {"call-graph", 0, "MODE", OPTION_IGNORED, 0, "as in perf; it changes nothing"},
    {0},
};

const struct command_option recording_phase_options[] = {
    {"delay", 0, "TIME", OPTION_DURATION, FIELD(recorder.delay),
     "start after this many seconds, or a time such as 500ms"},
    {NULL, 'D', "MS", OPTION_COUNT, FIELD(delay_milliseconds),
     "the same in milliseconds, as in perf"},
    {"duration", 0, "TIME", OPTION_DURATION, FIELD(recorder.duration),
     "stop after this long; a command goes on to its end"},
    {"paused", 0, NULL, OPTION_FLAG, FIELD(recorder.starts_paused),
     "start paused: SIGUSR2 to sonde or sonde_resume() in the program resumes, and SIGUSR1 or "
     "sonde_pause() pauses"},
    {0},
};

static struct error *parse_frequency(const char *text, uint64_t *frequency)
{
    if (strcmp(text, "max") == 0)
        *frequency =
            file_read_number("/proc/sys/kernel/perf_event_max_sample_rate", DEFAULT_FREQUENCY);
    else if (!parse_count(text, frequency) || !*frequency)
        return error_create("-F takes a number of samples a second, such as 999, not '%s'", text);
    return NULL;
}

static struct error *complete_settings(struct recording_settings *settings)
{
    struct recorder_options *recorder = &settings->recorder;
    settings->output = settings->output ? settings->output : DEFAULT_RECORDING;
    if (strcmp(settings->output, "-") == 0)
        return error_create("standard output is the program's; give -o a file or a named pipe");
    if (settings->frequency && recorder->sampling.period)
        return error_create("-F and -c both set how often to sample; give one of them");
    if (settings->frequency)
        TRY(parse_frequency(settings->frequency, &recorder->sampling.frequency));
    recorder->delay += MIN(settings->delay_milliseconds, UINT32_MAX) * MILLISECOND;
    recorder->sampling.events = settings->events.items;
    recorder->sampling.event_count = settings->events.count;
    recorder->debug_search.directories = settings->symbol_directories.items;
    recorder->debug_search.directory_count = settings->symbol_directories.count;
    return NULL;
}

static void announce(const struct recording_settings *settings, const struct subject *subject)
{
    if (!settings->is_quiet && !subject->watch.target && !settings->recorder.duration)
        say("recording until Ctrl-C%s",
            subject->scope.kind == SCOPE_TASKS ? ", or until it ends" : "");
}

struct error *recording_make(struct recording_settings *settings, struct invocation *invocation,
                             struct recording_outcome *outcome)
{
    TRY(complete_settings(settings));
    outcome->profile = profile_create();
    OWNED(writer) *writer = NULL;
    // Opening a pipe waits for its reader, so it comes while signals still end sonde. A file
    // comes last, so that a wrong subject leaves the earlier one alone.
    if (file_is_stream(settings->output))
        TRY(writer_create(settings->output, outcome->profile, &writer));
    CLEANUP(subject_deinit) struct subject subject = {0};
    TRY(subject_init(&subject, &settings->scope, invocation));
    if (!writer)
        TRY(writer_create(settings->output, outcome->profile, &writer));
    struct error *error =
        settings->on_creation ? settings->on_creation(settings->context, settings->output) : NULL;
    if (error) {
        writer_abandon(writer);
        return error;
    }
    announce(settings, &subject);
    error = recorder_run(&settings->recorder, &subject.watch, outcome->profile, writer);
    bool could_not_run = !subject.target.has_run && subject.target.exit_status;
    invocation->exit_status =
        !error || could_not_run ? subject.target.exit_status : EXIT_COLLECTOR_FAILED;
    outcome->was_interrupted = subject.watch.interruptions;
    outcome->size = writer_size(writer);
    outcome->path = string_copy(writer_path(writer));
    outcome->file = writer_take_file(writer);
    if (writer_earlier_path(writer) && !settings->is_quiet)
        say("the earlier %s is now %s", settings->output, writer_earlier_path(writer));
    if (subject.target.signal && subject.target.signal != SIGINT && !settings->is_quiet)
        say("%s was ended by a signal: %s", subject.target.command[0],
            strsignal(subject.target.signal));
    return error;
}

void recording_say_notes(const struct profile *profile)
{
    for (size_t i = 1; i < profile->notes.count; i++) {
        const struct note *note = &profile->notes.items[i];
        say("%s%s%s", profile_text(profile, note->text), note->remedy ? "; " : "",
            profile_text(profile, note->remedy));
    }
}

void recording_say_outcome(const struct recording_outcome *outcome, bool with_notes)
{
    const struct profile *profile = outcome->profile;
    if (with_notes)
        recording_say_notes(profile);
    CLEANUP(buffer_deinit) struct buffer size = {0};
    units_bytes(&size, (double)outcome->size);
    say("wrote %s (%s, %s)", outcome->path, buffer_string(&size),
        profile_get_text(profile, PROPERTY_METHOD));
}

struct error *recording_load(const struct recording_outcome *outcome, struct profile **profile)
{
    AUTO_FREE char *name = file_name_of_descriptor(outcome->file);
    return format_load(name, (struct import_options){0}, profile);
}

struct error *recording_print_summary(const struct recording_outcome *outcome,
                                      struct profile *profile)
{
    CLEANUP(buffer_deinit) struct buffer input = {0};
    reading_spell_path(&input, outcome->path);
    CLEANUP(output_deinit) struct output output;
    output_init(&output, STDERR_FILENO);
    buffer_add_byte(&output.text, '\n');
    TRY(summary_write(&output, profile, buffer_string(&input)));
    buffer_add_byte(&output.text, '\n');
    return output_finish(&output);
}

void recording_outcome_deinit(struct recording_outcome *outcome)
{
    profile_destroy(TAKE(outcome->profile));
    if (outcome->path)
        close_at(&outcome->file);
    free(TAKE(outcome->path));
}

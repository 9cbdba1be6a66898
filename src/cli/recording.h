// What the commands that make a recording share: their options, and making the recording.
#pragma once

#include "cli/collecting.h"
#include "collect/recorder.h"

struct recording_settings {
    struct scope_options scope;
    const char *output, *frequency;
    struct words events, symbol_directories;
    struct recorder_options recorder;
    uint64_t delay_milliseconds;
    bool is_quiet;
    // If set, it is called once the file exists, before anything is recorded.
    struct error *(*on_creation)(void *context, const char *path);
    void *context;
};

extern const struct command_option recording_file_options[], recording_options[],
    recording_phase_options[];

// For a command whose settings start with a `struct recording_settings`.
#define RECORDING_GROUPS                                                                           \
    {"Recording", recording_file_options}, {"Sampling", recording_options},                        \
        {"Instead of the command, which then only sets the length", scope_options,                 \
         offsetof(struct recording_settings, scope)},                                              \
    {                                                                                              \
        "One phase only", recording_phase_options                                                  \
    }

struct recording_outcome {
    struct profile *profile; // only its tables: the facts are in the file
    char *path;              // -o, unless a later sonde has moved the file aside
    int file;                // open while there is a path; -1 for a device or a pipe
    uint64_t size;
    bool was_interrupted; // by Ctrl-C or its kin
};

// Sets the invocation's exit status to the target's.
MUST_USE struct error *recording_make(struct recording_settings *settings,
                                      struct invocation *invocation,
                                      struct recording_outcome *outcome);
void recording_outcome_deinit(struct recording_outcome *outcome);

void recording_say_notes(const struct profile *profile);
void recording_say_outcome(const struct recording_outcome *outcome, bool with_notes);
// Reads the file back, with its facts.
MUST_USE struct error *recording_load(const struct recording_outcome *outcome,
                                      struct profile **profile);
// On standard error, of a profile that was loaded.
MUST_USE struct error *recording_print_summary(const struct recording_outcome *outcome,
                                               struct profile *profile);

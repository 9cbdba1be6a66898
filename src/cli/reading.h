// What the commands that read a profile share: their options, and opening what those name.
//
//     struct settings { struct reading_options reading; ... };
//     static const struct option_group groups[] = {
//         {"Options", own_options, 0}, READING_GROUPS(struct settings, reading), {0}};
//
//     CLEANUP(reading_deinit) struct reading reading = {0};
//     TRY(reading_open(&reading, &settings->reading, invocation->operands[0]));
//     ... reading.profile, &reading.selection, &reading.output ...
//     return output_finish(&reading.output);
#pragma once

#include "analyse/filters.h"
#include "analyse/weights.h"
#include "cli/command.h"
#include "formats/format.h"

struct reading_options {
    const char *input, *output, *metric, *time;
    struct import_options import; // a command may set `keep_order` before it opens
    struct filters filters;
    struct words symbol_folders;
    bool uses_debuginfod;
    bool shows_notes; // the command shows the recording's notes itself
};

extern const struct command_option reading_file_options[], reading_filter_options[],
    reading_perf_options[];

// For a command that has its own --pid and --tid.
#define READING_GROUPS_WITHOUT_PERF(settings, member)                                              \
    {"Input and output", reading_file_options, offsetof(settings, member)},                        \
    {                                                                                              \
        "Filters", reading_filter_options, offsetof(settings, member)                              \
    }
#define READING_GROUPS(settings, member)                                                           \
    READING_GROUPS_WITHOUT_PERF(settings, member),                                                 \
    {                                                                                              \
        "Filters as perf spells them", reading_perf_options, offsetof(settings, member)            \
    }

struct reading {
    const char *name; // of the input, for messages
    struct profile *profile;
    struct selection selection; // its metric is 0 only if the profile has no metrics
    struct buffer input;        // the text of the selection's
    struct output output;
    bool has_output;
};

// All three steps below. `operand` is the FILE of the command line or NULL; without it or -i,
// the input is DEFAULT_RECORDING.
MUST_USE struct error *reading_open(struct reading *reading, const struct reading_options *options,
                                    const char *operand);
void reading_deinit(struct reading *reading);

// Adds the words that name this file to a reader, as `struct selection` wants them.
void reading_spell_path(struct buffer *into, const char *path);

// Whether the file is one of sonde's recordings, or of perf's.
bool reading_is_recording(const char *path);
// Opens -o, unless it names a recording or one of the inputs, which end with NULL.
MUST_USE struct error *reading_open_output(struct reading *reading, const char *path,
                                           const char *const *inputs);
// Sets `name` and `profile`, and says the profile's notes on standard error.
MUST_USE struct error *reading_load(struct reading *reading, const struct reading_options *options,
                                    const char *path);
// Applies --metric and the filters to `profile`. It is an error if they leave nothing.
MUST_USE struct error *reading_select(struct reading *reading,
                                      const struct reading_options *options);

// Sums the selected samples. It is an error if none has weight in the chosen metric.
MUST_USE struct error *reading_weigh(struct reading *reading, struct weights *weights);
// That error, for weights that were summed elsewhere.
MUST_USE struct error *reading_check(const struct reading *reading, const struct weights *weights);

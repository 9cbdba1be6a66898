#include "cli/recording.h"
#include "collect/translate/collector.h"

struct settings {
    struct recording_settings recording;
    struct translation_settings translation;
    bool simulates;
    const char *caches[LEVEL_COUNT];
};

static struct error *choose_caches(struct settings *settings, struct cache_geometry *geometry)
{
    if (settings->simulates) {
        settings->translation.caches = geometry;
        return cache_geometry_choose(geometry, settings->caches);
    }
    for (size_t i = 0; i < LEVEL_COUNT; i++)
        if (settings->caches[i])
            return error_create("the sizes of caches matter only with --cache");
    return NULL;
}

static struct error *run(struct invocation *invocation)
{
    struct settings *settings = invocation->settings;
    if (!invocation->operands[0]) {
        invocation->exit_status = EXIT_COLLECTOR_FAILED;
        return error_create("give the program to run, as in `sonde count -- ./program`");
    }
    struct cache_geometry geometry;
    TRY(choose_caches(settings, &geometry));
    settings->recording.recorder.methods = &translation_methods;
    settings->recording.recorder.settings = &settings->translation;
    CLEANUP(recording_outcome_deinit) struct recording_outcome outcome = {0};
    TRY(recording_make(&settings->recording, invocation, &outcome));
    struct error *failure = translation_outcome(outcome.profile);
    if (failure)
        invocation->exit_status = EXIT_COLLECTOR_FAILED;
    else if (!settings->recording.is_quiet)
        recording_say_outcome(&outcome, true);
    return failure;
}

#define FIELD(name) offsetof(struct settings, translation.name)

static const struct command_option options[] = {
    {"function", 'f', "NAME", OPTION_TEXT, FIELD(function),
     "count only within this function and what it calls; * and ? are wildcards"},
    {"toggled-off", 0, NULL, OPTION_FLAG, FIELD(starts_uncollected),
     "count a thread only from its CALLGRIND_TOGGLE_COLLECT"},
    {"stopped", 0, NULL, OPTION_FLAG, FIELD(starts_stopped),
     "count only from CALLGRIND_START_INSTRUMENTATION"},
    {"max-paths", 0, "N", OPTION_COUNT, FIELD(path_limit),
     "past this many call paths, keep only the last caller (default: 1000000)"},
    {0},
};

#define LEVEL(level) "SIZE,WAYS[,LINE]", OPTION_TEXT, offsetof(struct settings, caches[level])

static const struct command_option cache_options[] = {
    {"cache", 0, NULL, OPTION_FLAG, offsetof(struct settings, simulates),
     "also simulate caches and a branch predictor, and count reads, writes and FLOPs"},
    {"I1", 0, LEVEL(LEVEL_L1I), "the instruction cache, as in 32K,8 (default: this machine's)"},
    {"D1", 0, LEVEL(LEVEL_L1D), "the first-level data cache"},
    {"L2", 0, LEVEL(LEVEL_L2), "the second level, or `none`"},
    {"LL", 0, LEVEL(LEVEL_LL), "the last level"},
    {0},
};

const struct command count_command = {
    .name = "count",
    .summary = "count every instruction and call of an unmodified program",
    .operands = "[--] COMMAND...",
    .description =
        "Runs the command in sonde's x86-64 translator, and counts instructions and calls exactly, "
        "by call path, function, line and instruction, in every thread and child. It needs no "
        "hardware counters, and a deterministic program gives the same figures every time.\n\n"
        "sonde exits as the command does; its own failures exit 125.",
    .is_collector = true,
    .settings_size = sizeof(struct settings),
    .defaults = &(const struct settings){.translation.path_limit = DEFAULT_TRANSLATED_PATHS},
    .groups = (const struct option_group[]){{"Counting", options},
                                            {"Caches and branches", cache_options},
                                            {"Recording", recording_file_options},
                                            {0}},
    .examples =
        (const struct example[]){
            {"sonde count -- ./program", "Counts its instructions, for `sonde report`."},
            {"sonde count -f parse -- ./program", "Counts only parse() and what it calls."},
            {"sonde count --cache -- ./program", "Also finds its misses in this machine's caches."},
            {0},
        },
    .run = run,
};

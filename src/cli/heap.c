#include <ctype.h>

#include "cli/recording.h"
#include "collect/heap/heap_sampler.h"

#define LARGEST_INTERVAL (UINT64_C(1) << 40)

struct heap_settings {
    struct recording_settings recording;
    struct heap_options heap;
    const char *sample;
};

// A number, perhaps with K, M or G, and after that perhaps with B or iB.
static struct error *parse_interval(const char *text, uint64_t *bytes)
{
    static const char units[] = "KMG";
    char *end;
    double number = strtod(text, &end);
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    if (unit)
        number *= (double)(KIB << 10 * (unit - units));
    end += unit != NULL;
    bool has_end = !*end || strcasecmp(end, "B") == 0 || (unit && strcasecmp(end, "iB") == 0);
    if (!has_end || !(number >= 1 && number <= (double)LARGEST_INTERVAL))
        return error_create("--sample takes a size from 1 to 1024G, such as 512K, not '%s'", text);
    *bytes = (uint64_t)number;
    return NULL;
}

static struct error *summarise(const struct recording_outcome *outcome)
{
    OWNED(profile) *profile = NULL;
    if (outcome->file >= 0) {
        TRY(recording_load(outcome, &profile));
        error_destroy(recording_print_summary(outcome, profile));
    }
    recording_say_outcome(outcome, !profile);
    return NULL;
}

static struct error *run(struct invocation *invocation)
{
    struct heap_settings *settings = invocation->settings;
    if (!invocation->operand_count)
        return error_create("give the command whose allocations to record: sonde heap -- COMMAND");
    if (settings->sample)
        TRY(parse_interval(settings->sample, &settings->heap.sample_interval));
    settings->recording.recorder.methods = &heap_sampler_methods;
    settings->recording.recorder.settings = &settings->heap;
    CLEANUP(recording_outcome_deinit) struct recording_outcome outcome = {0};
    TRY(recording_make(&settings->recording, invocation, &outcome));
    struct error *silence = heap_sampler_outcome(outcome.profile);
    if (silence)
        invocation->exit_status = EXIT_COLLECTOR_FAILED;
    return silence || settings->recording.is_quiet ? silence : summarise(&outcome);
}

static const struct command_option options[] = {
    {"sample", 0, "BYTES", OPTION_TEXT, offsetof(struct heap_settings, sample),
     "record only about one allocation in this many bytes, such as 512K, and estimate the rest"},
    {"mmap", 0, NULL, OPTION_FLAG, offsetof(struct heap_settings, heap.records_mappings),
     "also record the memory that the program maps for itself"},
    {0},
};

const struct command heap_command = {
    .name = "heap",
    .summary = "record every allocation with its stack: the peak, growth and churn",
    .operands = "[--] COMMAND...",
    .description =
        "Records malloc() and its kin, new and delete, in all threads and children. The program "
        "needs no rebuild, but must be linked dynamically.\n\n"
        "Every reader opens the recording, even while it is being made. --metric chooses among "
        "peak-bytes, live-bytes, growth-bytes, alloc-bytes, alloc-count and short-lived. sonde "
        "exits as the command does; its own failures exit 125.",
    .is_collector = true,
    .settings_size = sizeof(struct heap_settings),
    .groups = (const struct option_group[]){{"Allocations", options},
                                            {"Recording", recording_file_options},
                                            {"One phase only", recording_phase_options},
                                            {0}},
    .examples =
        (const struct example[]){
            {"sonde heap -- ./program", "Shows which stacks held the memory at its peak."},
            {"sonde heap --sample 512K -- ./server", "Is cheap enough for production."},
            {"sonde report --metric growth-bytes --time 60,120",
             "Then shows which stacks grew in the second minute."},
            {0},
        },
    .run = run,
};

#include "collect/translate/collector.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/personality.h>

#include "base/clock.h"
#include "base/text.h"
#include "binary/zydis.h"
#include "collect/preload.h"
#include "collect/translate/simulation.h"

#define LOOK_INTERVAL (5 * MILLISECOND)
#define PROPERTY_FAILURE "failure"
#define ASK_PERSONALITY 0xffffffff

struct translation_collector {
    struct sampler base;
    struct sampling *sampling;
    const struct translation_settings *settings;
    struct preload preload;
    struct translation_board *board;
    struct translated_counts counts;
    struct simulator *simulator;
    int personality;
    bool has_fixed_layout;
};

static struct error *find_parts(struct translation_board *board)
{
#ifndef __x86_64__
    return error_create("the translator needs an x86-64 CPU");
#endif
    AUTO_FREE char *translator = NULL;
    TRY(preload_locate("sonde-translate", &translator));
    TRY(zydis_load());
    Dl_info library;
    dladdr((void *)zydis.ZydisDecoderInit, &library);
    snprintf(board->translator, sizeof board->translator, "%s", translator);
    snprintf(board->decoder, sizeof board->decoder, "%s", library.dli_fname);
    return NULL;
}

static void configure(struct translation_board *board, const struct translation_settings *settings)
{
    board->path_limit = settings->path_limit;
    board->starts_uncollected = settings->starts_uncollected;
    board->starts_stopped = settings->starts_stopped;
    board->uses_tool[TOOL_COUNT] = true;
    board->uses_tool[TOOL_CACHE] = settings->caches;
}

static struct error *create(struct sampling *sampling, struct sampler **result)
{
    struct translation_collector *collector = NEW(struct translation_collector);
    *result = &collector->base;
    *collector = (struct translation_collector){{&translation_methods, .fd = -1},
                                                sampling,
                                                sampling->settings,
                                                .personality = personality(ASK_PERSONALITY)};
    int segment = -1;
    TRY(preload_share(&collector->preload, BOARD_SIZE, &segment));
    struct translation_board *board = collector->board = (void *)collector->preload.segment;
    TRY(find_parts(board));
    configure(board, collector->settings);
    if (collector->settings->caches)
        TRY(simulator_create(collector->settings->caches, (void *)board->tool_settings[TOOL_CACHE],
                             &collector->simulator));
    struct target *target = sampling->target;
    for (char **entry = environ; *entry; entry++)
        vector_push(&collector->preload.environment, string_copy(*entry));
    vector_push(
        &collector->preload.environment,
        string_format(TRANSLATE_VARIABLE "=%0*d:%s", SEGMENT_DIGITS, segment, target->path));
    vector_push(&collector->preload.environment, NULL);
    collector->base.environment = collector->preload.environment.items;
    collector->base.is_alone = true;
    target->launcher = board->translator;
    // Hash tables and alignment follow addresses. The held child inherits this.
    collector->has_fixed_layout = personality(collector->personality | ADDR_NO_RANDOMIZE) >= 0;
    return NULL;
}

static void destroy(struct sampler *base)
{
    struct translation_collector *collector = (struct translation_collector *)base;
    personality(collector->personality);
    collector->sampling->target->launcher = NULL;
    simulator_destroy(collector->simulator);
    translated_counts_deinit(&collector->counts);
    preload_deinit(&collector->preload);
    free(collector);
}

static struct error *attach(struct sampler *base)
{
    struct translation_collector *collector = (struct translation_collector *)base;
    const struct translation_settings *settings = collector->settings;
    struct machine *machine = collector->sampling->machine;
    collector->counts = (struct translated_counts){{machine, collector->board, settings->function},
                                                   collector->sampling->start};
    profile_metric(machine->profile, "instructions");
    profile_set_text(machine->profile, PROPERTY_DEFAULT_METRIC, "instructions");
    profile_set_text(machine->profile, PROPERTY_METHOD, METHOD_COUNTED);
    if (settings->caches)
        simulation_describe(settings->caches, machine->profile);
    return NULL;
}

static uint64_t drain(struct sampler *base)
{
    positions_catch_up(&((struct translation_collector *)base)->counts.positions);
    return LOOK_INTERVAL;
}

static void set_paused(struct sampler *base, bool is_paused)
{
    profile_add_note(((struct translation_collector *)base)->sampling->machine->profile,
                     "counting cannot be paused from outside",
                     "use --function, or the requests of callgrind.h");
}

static void note_remarks(const struct translation_board *board, struct profile *profile)
{
    for (size_t i = 0; i < MIN(board->remark_count, MAX_REMARKS); i++) {
        AUTO_FREE char *text = string_format("%.*s", REMARK_SIZE, board->remarks[i].text);
        profile_add_note(profile, text, NULL);
        if (board->remarks[i].is_failure)
            profile_set_text(profile, PROPERTY_FAILURE, text);
    }
    int missing = board->segment.programs_started - board->segment.programs_attached;
    if (missing <= 0 || *profile_get_text(profile, PROPERTY_FAILURE))
        return;
    AUTO_FREE char *text = string_format(
        "%d of the programs ran without being counted, such as %.*s", missing, REMARK_SIZE,
        *board->uncounted ? board->uncounted : "one under another user or root directory");
    profile_add_note(profile, text, NULL);
}

static void note_limits(const struct translation_collector *collector, struct profile *profile)
{
    const struct translation_settings *settings = collector->settings;
    if (collector->board->path_count > settings->path_limit) {
        AUTO_FREE char *text = string_format(
            "there were more than %" PRIu64 " call paths, so later ones are under " MARKER_TRUNCATED
            " with only their last caller%s",
            settings->path_limit, settings->function ? ", and --function misses them" : "");
        profile_add_note(profile, text, "raise --max-paths");
    }
    if (collector->board->has_threads)
        profile_add_note(profile,
                         "threads ran in parallel, so the work of waiting and locking "
                         "may differ from run to run",
                         NULL);
    if (!collector->has_fixed_layout)
        profile_add_note(profile, "addresses were random, so counts may differ from run to run",
                         "allow the system call personality()");
    if (!collector->counts.has_counts && !*profile_get_text(profile, PROPERTY_FAILURE))
        profile_add_note(profile, "nothing was counted",
                         settings->function
                             ? "no function that ran has the name given to --function"
                             : "the program never switched collection on");
}

static void finish(struct sampler *base)
{
    struct translation_collector *collector = (struct translation_collector *)base;
    struct profile *profile = collector->sampling->machine->profile;
    if (collector->simulator)
        simulation_add_costs(simulator_finish(collector->simulator), &collector->counts);
    translated_counts_finish(&collector->counts);
    note_remarks(collector->board, profile);
    note_limits(collector, profile);
}

const struct sampler_methods translation_methods = {create,     attach, drain,
                                                    set_paused, finish, destroy};

struct error *translation_outcome(const struct profile *profile)
{
    const char *failure = profile_get_text(profile, PROPERTY_FAILURE);
    return *failure ? error_create("%s", failure) : NULL;
}

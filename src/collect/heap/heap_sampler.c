#include "collect/heap/heap_sampler.h"

#include <errno.h>

#include "analyse/heap.h"
#include "analyse/system/series.h"
#include "base/clock.h"
#include "collect/heap/program.h"
#include "collect/preload.h"
#include "collect/ticks.h"

// Between rounds: short enough that the events are still in the cache, and no writer has to wait.
#define SHORTEST_INTERVAL MILLISECOND
#define LONGEST_INTERVAL (16 * MILLISECOND)
#define LONGEST_INTERVAL_IF_SAMPLED (50 * MILLISECOND)
#define EVENTS_IN_A_ROUND (64 * KIB)
// Even when it is behind, the recorder lets the namer and the writer have the profile now and then.
#define MOST_EVENTS_IN_A_TURN (256 * KIB)
#define BREATHER (20 * MICROSECOND)
// The accounts are written at intervals of this part of the time so far, within these bounds.
#define WRITES_IN_A_RUN 10
#define SHORTEST_WRITE_INTERVAL (100 * MILLISECOND)
#define LONGEST_WRITE_INTERVAL SECOND
#define POINTS_FOR_A_WRITE 10 // of the heap's size

struct heap_sampler {
    struct sampler base;
    struct sampling *sampling;
    struct preload preload;
    struct heap_memory *memory;
    VECTOR(struct heap_program) programs; // in the order of their starts
    uint64_t interval, last_point;
    int64_t recent_peak, plotted; // of all programs together
};

static struct error *create(struct sampling *sampling, struct sampler **result)
{
    struct heap_sampler *sampler = NEW(struct heap_sampler);
    *result = &sampler->base;
    *sampler = (struct heap_sampler){{&heap_sampler_methods, .fd = -1}, sampling};
    const char *obstacle = preload_obstacle(sampling->target->path);
    if (obstacle)
        return error_create("cannot see the allocations of %s, since it %s; build it for x86-64, "
                            "linked dynamically with glibc",
                            sampling->target->command[0], obstacle);
    TRY(preload_init(&sampler->preload, (struct preload_options){HEAP_LIBRARY, HEAP_VARIABLE,
                                                                 sizeof *sampler->memory, true}));
    const struct heap_options *options = sampling->settings;
    sampler->memory = (struct heap_memory *)sampler->preload.segment;
    sampler->memory->sample_interval = options->sample_interval;
    sampler->memory->records_mappings = options->records_mappings;
    struct ticks ticks;
    ticks_init(&ticks);
    sampler->memory->uses_cycle_counter = ticks.uses_tsc;
    sampler->base.environment = sampler->preload.environment.items;
    return NULL;
}

static void destroy(struct sampler *base)
{
    struct heap_sampler *sampler = (struct heap_sampler *)base;
    FOR_EACH (program, &sampler->programs)
        heap_program_deinit(program);
    vector_deinit(&sampler->programs);
    preload_deinit(&sampler->preload);
    free(sampler);
}

static struct error *attach(struct sampler *base)
{
    struct heap_sampler *sampler = (struct heap_sampler *)base;
    const struct heap_options *options = sampler->sampling->settings;
    heap_describe(sampler->sampling->machine->profile, options->sample_interval,
                  options->records_mappings);
    if (options->sample_interval)
        namer_spare_start_up(sampler->sampling->machine->namer);
    sampler->last_point = sampler->sampling->start;
    return NULL;
}

// A later program in the same process has replaced an earlier one, or been given its PID.
static struct heap_program *program_for(struct heap_sampler *sampler, struct heap_origin origin)
{
    const struct heap_options *options = sampler->sampling->settings;
    struct heap_program fresh = {sampler->sampling, origin,
                                 .accounts.sample_interval = options->sample_interval};
    fresh.origin.name[HEAP_NAME_SIZE - 1] = '\0';
    FOR_EACH (program, &sampler->programs) {
        if (program->origin.serial == origin.serial)
            return program;
        if (program->origin.pid == origin.pid)
            (program->origin.serial < origin.serial ? program : &fresh)->has_ended = true;
    }
    vector_push(&sampler->programs, fresh);
    struct heap_program *place = vector_last(&sampler->programs);
    for (; place > sampler->programs.items && place[-1].origin.serial > origin.serial; place--)
        *place = place[-1];
    *place = fresh;
    return place;
}

// True if there was any.
static bool find_streams(struct heap_sampler *sampler)
{
    struct heap_memory *memory = sampler->memory;
    const uint8_t *states = (const uint8_t *)memory->states, *end = states + HEAP_CHUNKS;
    bool has_found = false;
    for (const uint8_t *at = states; (at = memchr(at, HEAP_CHUNK_FIRST, end - at)); at++) {
        struct heap_thread thread = {heap_stream_open(memory, at - states)};
        struct heap_origin origin = thread.stream.chunk->origin;
        if (origin.pid <= 0)
            continue;
        struct heap_program *program = program_for(sampler, origin);
        vector_push(&program->threads, thread);
        has_found = true;
    }
    return has_found;
}

// A point is the most that was held since the last one, and stands from then.
static void plot(struct heap_sampler *sampler, uint64_t now)
{
    struct profile *profile = sampler->sampling->machine->profile;
    if (sampler->recent_peak != sampler->plotted)
        profile_add(
            profile,
            &(struct fact){FACT_COUNTER, .time = sampler->last_point, .weight_count = 1,
                           .weights = &(struct weight){series_metric(profile, SERIES_TARGET_HEAP),
                                                       sampler->recent_peak}});
    sampler->plotted = sampler->recent_peak;
    sampler->recent_peak = 0;
    sampler->last_point = now;
}

static void retire(struct machine *machine, struct heap_program *program)
{
    FOR_EACH (thread, &program->threads) {
        heap_stream_close(&thread->stream);
        machine_forget(machine, thread->tid);
    }
    machine_forget(machine, program->origin.pid);
    heap_program_deinit(program);
}

struct round {
    uint64_t time, stamp, write_interval;
    bool is_last;
    size_t events;
    int64_t held, held_by_ended;
};

// A program that has ended is read to its end before a later one with its PID begins.
static void visit(struct heap_program *program, struct round *round)
{
    bool is_final = program->has_ended || round->is_last;
    round->events += heap_program_advance(program, program->has_ended ? UINT64_MAX : round->stamp,
                                          is_final ? SIZE_MAX : MOST_EVENTS_IN_A_TURN);
    struct heap_accounts *accounts = &program->accounts;
    if (program->has_ended)
        round->held_by_ended = MAX(round->held_by_ended, accounts->recent_peak);
    else
        round->held += accounts->recent_peak;
    accounts->recent_peak = accounts->live;
    if (is_final || (program->next_write && round->time >= program->next_write))
        heap_program_write(program, round->time);
    if (round->time >= program->next_write)
        program->next_write = round->time + round->write_interval;
}

// Returns the number of events.
static size_t run_round(struct heap_sampler *sampler, bool is_last)
{
    struct round round = {clock_now(), .is_last = is_last};
    uint64_t interval = (round.time - sampler->sampling->start) / WRITES_IN_A_RUN;
    round.write_interval = MIN(MAX(interval, SHORTEST_WRITE_INTERVAL), LONGEST_WRITE_INTERVAL);
    FOR_EACH (program, &sampler->programs)
        program->has_ended = kill(program->origin.pid, 0) != 0 && errno == ESRCH;
    round.stamp = heap_stamp(sampler->memory);
    atomic_thread_fence(memory_order_seq_cst);
    // Generated code is then looked at once in a round, and not for each stack.
    sampler->sampling->machine->time = clock_now();
    // A search may have passed a stream of the program that the next one shows to have ended.
    while (find_streams(sampler))
        continue;
    size_t kept = 0;
    FOR_EACH (program, &sampler->programs) {
        visit(program, &round);
        if (program->has_ended && !is_last)
            retire(sampler->sampling->machine, program);
        else
            sampler->programs.items[kept++] = *program;
    }
    sampler->programs.count = kept;
    sampler->recent_peak = MAX(sampler->recent_peak, round.held + round.held_by_ended);
    if (is_last || round.time >= sampler->last_point + round.write_interval / POINTS_FOR_A_WRITE)
        plot(sampler, round.time);
    return round.events;
}

static uint64_t drain(struct sampler *base)
{
    struct heap_sampler *sampler = (struct heap_sampler *)base;
    size_t events = run_round(sampler, false);
    uint64_t interval =
        events > EVENTS_IN_A_ROUND ? sampler->interval / 2 : sampler->interval * 5 / 4;
    uint64_t longest =
        sampler->memory->sample_interval ? LONGEST_INTERVAL_IF_SAMPLED : LONGEST_INTERVAL;
    sampler->interval = MIN(MAX(interval, SHORTEST_INTERVAL), longest);
    return events >= MOST_EVENTS_IN_A_TURN ? BREATHER : sampler->interval;
}

static void set_paused(struct sampler *base, bool is_paused)
{
    struct heap_sampler *sampler = (struct heap_sampler *)base;
    run_round(sampler, false);
    sampling_set_paused(sampler->sampling, is_paused, clock_now());
}

static void note_count(struct profile *profile, int count, const char *one, const char *many,
                       const char *remedy)
{
    AUTO_FREE char *text = string_format("%d %s", count, count == 1 ? one : many);
    if (count > 0)
        profile_add_note(profile, text, remedy);
}

static void note_gaps(const struct heap_sampler *sampler)
{
    struct profile *profile = sampler->sampling->machine->profile;
    const struct heap_memory *memory = sampler->memory;
    int absent = memory->segment.programs_started - memory->segment.programs_attached;
    // Totals of 0 are a result only if every program was seen.
    if (absent <= 0 && !memory->unhooked_programs && !memory->lost_threads)
        heap_metrics_define(profile, memory->sample_interval);
    note_count(profile, absent, "program is not recorded, since it did not load sonde's library",
               "programs are not recorded, since they did not load sonde's library",
               "the causes are static linking, musl, setuid, another user, a new PID namespace and "
               "`ulimit -v`");
    note_count(profile, memory->unhooked_programs,
               "program has a malloc() of its own, whose blocks are not recorded",
               "programs have a malloc() of their own, whose blocks are not recorded",
               "link the allocator as a shared library");
    note_count(profile, memory->lost_threads, "thread is not recorded, since there was no room",
               "threads are not recorded, since there was no room",
               "run fewer threads at once, or raise `ulimit -v`");
}

static void finish(struct sampler *base)
{
    struct heap_sampler *sampler = (struct heap_sampler *)base;
    sampler->memory->segment.is_closed = true;
    run_round(sampler, true);
    note_gaps(sampler);
}

struct error *heap_sampler_outcome(const struct profile *profile)
{
    struct heap_metrics metrics = heap_metrics_find(profile);
    if (heap_is_recorded(&metrics))
        return NULL;
    const struct note *note = vector_last(&profile->notes);
    return error_create("no allocation could be seen: %s; %s", profile_text(profile, note->text),
                        profile_text(profile, note->remedy));
}

const struct sampler_methods heap_sampler_methods = {create,     attach, drain,
                                                     set_paused, finish, destroy};

#include "collect/zones/lane.h"

#include "collect/procfs.h"

// Room is given back in steps, so that a thread that waits for it can go on.
#define WORDS_IN_A_STEP (16 * KIB)
// A loop that never ends its zones must not use up the memory.
#define MOST_OPEN_ZONES PROFILE_MAX_STACK_DEPTH
#define DESCRIPTION_PARTS 3
// After that, the thread may well have moved.
#define SIGHTING_LIFE (50 * MILLISECOND)

struct record_with_text {
    struct zone_record record;
    char text[RECORD_MAX_TEXT + DESCRIPTION_PARTS];
};

void lane_deinit(struct lane *lane)
{
    nest_deinit(&lane->nest);
}

static struct zone_sink *sink_of(const struct lane *lane)
{
    return lane->owner->commons.sink;
}

void lane_look(struct lane *lane, uint64_t now, cpu_set_t *busy)
{
    lane->seen_head = lane->ring->head;
    if (lane->ring->cpu) {
        lane->cpu = atomic_exchange(&lane->ring->cpu, 0) - 1;
        lane->sighted_at = now;
    }
    // If sonde falls behind elsewhere, sharing the CPU is the lesser evil.
    if (now - lane->sighted_at < SIGHTING_LIFE && lane->seen_head - lane->tail < RING_WORDS * 3 / 4)
        CPU_SET(lane->cpu, busy);
}

void lane_skip(struct lane *lane)
{
    lane->ring->tail = lane->tail = lane->seen_head = lane->ring->head;
    lane->dropped_zones = lane->ring->dropped_zones;
    lane->dropped_events = lane->ring->dropped_events;
}

// The kernel's name, which the sampler follows, is only the start of a long one.
static void restore_long_name(struct lane *lane)
{
    struct profile *profile = sink_of(lane)->profile;
    const char *shown = profile_text(profile, profile->tracks.items[lane->nest.track].name);
    if (strncmp(shown, profile_text(profile, lane->thread_name), TASK_NAME_SIZE - 1) == 0)
        profile_name_track(profile, lane->nest.track, lane->thread_name);
}

void lane_flush(struct lane *lane)
{
    if (!lane->nest.track)
        return;
    nest_flush(&lane->nest);
    restore_long_name(lane);
}

void lane_leave(struct lane *lane, uint64_t time)
{
    while (lane->nest.open.count)
        nest_cut_off(&lane->nest, time);
    lane_flush(lane);
    lane->nest.track = 0;
}

// 0 if the thread is gone.
static pid_t find_outer_tid(pid_t pid, pid_t inner)
{
    CLEANUP(numbers_deinit) struct numbers tids = {0};
    procfs_threads(pid, &tids);
    FOR_EACH (tid, &tids) {
        AUTO_FREE char *numbers = procfs_status(*tid, "NSpid");
        const char *last = numbers ? strrchr(numbers, '\t') : NULL;
        if (last && strtol(last, NULL, 10) == inner)
            return *tid;
    }
    return 0;
}

static void name_thread(struct lane *lane, const char *name)
{
    lane->thread_name = zone_sink_text(sink_of(lane), name);
    profile_name_track(sink_of(lane)->profile, lane->nest.track, lane->thread_name);
}

// Zones share the track of their thread's samples, if the sampler knows the thread.
static void join(struct lane *lane, pid_t tid, const char *name, uint64_t time)
{
    struct lane_owner *owner = lane->owner;
    struct zone_sink *sink = sink_of(lane);
    struct thread *thread = machine_find_thread(
        sink->machine, owner->has_own_tids ? find_outer_tid(owner->pid, tid) : tid);
    bool is_known = thread && thread->process->pid == owner->pid;
    if (!owner->commons.process) {
        const struct process *process = machine_find_process(sink->machine, owner->pid);
        struct track track = {0, TRACK_PROCESS, owner->pid, zone_sink_text(sink, name)};
        if (is_known)
            machine_track(sink->machine, thread);
        owner->commons.process =
            process && process->track ? process->track : profile_add_track(sink->profile, track);
    }
    lane->nest.profile = sink->profile;
    lane->nest.time = time;
    lane->nest.track =
        is_known ? machine_track(sink->machine, thread)
                 : profile_add_track(sink->profile,
                                     (struct track){owner->commons.process, TRACK_THREAD, tid});
    lane->thread_name = zone_sink_text(sink, name);
    if (!is_known)
        name_thread(lane, name);
}

static struct nested_span *find_open(struct lane *lane, uint32_t key)
{
    for (size_t i = lane->nest.open.count; i-- > 0;)
        if (lane->nest.open.items[i].key == key)
            return &lane->nest.open.items[i];
    return NULL;
}

// Zones that began within it and are still open were left by longjmp(), or by mistake.
static void end_out_of_turn(struct lane *lane, uint32_t key, uint64_t time, bool leaves_inner)
{
    struct nest *nest = &lane->nest;
    struct nested_span *open = find_open(lane, key);
    if (!open) {
        sink_of(lane)->mishaps[MISHAP_UNMATCHED_END]++;
        return;
    }
    struct nested_span *innermost = vector_last(&nest->open), ending = *open;
    if (leaves_inner) {
        memmove(open, open + 1, (innermost - open) * sizeof *open);
        *innermost = ending;
    }
    while (vector_last(&nest->open)->index != ending.index)
        nest_cut_off(nest, time);
    nest_end(nest, time);
}

static inline void begin(struct lane *lane, struct zone_label label, uint64_t position,
                         uint64_t time)
{
    if (UNLIKELY(lane->nest.open.count == MOST_OPEN_ZONES))
        nest_cut_off(&lane->nest, time);
    nest_begin(&lane->nest, time, label.name, label.attributes, zone_key_at(position));
}

static void add_whole_span(struct lane *lane, const char *name, attribute_id attributes,
                           uint64_t start, uint64_t end)
{
    nest_begin(&lane->nest, start, profile_string(lane->nest.profile, name), attributes,
               ZONE_KEY_NONE);
    nest_end(&lane->nest, end);
}

static void describe_open_zone(struct lane *lane, const struct zone_record *record,
                               const char *text)
{
    struct zone_sink *sink = sink_of(lane);
    struct nested_span *open = find_open(lane, record->key);
    if (!open)
        return;
    struct span *span = &lane->nest.spans.items[open->index];
    if (record->kind == RECORD_ZONE_TEXT)
        span->attributes = zone_sink_add_text(sink, span->attributes, text);
    else if (record->kind == RECORD_ZONE_NAME)
        span->name = zone_sink_text(sink, text);
    else if (record->kind == RECORD_ZONE_COLOUR)
        span->attributes = zone_sink_add_colour(sink, span->attributes, record->first);
    else
        open->value =
            (struct weight){profile_metric(sink->profile, "zone-value"), (int64_t)record->first};
}

static void take_record(struct lane *lane, const struct zone_record *record, const char *text,
                        uint64_t position, uint64_t time)
{
    struct zone_sink *sink = sink_of(lane);
    switch (record->kind) {
    case RECORD_THREAD_NAME:
        return name_thread(lane, text);
    case RECORD_LEAVE:
        return lane_leave(lane, time);
    case RECORD_STALL: {
        uint64_t start = MIN(MAX(ticks_time(&sink->ticks, record->first), lane->nest.time), time);
        sink->stalled += time - start;
        return add_whole_span(lane, "[waiting for sonde]", 0, start, time);
    }
    case RECORD_SITE:
    case RECORD_WAIT_SITE:
        lane->labels[record->key % RING_SITE_SLOTS] = zone_sink_label(sink, record, text);
        return;
    case RECORD_BEGIN:
        return begin(lane, zone_sink_label(sink, record, text), position, time);
    case RECORD_END_ALONE:
        return end_out_of_turn(lane, record->key, time, true);
    case RECORD_ZONE_TEXT ... RECORD_ZONE_COLOUR:
        return describe_open_zone(lane, record, text);
    case RECORD_MESSAGE:
        return add_whole_span(
            lane, SPAN_MESSAGE,
            zone_sink_add_text(sink, zone_sink_add_colour(sink, 0, record->first), text), time,
            time);
    default:
        lane->nest.time = MAX(lane->nest.time, time);
        commons_add(&lane->owner->commons,
                    (struct common_event){lane->nest.time, 0, lane->nest.track,
                                          zone_sink_text(sink, text), *record});
    }
}

// `position` is that of the word before it. False if it is none.
static bool read_record(struct lane *lane, uint64_t position, uint32_t word_count, uint64_t time)
{
    struct record_with_text copy;
    if (word_count < RECORD_WORDS || word_count >= lane->seen_head - position ||
        word_count * sizeof(uint64_t) > sizeof copy.record + RECORD_MAX_TEXT)
        return false;
    for (uint32_t i = 0; i < word_count; i++)
        memcpy((uint64_t *)&copy + i, &lane->ring->words[(position + 1 + i) % RING_WORDS],
               sizeof(uint64_t));
    if (copy.record.kind > RECORD_RANGE_END ||
        sizeof copy.record + copy.record.text_size > word_count * sizeof(uint64_t))
        return false;
    memset(copy.text + copy.record.text_size, 0, DESCRIPTION_PARTS);
    if (copy.record.kind == RECORD_JOIN) {
        lane_leave(lane, time);
        if (copy.record.key == lane->owner->session)
            join(lane, (pid_t)copy.record.first, copy.text, time);
    } else if (lane->nest.track) {
        take_record(lane, &copy.record, copy.text, position, time);
    }
    return true;
}

static bool read_words(struct lane *lane, uint64_t until)
{
    const struct ticks ticks = sink_of(lane)->ticks;
    const uint64_t *words = lane->ring->words;
    const int64_t greatest_age = (int64_t)(ticks.now.ticks - sink_of(lane)->first_ticks);
    struct nest *nest = &lane->nest;
    uint64_t position = lane->tail;
    for (; position < until; position++) {
        uint64_t word = __atomic_load_n(&words[position % RING_WORDS], __ATOMIC_RELAXED);
        uint32_t argument = word >> WORD_KIND_BITS & WORD_ARGUMENT_MASK;
        enum word_kind kind = word & ((1U << WORD_KIND_BITS) - 1);
        // A word has only the low bits of its reading. One from a CPU that runs ahead is of now.
        int64_t age = (int64_t)((ticks.now.ticks - (word >> WORD_TIME_SHIFT)) << WORD_TIME_SHIFT) >>
                      WORD_TIME_SHIFT;
        uint64_t time = ticks_time_ago(&ticks, MIN(MAX(age, 0), greatest_age));
        if (UNLIKELY(kind >= WORD_RECORD)) {
            if (kind != WORD_RECORD || !read_record(lane, position, argument, time))
                return false;
            position += argument;
        } else if (UNLIKELY(!nest->track)) {
            continue;
        } else if (kind == WORD_BEGIN) {
            begin(lane, lane->labels[argument % RING_SITE_SLOTS], position, time);
        } else if (LIKELY(nest->open.count && vector_last(&nest->open)->key == argument)) {
            nest_end(nest, time);
        } else {
            end_out_of_turn(lane, argument, time, false);
        }
    }
    lane->ring->tail = lane->tail = position;
    return true;
}

uint64_t lane_drain(struct lane *lane)
{
    struct zone_sink *sink = sink_of(lane);
    uint64_t count = lane->seen_head - lane->tail;
    zone_sink_count(sink, MISHAP_DROPPED_ZONE, lane->ring->dropped_zones, &lane->dropped_zones);
    zone_sink_count(sink, MISHAP_DROPPED_EVENT, lane->ring->dropped_events, &lane->dropped_events);
    bool is_sound = count <= RING_WORDS && lane->seen_head <= INT64_MAX;
    while (is_sound && lane->tail < lane->seen_head)
        is_sound = read_words(lane, MIN(lane->tail + WORDS_IN_A_STEP, lane->seen_head));
    if (is_sound)
        return count;
    sink->mishaps[MISHAP_DAMAGE] += count != 0;
    lane_skip(lane);
    return 0;
}

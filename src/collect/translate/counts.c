#include "collect/translate/counts.h"

#include "base/clock.h"
#include "collect/translate/records.h"

#define MAX_DEPTH (PROFILE_MAX_STACK_DEPTH - 2)
#define MAX_FORK_DEPTH 100000

// A path's `mark` is its index here, plus one.
struct counted_path {
    track_id track; // 0 if it is not collected
    stack_id stack; // of its callers
    uint32_t depth;
    bool is_chosen;  // it lies within the function that was asked for, if one was
    bool is_tallied; // its counts are gathered before they become facts, since some are negative
};

struct slot_meaning {
    struct slot_key {
        const void *process, *routine;
        uint64_t slot;
    } key;
    const struct weights_record *weights;
    size_t frames, term_count; // the first is an index of `term_frames` plus one, or 0
};

struct gathered_counts {
    struct gathered_key {
        track_id track;
        stack_id stack;
    } key;
    int64_t values[COUNTED_METRIC_COUNT];
};

struct counted_track {
    struct track_key {
        const void *process;
        int64_t tid; // -1 for the process itself
    } key;
    uint64_t track;
};

void translated_counts_deinit(struct translated_counts *counts)
{
    positions_deinit(&counts->positions);
    vector_deinit(&counts->paths);
    vector_deinit(&counts->unknown_callers);
    table_deinit(&counts->meanings);
    vector_deinit(&counts->term_frames);
    table_deinit(&counts->gathered);
    table_deinit(&counts->tracks);
}

static struct profile *profile_of(const struct translated_counts *counts)
{
    return counts->positions.machine->profile;
}

static track_id find_track(struct translated_counts *counts, struct track_key key,
                           struct track track, const char (*name)[16])
{
    uint32_t row = table_intern_by(&counts->tracks, key, {key});
    track.name = profile_substring(profile_of(counts), *name, strnlen(*name, sizeof *name));
    uint64_t *known = &counts->tracks.items[row].track;
    return *known = *known ?: profile_add_track(profile_of(counts), track);
}

static track_id track_of(struct translated_counts *counts, const struct path_record *path)
{
    const struct root_record *root = board_follow(counts->positions.board, path->root);
    const struct process_record *process =
        root ? board_follow(counts->positions.board, root->process) : NULL;
    if (!process || !root->is_collected || root->epoch != process->epoch)
        return 0;
    track_id parent = find_track(counts, (struct track_key){process, -1},
                                 (struct track){0, TRACK_PROCESS, process->pid}, &process->name);
    return find_track(counts, (struct track_key){process, root->tid},
                      (struct track){parent, TRACK_THREAD, root->tid}, &root->name);
}

static struct counted_path *known_path(const struct translated_counts *counts,
                                       const struct path_record *path)
{
    size_t index = path ? path->record.mark - 1 : SIZE_MAX;
    return index < counts->paths.count ? &counts->paths.items[index] : NULL;
}

static bool is_stub(const struct translated_counts *counts, const struct path_record *path)
{
    const struct routine_record *routine = board_follow(counts->positions.board, path->routine);
    return routine && routine->is_stub;
}

static void learn(struct translated_counts *counts, struct path_record *path)
{
    struct profile *profile = profile_of(counts);
    const struct path_record *caller = board_follow(counts->positions.board, path->caller);
    const struct counted_path *outer = known_path(counts, caller);
    struct counted_path own = outer
                                  ? *outer
                                  : (struct counted_path){track_of(counts, path),
                                                          .is_chosen = !counts->positions.function};
    own.is_tallied = false;
    if (own.track && (path->entry == ENTERED_UNSEEN || own.depth >= MAX_DEPTH)) {
        own.stack = profile_stack(profile, 0, profile_marker(profile, MARKER_TRUNCATED));
        own.depth = 1;
    }
    // A stub's caller is shown as calling what the stub jumps to.
    if (own.track && outer && (path->entry == ENTERED_BY_CALL || !is_stub(counts, caller))) {
        frame_id site = position_frame(&counts->positions, path->site);
        own.stack = profile_stack(profile, own.stack, site);
        own.depth++;
        own.is_chosen |= frame_is_chosen(&counts->positions, site);
    }
    vector_push(&counts->paths, own);
    path->record.mark = counts->paths.count;
}

static struct counted_path *resolve(struct translated_counts *counts, struct path_record *path)
{
    // A thread's slabs are taken in order, so callers come first.
    for (struct path_record *at = path, *caller; at && !known_path(counts, at); at = caller) {
        vector_push(&counts->unknown_callers, at);
        caller = board_follow(counts->positions.board, at->caller);
        caller = caller < at ? caller : NULL;
    }
    while (counts->unknown_callers.count)
        learn(counts, counts->unknown_callers.items[--counts->unknown_callers.count]);
    return known_path(counts, path);
}

static void add_fact(struct translated_counts *counts, struct gathered_key key,
                     const struct weight *weights, uint32_t count)
{
    counts->has_counts = true;
    profile_add(profile_of(counts),
                &(struct fact){FACT_SAMPLE, key.track, counts->start, counts->duration, key.stack,
                               .weight_count = count, .weights = weights});
}

static void add_values(struct translated_counts *counts, struct gathered_key key,
                       const int64_t *values)
{
#define NAME_(enumerator, name) name,
    static const char *const names[] = {COUNTED_METRICS(NAME_)};
    struct weight weights[COUNTED_METRIC_COUNT];
    uint32_t count = 0;
    for (size_t i = 0; i < COUNTED_METRIC_COUNT; i++) {
        if (values[i] <= 0)
            continue;
        counts->metrics[i] = counts->metrics[i] ?: profile_metric(profile_of(counts), names[i]);
        weights[count++] = (struct weight){counts->metrics[i], values[i]};
    }
    if (count)
        add_fact(counts, key, weights, count);
}

// False if it is left out.
static bool find_key(struct translated_counts *counts, const struct counted_path *path,
                     frame_id frame, struct gathered_key *key)
{
    if (!path->is_chosen && !frame_is_chosen(&counts->positions, frame))
        return false;
    *key =
        (struct gathered_key){path->track, profile_stack(profile_of(counts), path->stack, frame)};
    return true;
}

static void gather(struct translated_counts *counts, uint32_t row, const int64_t *values)
{
    for (size_t i = 0; i < COUNTED_METRIC_COUNT; i++)
        counts->gathered.items[row].values[i] += values[i];
}

// All tallies have been gathered by now, so what joins none of them need not be kept.
static void add_costs(struct translated_counts *counts, const struct counted_path *path,
                      frame_id frame, const int64_t *values)
{
    struct gathered_key key;
    if (!find_key(counts, path, frame, &key))
        return;
    uint32_t row = path->is_tallied ? table_find_by(&counts->gathered, key, {key}) : NOT_FOUND;
    if (row == NOT_FOUND)
        add_values(counts, key, values);
    else
        gather(counts, row, values);
}

void translated_counts_add(struct translated_counts *counts, const struct path_record *path,
                           struct code_position position, const int64_t *values)
{
    struct counted_path *known =
        resolve(counts, board_bytes(counts->positions.board, path, sizeof *path));
    if (!known || !known->track)
        return;
    known->is_tallied = true;
    struct gathered_key key;
    if (find_key(counts, known, position_frame(&counts->positions, position), &key))
        gather(counts, table_intern_by(&counts->gathered, key, {key}), values);
}

static struct slot_meaning *meaning_of(struct translated_counts *counts, struct slot_key key)
{
    for (size_t depth = 0; depth < MAX_FORK_DEPTH; depth++) {
        uint32_t row = table_find_by(&counts->meanings, key, {key});
        if (row != NOT_FOUND)
            return &counts->meanings.items[row];
        const struct process_record *process =
            board_bytes(counts->positions.board, key.process, sizeof *process);
        if (!process)
            break;
        key.process = process->parent;
    }
    return NULL;
}

static void add_runs(struct translated_counts *counts, const struct counted_path *path,
                     struct slot_meaning *meaning, int64_t runs)
{
    const struct weight_term *terms = meaning->weights->terms;
    struct code_position start = meaning->weights->start;
    if (!meaning->frames) {
        meaning->frames = counts->term_frames.count + 1;
        for (size_t i = 0; i < meaning->term_count; i++) {
            struct code_position position = {start.mapping, start.offset + terms[i].offset};
            frame_id frame = position_frame(&counts->positions, position);
            vector_push(&counts->term_frames, frame);
        }
    }
    const frame_id *frames = counts->term_frames.items + meaning->frames - 1;
    for (size_t i = 0; i < meaning->term_count; i++)
        profile_prefetch_stack(profile_of(counts), (struct stack){path->stack, frames[i]});
    for (size_t i = 0; i < meaning->term_count;) {
        int64_t values[COUNTED_METRIC_COUNT] = {0};
        frame_id frame = frames[i];
        for (; i < meaning->term_count && frames[i] == frame; i++)
            values[terms[i].metric % COUNTED_METRIC_COUNT] += runs * terms[i].amount;
        add_costs(counts, path, frame, values);
    }
}

static void take_slots(struct translated_counts *counts, const struct counted_path *path,
                       struct slot_key key, const int64_t *slots, size_t count)
{
    for (size_t i = 0; slots && i < count; i++, key.slot++) {
        // Others hold the paths that calls lead to.
        bool is_count = slots[i] > 0 && slots[i] < (int64_t)BOARD_ADDRESS;
        struct slot_meaning *meaning = is_count ? meaning_of(counts, key) : NULL;
        if (meaning)
            add_runs(counts, path, meaning, slots[i]);
    }
}

static void take_path(struct translated_counts *counts, struct path_record *path)
{
    static const uint32_t sizes[SLOT_GROUPS] = SLOT_GROUP_SIZES;
    struct translation_board *board = counts->positions.board;
    const struct root_record *root = board_follow(board, path->root);
    const struct routine_record *routine = board_follow(board, path->routine);
    const struct counted_path *known = root && routine ? resolve(counts, path) : NULL;
    if (!known || !known->track)
        return;
    struct slot_key key = {root->process, path->routine};
    take_slots(counts, known, key, path->slots, INLINE_SLOTS);
    key.slot = INLINE_SLOTS;
    for (size_t i = 0; i < SLOT_GROUPS; key.slot += sizes[i++])
        take_slots(counts, known, key, board_bytes(board, path->groups[i], 8UL * sizes[i]),
                   sizes[i]);
    struct gathered_key entry;
    if (path->calls && !routine->is_stub &&
        find_key(counts, known, position_frame(&counts->positions, routine->position), &entry))
        add_fact(
            counts, entry,
            &(struct weight){profile_metric(profile_of(counts), "calls"), (int64_t)path->calls}, 1);
}

static void take_weights(struct translated_counts *counts, const struct weights_record *weights)
{
    size_t room = (weights->record.size - sizeof *weights) / sizeof *weights->terms;
    vector_push(&counts->meanings, {{weights->process, weights->routine, weights->slot},
                                    weights,
                                    .term_count = MIN(weights->term_count, room)});
}

void translated_counts_finish(struct translated_counts *counts)
{
    struct translation_board *board = counts->positions.board;
    positions_catch_up(&counts->positions);
    counts->duration = clock_now() - counts->start;
    for (struct record *record = NULL; (record = board_next_record(board, record));) {
        const struct tally_record *tally = (const struct tally_record *)record;
        if (record->kind == RECORD_WEIGHTS && record->size >= sizeof(struct weights_record))
            take_weights(counts, (const struct weights_record *)record);
        else if (record->kind == RECORD_TALLY)
            translated_counts_add(counts, tally->path, tally->position, tally->values);
    }
    for (struct record *record = NULL; (record = board_next_record(board, record));)
        if (record->kind == RECORD_PATH)
            take_path(counts, (struct path_record *)record);
    FOR_EACH (gathered, &counts->gathered)
        add_values(counts, gathered->key, gathered->values);
}

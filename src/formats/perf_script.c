// Imports the text of `perf script`: for each sample a heading, then its frames, innermost first.
//
// Nearly all of such a text is lines of call chains that came before. Those are not parsed again,
// but looked up, several at once so that the waits for memory overlap.
#include "formats/format.h"
#include "formats/line_cache.h"
#include "formats/lines.h"
#include "formats/perf_script_events.h"
#include "formats/perf_script_export.h"
#include "formats/perf_script_frames.h"
#include "formats/perf_script_inlines.h"
#include "formats/stack_path.h"

#define BATCH_SIZE 32

// What a line of a call chain means: a frame, or this flag and the index of a source line.
#define MEANS_SOURCE 0x80000000U

struct source_line {
    string_id file;
    uint32_t line;
};

struct known_track {
    struct track track;
    track_id id;
};

struct importer {
    struct profile *profile;
    struct lines *lines;
    bool has_bare_headings, finds_inlines, drops_addresses;
    struct script_inlines inlines;
    struct script_events events;
    struct line_cache chain_lines;
    VECTOR(struct source_line) sources;
    struct string_table thread_texts;
    VECTOR(track_id) threads; // by thread text
    TABLE(struct known_track) tracks;

    struct fact sample; // the one being read, if it has weights
    struct weight weights[2];
    struct stack_path path;
};

static void importer_deinit(struct importer *importer)
{
    script_inlines_deinit(&importer->inlines);
    script_events_deinit(&importer->events);
    line_cache_deinit(&importer->chain_lines);
    string_table_deinit(&importer->thread_texts);
    vector_deinit(&importer->sources);
    vector_deinit(&importer->threads);
    table_deinit(&importer->tracks);
    stack_path_deinit(&importer->path);
}

static track_id intern_track(struct importer *importer, struct track track)
{
    uint32_t row = table_intern_by(&importer->tracks, track, {track});
    track_id *id = &importer->tracks.items[row].id;
    if (!*id)
        *id = profile_add_track(importer->profile, track);
    return *id;
}

// A thread gets a track for each name that it had, so that its samples keep theirs.
static track_id add_thread(struct importer *importer, struct slice text)
{
    struct script_thread thread;
    if (!script_parse_thread(text, &thread))
        thread = (struct script_thread){.name = slice_trim(text)};
    struct profile *profile = importer->profile;
    string_id name = line_string(profile, thread.name);
    track_id process = 0;
    if (thread.has_pid) {
        process = intern_track(importer, (struct track){0, TRACK_PROCESS, thread.pid});
        if (!profile->tracks.items[process].name || thread.pid == thread.tid)
            profile_name_track(profile, process, name);
    }
    return intern_track(importer, (struct track){process, TRACK_THREAD, thread.tid, name});
}

static track_id find_thread(struct importer *importer, struct slice text)
{
    uint32_t index = string_table_intern(&importer->thread_texts, text.start, slice_length(text));
    if (index == importer->threads.count)
        vector_push(&importer->threads, add_thread(importer, text));
    return importer->threads.items[index];
}

static struct error *end_sample(struct importer *importer)
{
    if (!importer->sample.weight_count)
        return NULL;
    if (importer->finds_inlines)
        script_inlines_find(&importer->inlines, importer->profile, &importer->path);
    TRY(stack_path_finish(&importer->path, importer->profile, &importer->sample.stack));
    profile_add(importer->profile, &importer->sample);
    importer->sample.weight_count = 0;
    return NULL;
}

// 0 if it is not a line of a call chain.
static uint32_t parse_chain_line(struct importer *importer, struct slice line)
{
    struct script_source source;
    if (script_parse_source(line, &source)) {
        vector_push(&importer->sources, {line_string(importer->profile, source.file), source.line});
        return MEANS_SOURCE | (importer->sources.count - 1);
    }
    struct script_frame frame;
    if (!script_parse_frame(line, &frame) ||
        (slice_is_empty(frame.module) && !is_space(*line.start)))
        return 0;
    return script_add_frame(importer->profile, &frame, importer->drops_addresses);
}

static void place_last_frame(struct importer *importer, struct source_line source)
{
    __auto_type frames = &importer->path.frames;
    if (frames->count && source.file)
        *vector_last(frames) =
            script_place_frame(importer->profile, *vector_last(frames), source.file, source.line);
}

static inline bool take_keyed_line(struct importer *importer, struct slice line,
                                   struct line_key key)
{
    uint32_t meaning = line_cache_find(&importer->chain_lines, key)->meaning;
    if (UNLIKELY(!meaning)) {
        meaning = parse_chain_line(importer, line);
        if (!meaning)
            return false;
        line_cache_add(&importer->chain_lines, key, meaning);
    }
    if (UNLIKELY(meaning & MEANS_SOURCE))
        place_last_frame(importer, importer->sources.items[meaning - MEANS_SOURCE]);
    else
        vector_push(&importer->path.frames, meaning);
    return true;
}

// False if it is not a line of a call chain.
static bool take_chain_line(struct importer *importer, struct slice line)
{
    return take_keyed_line(importer, line, line_cache_key(&importer->chain_lines, line));
}

// Takes some of the lines at hand that start with a tab. True if there may be more.
static bool take_batch(struct importer *importer)
{
    struct slice *rest = &importer->lines->rest, batch[BATCH_SIZE];
    struct line_key keys[BATCH_SIZE];
    size_t count = 0;
    for (const char *at = rest->start, *newline;
         count < BATCH_SIZE && at != rest->end && *at == '\t' &&
         (newline = memchr(at, '\n', rest->end - at));
         at = newline + 1) {
        batch[count] = (struct slice){at, newline};
        keys[count] = line_cache_key(&importer->chain_lines, batch[count]);
        count++;
    }
    for (size_t i = 0; i < count; i++) {
        if (!take_keyed_line(importer, batch[i], keys[i]))
            return false;
        rest->start = batch[i].end + 1;
    }
    return count == BATCH_SIZE;
}

// What --show-lost-events, --show-task-events and their kin add between samples.
static bool take_record(struct importer *importer, const struct script_heading *heading)
{
    struct slice rest = slice_trim(heading->rest);
    uint64_t lost;
    if (slice_take(&rest, "PERF_RECORD_LOST lost ") && slice_to_number(rest, 10, &lost)) {
        struct profile *profile = importer->profile;
        struct weight weight = {profile_metric(profile, "samples"), MIN(lost, UINT32_MAX)};
        profile_add(profile,
                    &(struct fact){FACT_LOSS, .time = heading->time,
                                   .name = profile_string(profile, "perf's buffer was full"),
                                   .weights = &weight, .weight_count = 1});
        return true;
    }
    return slice_starts_with(rest, "PERF_RECORD_") ||
           slice_starts_with(heading->event, "PERF_RECORD_");
}

static struct error *begin_sample(struct importer *importer, const struct script_heading *heading)
{
    TRY(end_sample(importer));
    if (take_record(importer, heading))
        return NULL;
    importer->sample.track = find_thread(importer, heading->thread);
    importer->sample.time = heading->time;
    bool has_frame =
        script_starts_with_frame(heading->rest) && take_chain_line(importer, heading->rest);
    struct script_occurrence occurrence = {
        heading->event, heading->period, !has_frame && !slice_is_empty(slice_trim(heading->rest))};
    return script_events_weigh(&importer->events, importer->profile, occurrence, importer->weights,
                               &importer->sample.weight_count);
}

// A sample ends at the next heading, so blank lines do not matter.
static struct error *take_line(struct importer *importer, struct slice line)
{
    if (slice_is_empty(line) || slice_starts_with(line, "# "))
        return NULL;
    struct script_heading heading;
    if (*line.start != '\t' && script_parse_heading(line, &heading))
        return begin_sample(importer, &heading);
    if (*line.start == '#') // only now, since a thread's name may start with it
        return NULL;
    if (importer->sample.weight_count && take_chain_line(importer, line))
        return NULL;
    if (slice_is_empty(slice_trim(line)))
        return NULL;
    if (importer->has_bare_headings && script_parse_bare_heading(line, &heading))
        return begin_sample(importer, &heading);
    lines_reject(importer->lines, line);
    // It may be a damaged heading, whose frames must not join the sample before.
    return is_space(*line.start) ? NULL : end_sample(importer);
}

static bool recognises(struct bytes input)
{
    return script_survey(lines_over(input).rest) != SCRIPT_NO_HEADINGS;
}

static struct error *import(struct profile *profile, struct lines *lines,
                            const struct import_options *options)
{
    CLEANUP(importer_deinit) struct importer importer = {.profile = profile, .lines = lines};
    importer.has_bare_headings = script_survey(lines->rest) == SCRIPT_BARE_HEADINGS;
    importer.finds_inlines = options->finds_inlines;
    importer.drops_addresses = options->needs_no_addresses && !options->finds_inlines;
    importer.sample = (struct fact){.kind = FACT_SAMPLE, .weights = importer.weights};
    line_cache_init(&importer.chain_lines);
    for (struct slice line; lines_next(lines, &line);) {
        TRY(take_line(&importer, line));
        while (importer.sample.weight_count && take_batch(&importer))
            continue;
    }
    TRY(end_sample(&importer));
    return lines_finish(lines, profile);
}

const struct format perf_script_format = {
    .name = "perf-script",
    .summary = "the text of `perf script`",
    .recognises = recognises,
    .import_lines = import,
    .export = perf_script_export,
};

// Imports the text of `perf script`: for each sample a heading, then its frames, innermost first.
//
// Nearly all of such a text is lines that came before, in the order in which they came before. So
// each distinct line is parsed once and remembers the line that followed it, and the usual cost of
// a line is one comparison with that guess.
#include "formats/format.h"
#include "formats/lines.h"
#include "formats/perf_script_events.h"
#include "formats/perf_script_export.h"
#include "formats/perf_script_frames.h"
#include "formats/perf_script_inlines.h"
#include "formats/stack_path.h"

// A line of a call chain.
struct known_line {
    const char *text; // with its newline
    uint32_t length;
    uint32_t follower; // the line that came next the last time, or NOT_FOUND
    frame_id frame;    // or 0, if it gives the file and line of the frame above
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
    bool has_bare_headings, finds_inlines;
    struct script_inlines inlines;
    struct script_events events;
    struct string_table line_texts, thread_texts;
    VECTOR(struct known_line) known; // by line text
    uint32_t latest_line;            // or NOT_FOUND
    VECTOR(track_id) threads;        // by thread text
    TABLE(struct known_track) tracks;

    struct fact sample; // the one being read, if it has weights
    struct weight weights[2];
    struct stack_path path;
};

static void importer_deinit(struct importer *importer)
{
    script_inlines_deinit(&importer->inlines);
    script_events_deinit(&importer->events);
    string_table_deinit(&importer->line_texts);
    string_table_deinit(&importer->thread_texts);
    vector_deinit(&importer->known);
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

static void use_line(struct importer *importer, const struct known_line *line)
{
    __auto_type frames = &importer->path.frames;
    if (LIKELY(line->frame))
        vector_push(frames, line->frame);
    else if (frames->count && line->file)
        *vector_last(frames) =
            script_place_frame(importer->profile, *vector_last(frames), line->file, line->line);
}

static bool parse_chain_line(struct profile *profile, struct slice text, struct known_line *line)
{
    struct script_frame frame;
    struct script_source source;
    slice_drop(&text, "\n");
    if (script_parse_source(text, &source)) {
        line->file = line_string(profile, source.file);
        line->line = source.line;
        return true;
    }
    if (!script_parse_frame(text, &frame) ||
        (slice_is_empty(frame.module) && !is_space(*text.start)))
        return false;
    line->frame = script_add_frame(profile, &frame);
    return true;
}

static uint32_t learn_line(struct importer *importer, struct slice text)
{
    struct known_line line = {.length = slice_length(text), .follower = NOT_FOUND};
    if (!parse_chain_line(importer->profile, text, &line))
        return NOT_FOUND;
    uint32_t index = string_table_intern(&importer->line_texts, text.start, line.length);
    line.text = importer->line_texts.items[index].text;
    vector_push(&importer->known, line);
    return index;
}

// False if the text is not a line of a call chain.
static bool take_chain_line(struct importer *importer, struct slice text)
{
    uint32_t index = string_table_find(&importer->line_texts, text.start, slice_length(text));
    if (index == NOT_FOUND && (index = learn_line(importer, text)) == NOT_FOUND)
        return false;
    if (importer->latest_line != NOT_FOUND)
        importer->known.items[importer->latest_line].follower = index;
    importer->latest_line = index;
    use_line(importer, &importer->known.items[index]);
    return true;
}

static void take_guessed_lines(struct importer *importer)
{
    struct slice rest = importer->lines->rest;
    const struct known_line *known = importer->known.items;
    uint32_t latest = importer->latest_line;
    for (uint32_t guess; (guess = known[latest].follower) != NOT_FOUND; latest = guess) {
        const struct known_line *line = &known[guess];
        // The last line of all may lack its newline, but then nothing is left to guess at.
        if (line->length > slice_length(rest) || memcmp(line->text, rest.start, line->length) != 0)
            break;
        rest.start += line->length;
        use_line(importer, line);
    }
    importer->latest_line = latest;
    importer->lines->rest = rest;
}

static struct error *begin_sample(struct importer *importer, const struct script_heading *heading)
{
    TRY(end_sample(importer));
    if (slice_starts_with(heading->rest, "PERF_RECORD_"))
        return NULL; // what --show-mmap-events and its kin add
    importer->sample.track = find_thread(importer, heading->thread);
    importer->sample.time = heading->time;
    importer->latest_line = NOT_FOUND;
    struct slice rest = heading->rest;
    uint64_t address;
    bool has_frame = slice_to_number(slice_take_word(&rest), 16, &address) &&
                     slice_ends_with(rest, ")") && take_chain_line(importer, heading->rest);
    importer->latest_line = NOT_FOUND; // without its newline, that line must not be a guess
    struct script_occurrence occurrence = {heading->event, heading->period,
                                           !has_frame && !slice_is_empty(heading->rest)};
    return script_events_weigh(&importer->events, importer->profile, occurrence, importer->weights,
                               &importer->sample.weight_count);
}

// A sample ends at the next heading, so blank lines do not matter.
static struct error *take_line(struct importer *importer, struct slice line)
{
    struct script_heading heading;
    struct slice with_newline = {line.start, importer->lines->rest.start};
    bool is_indented_by_tab = slice_starts_with(line, "\t");
    if (!is_indented_by_tab) {
        if (slice_is_empty(line) || *line.start == '#')
            return NULL;
        if (script_parse_heading(line, &heading))
            return begin_sample(importer, &heading);
    }
    if (importer->sample.weight_count && take_chain_line(importer, with_newline)) {
        take_guessed_lines(importer);
        return NULL;
    }
    if (slice_is_empty(slice_trim(line)))
        return NULL;
    if (script_parse_bare_heading(line, &heading) && importer->has_bare_headings)
        return begin_sample(importer, &heading);
    lines_reject(importer->lines, line);
    // It may be a damaged heading, whose frames must not join the sample before.
    return is_space(*line.start) ? NULL : end_sample(importer);
}

enum heading_style {
    NO_HEADINGS,
    FULL_HEADINGS,
    BARE_HEADINGS
};

// By the first heading that has a frame in it or below it, or else by their majority.
static enum heading_style survey(struct slice text)
{
    struct lines lines = {.rest = text};
    enum heading_style above = NO_HEADINGS;
    size_t timed = 0, seen = 0;
    for (struct slice line; seen < 200 && lines_next_data(&lines, &line); seen++) {
        struct script_heading heading;
        struct script_frame frame;
        if (script_parse_heading(line, &heading)) {
            above = FULL_HEADINGS;
            timed += heading.time && !slice_is_empty(heading.event);
            if (script_parse_frame(heading.rest, &frame) && !slice_is_empty(frame.module))
                return above;
        } else if (above && script_parse_frame(line, &frame) &&
                   (!slice_is_empty(frame.module) || line.start[-1] == ' ')) {
            return above;
        } else {
            above = script_parse_bare_heading(line, &heading) ? BARE_HEADINGS : NO_HEADINGS;
        }
    }
    return 2 * timed > seen ? FULL_HEADINGS : NO_HEADINGS;
}

static bool recognises(struct bytes input)
{
    return survey(lines_over(input).rest) != NO_HEADINGS;
}

static struct error *import(struct profile *profile, struct lines *lines,
                            const struct import_options *options)
{
    CLEANUP(importer_deinit) struct importer importer = {.profile = profile, .lines = lines};
    importer.has_bare_headings = survey(lines->rest) == BARE_HEADINGS;
    importer.finds_inlines = options->finds_inlines;
    importer.sample = (struct fact){.kind = FACT_SAMPLE, .weights = importer.weights};
    for (struct slice line; lines_next(lines, &line);)
        TRY(take_line(&importer, line));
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

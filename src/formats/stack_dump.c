// Imports the stacks that tracers print from their aggregations, each innermost frame first.
//
//     DTrace, and bcc's tools          bpftrace
//
//       bash                           @name[
//               libc.so.1`read+0x15        vfs_read+34
//               bash`main+0x2c             ksys_read+103
//                42                    , bash]: 42
//
// Keys other than stacks, such as `bash` here, name the thread.
#include "formats/format.h"
#include "formats/function_flags.h"
#include "formats/lines.h"
#include "formats/perf_script_syntax.h"
#include "formats/stack_path.h"

// DTrace indents the keys of an aggregation by this much, and the frames of a stack by more.
#define KEY_INDENT 2
#define MAX_MAPS 100

struct importer {
    struct profile *profile;
    struct lines *lines;
    struct stack_path path;
    struct buffer keys;
    metric_id map; // of the bpftrace entry that is open, or 0
    VECTOR(frame_id) frame_of_name;
    VECTOR(track_id) track_of_name;
    int64_t total;
};

static void importer_deinit(struct importer *importer)
{
    stack_path_deinit(&importer->path);
    buffer_deinit(&importer->keys);
    vector_deinit(&importer->frame_of_name);
    vector_deinit(&importer->track_of_name);
}

// `+0x1f` from DTrace, and `+31` from bpftrace.
static struct slice without_offset(struct slice name)
{
    const char *plus = memrchr(name.start, '+', slice_length(name));
    if (!plus || plus == name.start)
        return name;
    struct slice offset = {plus + 1, name.end};
    unsigned base = slice_take(&offset, "0x") ? 16 : 10;
    uint64_t number;
    return slice_to_number(offset, base, &number) ? (struct slice){name.start, plus} : name;
}

static void add_frame(struct importer *importer, struct slice line)
{
    struct script_frame frame; // as from bpftrace's kstack(perf)
    bool is_like_perf = slice_starts_with(line, "\t") && script_parse_frame(line, &frame) &&
                        !slice_is_empty(frame.symbol);
    struct slice text = without_offset(is_like_perf ? frame.symbol : slice_trim(line));
    string_id name = line_string(importer->profile, text);
    vector_extend(&importer->frame_of_name, name + 1);
    frame_id *known = &importer->frame_of_name.items[name];
    if (!*known)
        *known = profile_plain_frame(
            importer->profile, (struct function){name, .flags = function_flags_of_name(text)});
    vector_push(&importer->path.frames, *known);
}

// `separators` are those between the keys.
static void add_keys(struct importer *importer, struct slice text, const char *separators)
{
    for (const char *at = text.start; at != text.end; at++) {
        if (strchr(separators, *at))
            continue;
        if (importer->keys.count && (at == text.start || strchr(separators, at[-1])))
            buffer_add_byte(&importer->keys, ' ');
        buffer_add_byte(&importer->keys, *at);
    }
}

static track_id find_thread(struct importer *importer)
{
    string_id name = profile_string(importer->profile, buffer_string(&importer->keys));
    importer->keys.count = 0;
    vector_extend(&importer->track_of_name, name + 1);
    track_id *track = &importer->track_of_name.items[name];
    if (name && !*track)
        *track = profile_add_track(importer->profile, (struct track){0, TRACK_THREAD, 0, name});
    return *track;
}

static struct error *end_entry(struct importer *importer, metric_id metric, uint64_t value)
{
    if (__builtin_add_overflow(importer->total, value, &importer->total))
        return error_create("the counts add up to more than the limit of 2^63");
    struct weight weight = {metric, (int64_t)value};
    struct fact fact = {FACT_SAMPLE, find_thread(importer), .weights = &weight, .weight_count = 1};
    TRY(stack_path_finish(&importer->path, importer->profile, &fact.stack));
    profile_add(importer->profile, &fact);
    importer->map = 0;
    return NULL;
}

static bool is_inside_entry(const struct importer *importer)
{
    return importer->path.frames.count || importer->keys.count || importer->map;
}

static void abandon_entry(struct importer *importer)
{
    if (is_inside_entry(importer))
        profile_add_note(importer->profile, "a stack that has no count is left out", NULL);
    importer->path.frames.count = importer->keys.count = importer->map = 0;
}

// `@NAME[`
static bool take_opening(struct slice *line, struct slice *name)
{
    const char *bracket = slice_starts_with(*line, "@") ? slice_find(*line, "[") : NULL;
    if (!bracket)
        return false;
    *name = (struct slice){line->start + 1, bracket};
    line->start = bracket + 1;
    return true;
}

// `]: VALUE`
static bool drop_closing(struct slice *line, uint64_t *value)
{
    struct slice rest = *line;
    if (!slice_to_number(slice_drop_word(&rest), 10, value) || !slice_drop(&rest, "]:"))
        return false;
    *line = rest;
    return true;
}

// The line starts an entry, ends one or has keys between two stacks.
static struct error *take_map_line(struct importer *importer, struct slice line)
{
    struct slice keys = line, name;
    uint64_t value;
    bool opens = take_opening(&keys, &name), closes = drop_closing(&keys, &value);
    bool has_empty_stack = slice_is_empty(keys) || slice_starts_with(keys, ", ") ||
                           slice_ends_with(keys, ",") || slice_ends_with(keys, ", ");
    if (opens)
        abandon_entry(importer);
    if (opens ? closes && !has_empty_stack : !importer->map) {
        lines_reject(importer->lines, line);
        return NULL;
    }
    if (opens) {
        if (importer->profile->metrics.count > MAX_MAPS)
            return error_create("it has more than the limit of %d maps", MAX_MAPS);
        string_id text = line_string(importer->profile, name);
        importer->map = profile_metric(importer->profile,
                                       text ? profile_text(importer->profile, text) : "samples");
    }
    add_keys(importer, keys, ", ");
    return closes ? end_entry(importer, importer->map, value) : NULL;
}

// `CPU ID FUNCTION:NAME`, a line under it, or a tool's greeting.
static bool is_banner(struct slice line)
{
    uint64_t number;
    struct slice rest = line, first = slice_take_word(&rest), second = slice_take_word(&rest);
    if (slice_to_number(first, 10, &number) && slice_to_number(second, 10, &number))
        return slice_find(rest, ":");
    return slice_is(first, "CPU") || slice_is(first, "dtrace:") || slice_is(first, "Attaching") ||
           slice_is(first, "Attached") || slice_is(first, "Sampling") ||
           slice_is(first, "Tracing") || slice_is(first, "^C");
}

static struct error *take_indented(struct importer *importer, struct slice line)
{
    struct slice text = slice_trim(line), owner = text;
    uint64_t value;
    if (!importer->map && slice_to_number(text, 10, &value))
        return end_entry(importer, profile_metric(importer->profile, "samples"), value);
    if (slice_take(&owner, "-  ") && slice_ends_with(owner, ")")) { // bcc's `-  NAME (PID)`
        slice_drop_word(&owner);
        add_keys(importer, owner, " ");
    } else if (!importer->map && *line.start == ' ' && text.start - line.start == KEY_INDENT) {
        add_keys(importer, text, " ");
    } else {
        add_frame(importer, line);
    }
    return NULL;
}

static struct error *take_line(struct importer *importer, struct slice line)
{
    slice_drop_spaces(&line);
    if (slice_is_empty(line) || *line.start == '#')
        return NULL;
    if (!is_inside_entry(importer) && is_banner(line))
        return NULL;
    return is_space(*line.start) ? take_indented(importer, line) : take_map_line(importer, line);
}

static struct error *import(struct profile *profile, struct lines *lines,
                            const struct import_options *options)
{
    CLEANUP(importer_deinit) struct importer importer = {profile, lines};
    for (struct slice line; lines_next(lines, &line);)
        TRY(take_line(&importer, line));
    abandon_entry(&importer);
    return lines_finish(lines, profile);
}

// An indented name, and right below it a count or the end of a map's entry.
static bool recognises(struct bytes input)
{
    struct lines lines = lines_over(input);
    bool follows_frame = false;
    size_t unindented = 0;
    for (struct slice line; unindented < 200 && lines_next(&lines, &line);) {
        struct slice text = slice_trim(line), name;
        uint64_t value;
        if (slice_is_empty(text))
            continue;
        bool is_indented = text.start != line.start, is_count = slice_to_number(text, 10, &value);
        if (follows_frame && (is_indented ? is_count : drop_closing(&text, &value)))
            return true;
        if (take_opening(&text, &name) && slice_is_empty(text))
            return true;
        follows_frame =
            is_indented && !is_count && !slice_ends_with(text, ",") && !slice_ends_with(text, "[");
        unindented += !is_indented;
    }
    return false;
}

const struct format stack_dump_format = {
    .name = "stack-dump",
    .summary = "stacks from DTrace or bpftrace",
    .recognises = recognises,
    .import_lines = import,
};

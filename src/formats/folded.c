#include "formats/folded.h"

#include "formats/format.h"
#include "formats/function_flags.h"
#include "formats/lines.h"
#include "formats/stack_path.h"

#define BILLION 1000000000

// Counts may have fractions, and how many decimals they need is known only at the end.
typedef __uint128_t billionths;

struct entry {
    stack_id stack;
    billionths count, baseline;
};

struct step {
    size_t end; // of the frame's name in the line
    stack_id stack;
};

struct importer {
    struct profile *profile;
    bool has_baseline, keep_order;
    VECTOR(struct entry) entries;
    VECTOR(uint32_t) entry_of_stack; // its index plus one
    VECTOR(frame_id) frame_of_name;
    billionths total;
    // Lines come sorted as a rule, so most of one is the same as the one before.
    struct buffer previous;
    VECTOR(struct step) path;
};

static void importer_deinit(struct importer *importer)
{
    vector_deinit(&importer->entries);
    vector_deinit(&importer->entry_of_stack);
    vector_deinit(&importer->frame_of_name);
    buffer_deinit(&importer->previous);
    vector_deinit(&importer->path);
}

// Removes the number that ends the line, provided that something comes before it.
static bool drop_count(struct slice *line, billionths *count)
{
    struct slice rest = *line, word = slice_drop_word(&rest);
    uint64_t whole;
    if (slice_is_empty(rest) || !slice_take_number(&word, 10, &whole))
        return false;
    uint32_t fraction = slice_take(&word, ".") ? slice_take_billionths(&word) : 0;
    if (!slice_is_empty(word))
        return false;
    *count = (billionths)whole * BILLION + fraction;
    *line = rest;
    return true;
}

struct survey {
    size_t counted, counted_twice, heading, others;
    bool has_callers;
};

static struct survey survey_text(struct slice text, size_t line_limit)
{
    struct survey survey = {0};
    struct lines lines = {.rest = text};
    billionths count;
    for (struct slice line; line_limit-- && lines_next_data(&lines, &line);) {
        if (survey.counted && line.end == text.end)
            break; // it may be cut short
        if (drop_count(&line, &count)) {
            survey.counted++;
            survey.counted_twice += drop_count(&line, &count);
            survey.has_callers = survey.has_callers || slice_find(line, ";");
        } else {
            ++*(survey.counted ? &survey.others : &survey.heading);
        }
    }
    return survey;
}

static bool recognises(struct bytes input)
{
    struct survey survey = survey_text(lines_over(input).rest, 200);
    size_t doubtful = survey.has_callers ? survey.others / 4 : survey.others + survey.heading;
    return survey.counted && survey.counted >= doubtful;
}

// One line with a single count shows that in `worker 3 10`, the 3 belongs to the name.
static bool has_two_counts(struct profile *profile, struct slice text)
{
    struct survey survey = survey_text(text, SIZE_MAX);
    struct slice last = slice_trim(text);
    billionths count;
    bool last_has_one = drop_count(&last, &count) && !drop_count(&last, &count);
    if (survey.counted_twice == survey.counted && !last_has_one)
        return true;
    if (survey.counted_twice > 1 && 2 * survey.counted_twice > survey.counted)
        profile_add_note(profile,
                         "most lines end in two numbers but some do not, so the first is "
                         "taken as part of a name",
                         "for a comparison, give every line two counts");
    return false;
}

static frame_id frame_named(struct importer *importer, struct slice text)
{
    string_id name = line_string(importer->profile, text);
    vector_extend(&importer->frame_of_name, name + 1);
    frame_id *frame = &importer->frame_of_name.items[name];
    if (!*frame)
        *frame = profile_plain_frame(
            importer->profile,
            (struct function){.name = name, .flags = function_flags_of_name(text)});
    return *frame;
}

static size_t common_prefix(const uint8_t *a, const char *b, size_t limit)
{
    size_t length = 0;
    while (limit - length >= 16 && memcmp(a + length, b + length, 16) == 0)
        length += 16;
    while (length < limit && a[length] == (uint8_t)b[length])
        length++;
    return length;
}

// Leaves in `path` the callers that the frames share with those of the line before.
static void keep_shared_callers(struct importer *importer, struct slice frames)
{
    struct buffer *previous = &importer->previous;
    size_t length = slice_length(frames);
    size_t shared = common_prefix(previous->items, frames.start, MIN(previous->count, length));
    while (importer->path.count && vector_last(&importer->path)->end >= shared)
        importer->path.count--;
    previous->count = shared;
    buffer_add(previous, frames.start + shared, length - shared);
}

static struct error *parse_stack(struct importer *importer, struct slice frames, stack_id *stack)
{
    keep_shared_callers(importer, frames);
    *stack = importer->path.count ? vector_last(&importer->path)->stack : 0;
    size_t at = importer->path.count ? vector_last(&importer->path)->end + 1 : 0;
    for (size_t length = slice_length(frames); at < length;) {
        if (importer->path.count == PROFILE_MAX_STACK_DEPTH)
            return stack_path_too_deep();
        struct slice name = {frames.start + at, memchr(frames.start + at, ';', length - at)};
        name.end = name.end ?: frames.end;
        at += slice_length(name) + 1;
        if (!slice_is_empty(name))
            *stack = profile_stack(importer->profile, *stack, frame_named(importer, name));
        vector_push(&importer->path, {at - 1, *stack});
    }
    return NULL;
}

static void add_entry(struct importer *importer, struct entry entry)
{
    importer->total += MAX(entry.count, entry.baseline);
    vector_extend(&importer->entry_of_stack, entry.stack + 1);
    uint32_t *known = &importer->entry_of_stack.items[entry.stack];
    if (*known && (!importer->keep_order || *known == importer->entries.count)) {
        importer->entries.items[*known - 1].count += entry.count;
        importer->entries.items[*known - 1].baseline += entry.baseline;
        return;
    }
    vector_push(&importer->entries, entry);
    *known = importer->entries.count;
}

// The largest unit in which every count is whole, unless their sum would then overflow.
static uint32_t choose_unit(const struct importer *importer, uint32_t *decimals)
{
    uint32_t unit = BILLION;
    *decimals = 0;
    FOR_EACH (entry, &importer->entries)
        while ((entry->count % unit || entry->baseline % unit) &&
               importer->total / (unit / 10) <= INT64_MAX) {
            unit /= 10;
            ++*decimals;
        }
    return unit;
}

static metric_id define_metric(struct profile *profile, const char *name, uint32_t decimals)
{
    return profile_define_metric(
        profile, (struct metric){.name = profile_string(profile, name), .decimals = decimals});
}

static struct error *add_facts(const struct importer *importer)
{
    if (importer->total / BILLION > INT64_MAX)
        return error_create("the counts add up to more than the limit of 2^63");
    uint32_t decimals, unit = choose_unit(importer, &decimals);
    struct weight weights[2] = {{define_metric(importer->profile, "samples", decimals)}};
    if (importer->has_baseline)
        weights[1].metric = define_metric(importer->profile, FOLDED_BASELINE_METRIC, decimals);
    FOR_EACH (entry, &importer->entries) {
        weights[0].value = (int64_t)(entry->count / unit);
        weights[1].value = (int64_t)(entry->baseline / unit);
        profile_add(importer->profile, &(struct fact){.kind = FACT_SAMPLE,
                                                      .stack = entry->stack,
                                                      .weights = weights,
                                                      .weight_count = 1 + importer->has_baseline});
    }
    return NULL;
}

static struct error *import(struct profile *profile, struct lines *lines,
                            const struct import_options *options)
{
    CLEANUP(importer_deinit)
    struct importer importer = {.profile = profile,
                                .has_baseline = has_two_counts(profile, lines->rest),
                                .keep_order = options->keep_order};
    for (struct slice line; lines_next_data(lines, &line);) {
        struct slice frames = line;
        struct entry entry = {0};
        if (!drop_count(&frames, &entry.count) ||
            (importer.has_baseline && !drop_count(&frames, &entry.baseline))) {
            lines_reject(lines, line);
            continue;
        }
        TRY(parse_stack(&importer, frames, &entry.stack));
        add_entry(&importer, entry);
    }
    TRY(lines_finish(lines, profile));
    return add_facts(&importer);
}

const struct format folded_format = {
    .name = "folded",
    .summary = "folded stacks",
    .recognises = recognises,
    .import_lines = import,
    .export = folded_export,
};

#include "formats/perf_script_syntax.h"

#include "base/clock.h"
#include "formats/lines.h"

// perf pads these to their widths, and an ID to less, which tells the three apart.
#define PERIOD_WIDTH 10
#define ADDRESS_WIDTH 16

static bool take_id(struct slice *text, uint32_t *id)
{
    uint64_t number = UINT32_MAX;
    bool found = slice_take(text, "-1") || slice_take_number(text, 10, &number);
    *id = number;
    return found && number <= UINT32_MAX;
}

static bool is_cpu(struct slice word)
{
    uint32_t cpu;
    return slice_take(&word, "[") && (slice_take(&word, "-01") || take_id(&word, &cpu)) &&
           slice_is(word, "]");
}

// What `-F +misc` adds, such as K for the kernel.
static bool is_mode(struct slice word)
{
    return slice_length(word) == 1 && *word.start && strchr("KUHGg", *word.start);
}

bool script_parse_thread(struct slice text, struct script_thread *thread)
{
    struct slice ids = slice_drop_word(&text);
    if (is_mode(ids))
        ids = slice_drop_word(&text);
    if (is_cpu(ids))
        ids = slice_drop_word(&text);
    *thread = (struct script_thread){.name = slice_trim(text)};
    if (!take_id(&ids, &thread->tid))
        return false;
    thread->has_pid = slice_take(&ids, "/");
    thread->pid = thread->tid;
    return (!thread->has_pid || take_id(&ids, &thread->tid)) && slice_is_empty(ids);
}

// Removes the SECONDS.FRACTION that ends the text.
static bool drop_time(struct slice *text, uint64_t *time)
{
    struct slice before = *text, word = slice_drop_word(&before);
    uint64_t seconds;
    if (!slice_take_number(&word, 10, &seconds) || !slice_take(&word, ".") ||
        seconds >= INT64_MAX / SECOND)
        return false;
    uint32_t fraction = slice_take_billionths(&word);
    if (!slice_is_empty(word))
        return false;
    *time = seconds * SECOND + fraction;
    *text = before;
    return true;
}

// Removes the first word, but not the spaces after it, which show how wide the next field is.
static struct slice take_field(struct slice *text)
{
    struct slice word = slice_take_word(text);
    text->start = word.end;
    return word;
}

static bool starts_with_padded_address(struct slice text)
{
    struct slice after = text;
    uint64_t address;
    return slice_to_number(take_field(&after), 16, &address) &&
           after.start - text.start > ADDRESS_WIDTH;
}

bool script_starts_with_frame(struct slice rest)
{
    struct slice after = slice_trim(rest);
    uint64_t address;
    return starts_with_padded_address(rest) ||
           (slice_ends_with(after, ")") && slice_to_number(take_field(&after), 16, &address));
}

static void parse_after_time(struct slice text, struct script_heading *heading)
{
    struct slice after = text, word = take_field(&after);
    if (!starts_with_padded_address(text) && slice_to_number(word, 10, &heading->period)) {
        text = after;
        word = take_field(&after);
    }
    if (slice_drop(&word, ":")) {
        heading->event = word;
        text = after;
    }
    heading->rest = text;
}

// Removes a period from the end of a heading that has no time to separate it from the thread.
static void drop_period(struct slice *text, uint64_t *period)
{
    struct slice before = *text, word = slice_drop_word(&before);
    struct script_thread thread;
    if (script_parse_thread(before, &thread) &&
        (thread.has_pid || before.end[-1] == ']' || word.end - before.end > PERIOD_WIDTH) &&
        slice_to_number(word, 10, period))
        *text = before;
}

// The time or the event is the first word that ends in a colon and has a thread before it.
static bool parse_around_colon(struct slice line, const char *colon, struct script_heading *heading)
{
    struct slice after = {colon + 1, line.end};
    struct script_thread thread;
    *heading = (struct script_heading){.thread = {line.start, colon}};
    if (drop_time(&heading->thread, &heading->time)) {
        parse_after_time(after, heading);
        return true;
    }
    heading->event = slice_drop_word(&heading->thread);
    heading->rest = after;
    drop_period(&heading->thread, &heading->period);
    return script_parse_thread(heading->thread, &thread) && !slice_is_empty(thread.name);
}

bool script_parse_heading(struct slice line, struct script_heading *heading)
{
    for (const char *colon = line.start; (colon = memchr(colon, ':', line.end - colon)); colon++)
        if ((colon + 1 == line.end || is_space(colon[1])) &&
            parse_around_colon(line, colon, heading))
            return true;
    return false;
}

bool script_parse_bare_heading(struct slice line, struct script_heading *heading)
{
    struct script_thread thread;
    *heading = (struct script_heading){.thread = line};
    drop_period(&heading->thread, &heading->period);
    return script_parse_thread(heading->thread, &thread) && thread.name.start == line.start;
}

// Symbols hold parentheses, and so may a path, so the module's are matched from the right.
static struct slice drop_module(struct slice *text)
{
    size_t depth = 0;
    for (const char *at = text->end; slice_ends_with(*text, ")") && --at != text->start;) {
        depth += *at == ')';
        depth -= *at == '(' && depth;
        if (*at != '(' || depth || !is_space(at[-1]))
            continue;
        struct slice module = {at + 1, text->end - 1};
        text->end = at;
        slice_drop(&module, " (deleted)");
        return module;
    }
    return (struct slice){text->end, text->end};
}

static void drop_offset(struct slice *symbol)
{
    struct slice before = *symbol;
    while (!slice_is_empty(before) && hex_digit_value(before.end[-1]) >= 0)
        before.end--;
    if (before.end != symbol->end && slice_drop(&before, "+0x"))
        *symbol = before;
}

bool script_parse_frame(struct slice line, struct script_frame *frame)
{
    line = slice_trim(line);
    if (!slice_take_number(&line, 16, &frame->address) ||
        (!slice_is_empty(line) && !is_space(*line.start)))
        return false;
    frame->module = drop_module(&line);
    frame->symbol = slice_trim(line);
    drop_offset(&frame->symbol);
    return true;
}

bool script_parse_source(struct slice line, struct script_source *source)
{
    if (!slice_take(&line, "  ") || slice_take_spaces(&line))
        return false;
    slice_drop_spaces(&line);
    slice_drop(&line, " (inlined)");
    *source = (struct script_source){.file = line};
    if (slice_ends_with(line, "]")) {
        source->file.end = slice_find(line, "[");
        return source->file.end;
    }
    const char *colon = memrchr(line.start, ':', slice_length(line));
    uint64_t number;
    if (!colon || !slice_to_number((struct slice){colon + 1, line.end}, 10, &number))
        return false;
    source->file.end = slice_starts_with(line, "??:") ? line.start : colon;
    source->line = number;
    return true;
}

static bool is_surely_frame(struct slice line)
{
    struct script_frame frame;
    return script_parse_frame(line, &frame) &&
           (!slice_is_empty(frame.module) || slice_starts_with(line, "\t  "));
}

enum script_style script_survey(struct slice text)
{
    struct lines lines = {.rest = text};
    enum script_style above = SCRIPT_NO_HEADINGS;
    size_t timed = 0, seen = 0;
    for (struct slice line; seen < 200 && lines_next(&lines, &line);) {
        struct script_heading heading;
        if (slice_is_empty(slice_trim(line)) || slice_starts_with(line, "# ") ||
            slice_is(line, "#"))
            continue;
        seen++;
        if (script_parse_heading(line, &heading)) {
            above = SCRIPT_FULL_HEADINGS;
            timed += heading.time && !slice_is_empty(heading.event);
            if (is_surely_frame(heading.rest))
                return above;
        } else if (above && is_surely_frame(line)) {
            return above;
        } else {
            bool is_bare = script_parse_bare_heading(line, &heading);
            above = is_bare ? SCRIPT_BARE_HEADINGS : SCRIPT_NO_HEADINGS;
        }
    }
    return 2 * timed > seen ? SCRIPT_FULL_HEADINGS : SCRIPT_NO_HEADINGS;
}

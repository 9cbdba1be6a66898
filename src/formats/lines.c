#include "formats/lines.h"

#include <inttypes.h>

#include "base/text.h"

#define EXCERPT_LENGTH 80

struct lines lines_over(struct bytes text)
{
    const char *start = text.size ? (const char *)text.data : "";
    return (struct lines){.rest = {start, start + text.size}};
}

struct lines lines_from(struct input *input, struct bytes text)
{
    struct lines lines = lines_over(text);
    lines.input = input;
    return lines;
}

void lines_deinit(struct lines *lines)
{
    error_destroy(TAKE(lines->failure));
    free(TAKE(lines->first_rejected));
}

bool lines_extend(struct lines *lines)
{
    struct input *input = lines->input;
    if (!input || input->ended || lines->failure)
        return false;
    size_t kept = slice_length(lines->rest);
    lines->failure = kept > LINES_MAX_RECORD
                         ? error_create("a line or sample is longer than the limit of %zu MiB",
                                        LINES_MAX_RECORD / MIB)
                         : input_advance(input, input->window.count - kept);
    lines->rest = lines_over(buffer_bytes(&input->window)).rest;
    if (lines->failure)
        lines->rest.start = lines->rest.end;
    return !lines->failure && !input->ended;
}

// The length of the next line, with its newline if it has one.
static size_t measure_line(struct lines *lines)
{
    size_t searched = 0;
    do {
        size_t length = slice_length(lines->rest);
        const char *newline = memchr(lines->rest.start + searched, '\n', length - searched);
        if (LIKELY(newline))
            return newline + 1 - lines->rest.start;
        searched = length;
    } while (lines_extend(lines));
    return slice_length(lines->rest);
}

bool lines_next(struct lines *lines, struct slice *line)
{
    size_t length = measure_line(lines);
    *line = (struct slice){lines->rest.start, lines->rest.start + length};
    lines->rest.start = line->end;
    slice_drop(line, "\n");
    slice_drop(line, "\r");
    return length > 0;
}

bool lines_next_data(struct lines *lines, struct slice *line)
{
    while (lines_next(lines, line)) {
        *line = slice_trim(*line);
        if (!slice_is_empty(*line) && *line->start != '#')
            return true;
    }
    return false;
}

char *line_excerpt(struct slice line)
{
    line = slice_trim(line);
    CLEANUP(buffer_deinit) struct buffer text = {0};
    text_escape(&text, line.start, MIN(slice_length(line), EXCERPT_LENGTH), TEXT_PLAIN);
    if (slice_length(line) > EXCERPT_LENGTH)
        buffer_add_string(&text, "...");
    return string_copy(buffer_string(&text));
}

string_id line_string(struct profile *profile, struct slice name)
{
    if (slice_is_empty(name))
        return 0;
    if (LIKELY(!memchr(name.start, '\0', slice_length(name))))
        return profile_substring(profile, name.start, slice_length(name));
    CLEANUP(buffer_deinit) struct buffer spelled = {0};
    text_escape(&spelled, name.start, slice_length(name), TEXT_PLAIN);
    return profile_string(profile, buffer_string(&spelled));
}

void lines_reject(struct lines *lines, struct slice line)
{
    if (!lines->rejected++)
        lines->first_rejected = line_excerpt(line);
}

struct error *lines_finish(struct lines *lines, struct profile *profile)
{
    if (lines->failure || !lines->rejected)
        return TAKE(lines->failure);
    AUTO_FREE char *note =
        lines->rejected == 1
            ? string_format("1 line was not understood and is left out: '%s'",
                            lines->first_rejected)
            : string_format("%" PRIu64 " lines were not understood and are left out; the first "
                            "is '%s'",
                            lines->rejected, lines->first_rejected);
    profile_add_note(profile, note, NULL);
    return NULL;
}

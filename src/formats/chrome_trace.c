#include "formats/chrome_trace.h"

#include "formats/lines.h"

struct slice chrome_json_text(struct bytes input)
{
    struct lines lines = lines_over(input);
    struct slice text = lines.rest;
    for (struct slice line; lines_next_data(&lines, &line);)
        if (!slice_starts_with(line, "//"))
            return (struct slice){line.start, text.end};
    return (struct slice){text.end, text.end};
}

static bool recognises(struct bytes input)
{
    struct slice text = chrome_json_text(input);
    if (slice_take(&text, "{"))
        return slice_find(text, "\"traceEvents\"");
    if (!slice_take(&text, "["))
        return false;
    while (slice_take_spaces(&text) || slice_take(&text, "\n"))
        continue;
    return slice_starts_with(text, "{") && slice_find(text, "\"ph\"");
}

const struct format chrome_trace_format = {
    .name = "chrome",
    .summary = "a Chrome trace",
    .recognises = recognises,
    .import = chrome_import,
    .export = chrome_export,
};

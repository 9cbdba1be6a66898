#include "analyse/frames.h"
#include "analyse/names.h"
#include "analyse/zones.h"
#include "base/clock.h"
#include "present/sheet.h"
#include "present/units.h"
#include "present/zones.h"

#define SERIES_WIDTH 76
#define HISTOGRAM_WIDTH 40

struct error *zones_write_text(struct output *output, const struct study *study, size_t most_rows,
                               size_t *count)
{
    static const char *const titles[] = {"Total", "Self", "Median", "p99", "Longest", "Times"};
    AUTO_FREE struct zones zones = {0};
    TRY(zones_sum(&zones, study->profile, study->selection));
    *count = zones.count;
    if (!zones.count)
        return NULL;
    CLEANUP(sheet_deinit) struct sheet sheet = {0};
    for (size_t i = 0; i < ARRAY_LENGTH(titles); i++)
        sheet_column(&sheet, titles[i], COLUMN_NUMBER);
    sheet_column(&sheet, "Unfinished", COLUMN_NUMBER);
    sheet_column(&sheet, "Zone", COLUMN_TEXT);
    zones.count = most_rows ? MIN(zones.count, most_rows) : zones.count;
    FOR_EACH (zone, &zones) {
        const int64_t times[] = {zone->total, zone->self, zone->median, zone->p99, zone->longest};
        for (size_t i = 0; i < ARRAY_LENGTH(times); i++)
            sheet_time(&sheet, times[i]);
        sheet_count(&sheet, zone->count);
        if (zone->unfinished)
            units_count(&sheet.cell, zone->unfinished);
        sheet_end_cell(&sheet, STYLE_DOUBTFUL);
        sheet_text(&sheet, STYLE_PLAIN, profile_text(study->profile, zone->name));
    }
    buffer_add_byte(&output->text, '\n');
    sheet_write(&sheet, output);
    if (zones.count < *count)
        terminal_line(output, STYLE_FAINT, "  and %zu more", *count - zones.count);
    return NULL;
}

static void add_time(struct buffer *text, const char *before, int64_t time)
{
    buffer_add_string(text, before);
    units_time(text, (double)time);
}

static void write_title(struct output *output, const struct profile *profile,
                        const struct frame_set *set, bool names_process)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    track_id process = profile->tracks.items[set->track].parent;
    buffer_add_string(&text, track_name(profile, set->track));
    if (names_process)
        buffer_format(&text, " of %s (%u)", track_name(profile, process),
                      profile->tracks.items[process].number);
    buffer_add_string(&text, ": ");
    units_count(&text, (int64_t)set->frames.count);
    add_time(&text, ", median ", set->median);
    add_time(&text, ", p99 ", set->p99);
    add_time(&text, ", longest ", set->longest);
    buffer_format(&text, ", %zu slow", set->slow_count);
    buffer_add_byte(&output->text, '\n');
    terminal_paragraph(output, STYLE_STRONG, "", buffer_string(&text));
}

// Each character shows the longest of its frames.
static void write_series(struct output *output, const struct frame_set *set)
{
    static const char *const heights[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    CLEANUP(buffer_deinit) struct buffer line = {0};
    size_t count = set->frames.count, width = MIN(count, SERIES_WIDTH);
    for (size_t column = 0, next = 0; column < width; column++) {
        int64_t longest = 0;
        for (; next < (column + 1) * count / width; next++)
            longest = MAX(longest, set->frames.items[next].duration);
        buffer_add_string(&line, heights[(size_t)(7.99 * share_of(longest, set->longest))]);
    }
    terminal_line(output, STYLE_PLAIN, "  %s", buffer_string(&line));
}

static void write_histogram(struct output *output, const struct frame_set *set)
{
    AUTO_FREE struct frame_histogram histogram = {0};
    frame_set_histogram(set, &histogram);
    CLEANUP(sheet_deinit) struct sheet sheet = {0};
    sheet_column(&sheet, "From", COLUMN_NUMBER);
    sheet_column(&sheet, "To", COLUMN_NUMBER);
    sheet_column(&sheet, "Frames", COLUMN_NUMBER);
    sheet_column(&sheet, "", COLUMN_TEXT);
    FOR_EACH (bucket, &histogram) {
        sheet_time(&sheet, bucket->low);
        sheet_time(&sheet, bucket->high);
        sheet_count(&sheet, bucket->count);
        for (size_t i = 0; i * set->frames.count < HISTOGRAM_WIDTH * (size_t)bucket->count; i++)
            buffer_add_string(&sheet.cell, "■");
        sheet_end_cell(&sheet, STYLE_FAINT);
    }
    sheet_write(&sheet, output);
}

static void add_growths(struct sheet *sheet, const struct profile *profile,
                        const struct slow_frame *slow, const struct frame_growths *growths)
{
    FOR_EACH (growth, growths) {
        sheet_time(sheet, growth->time);
        sheet_time(sheet, growth->typical);
        if (growth->thread != slow->frame.thread)
            sheet_track(sheet, profile, growth->thread, true);
        else
            sheet_text(sheet, STYLE_PLAIN, "");
        sheet_text(sheet, STYLE_FAINT, growth->function ? "function" : "zone");
        if (growth->function)
            sheet_function(sheet, profile, growth->function, false);
        else
            sheet_text(sheet, STYLE_PLAIN, growth_zone_name(profile, growth));
    }
}

static void write_slow_frame(struct output *output, struct profile *profile,
                             const struct slow_frame *slow)
{
    CLEANUP(buffer_deinit) struct buffer took = {0};
    add_time(&took, "took ", slow->frame.duration);
    double start = (double)(slow->frame.time - profile_time_range(profile).start) / SECOND;
    buffer_add_byte(&output->text, '\n');
    terminal_line(output, STYLE_STRONG, "  Frame %u %s (--time %.6f,%.6f)", slow->frame.number,
                  buffer_string(&took), start, start + (double)slow->frame.duration / SECOND);
    CLEANUP(sheet_deinit) struct sheet sheet = {0};
    sheet_column(&sheet, "Took", COLUMN_NUMBER);
    sheet_column(&sheet, "Typical", COLUMN_NUMBER);
    sheet_column(&sheet, "Other thread", COLUMN_TEXT);
    sheet_column(&sheet, "In", COLUMN_TEXT);
    sheet_column(&sheet, "", COLUMN_TEXT);
    add_growths(&sheet, profile, slow, &slow->zones);
    add_growths(&sheet, profile, slow, &slow->functions);
    if (slow->zones.count + slow->functions.count)
        sheet_write(&sheet, output);
    else
        terminal_line(output, STYLE_FAINT, "  No single zone or function stands out.");
}

struct error *frames_write_text(struct output *output, const struct study *study, size_t most_slow,
                                size_t *count)
{
    struct profile *profile = study->profile;
    CLEANUP(frame_sets_deinit) struct frame_sets sets = {0};
    TRY(frame_sets_find(&sets, profile, study->selection, most_slow));
    *count = sets.count;
    FOR_EACH (set, &sets) {
        write_title(output, profile, set, sets.count > 1);
        write_series(output, set);
        write_histogram(output, set);
        FOR_EACH (slow, &set->slowest)
            write_slow_frame(output, profile, slow);
    }
    return NULL;
}

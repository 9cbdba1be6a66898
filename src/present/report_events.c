// The tables of things that happen in time: wake-ups and errors.
#include "analyse/faults.h"
#include "analyse/names.h"
#include "analyse/wakeups.h"
#include "present/report.h"
#include "present/sheet.h"
#include "present/units.h"

static size_t rows_to_show(size_t count, size_t most_rows)
{
    return most_rows ? MIN(count, most_rows) : count;
}

static void write_cut_sheet(struct output *output, struct sheet *sheet, size_t left_out)
{
    buffer_add_byte(&output->text, '\n');
    sheet_write(sheet, output);
    if (left_out)
        terminal_line(output, STYLE_FAINT, "  and %zu more", left_out);
}

static void add_end(struct sheet *sheet, const struct profile *profile, struct wakeup_end end)
{
    if (end.thread)
        sheet_track(sheet, profile, end.thread, true);
    else
        sheet_text(sheet, STYLE_KERNEL, wakeup_outsider(end));
    if (end.function)
        sheet_function(sheet, profile, end.function, false);
    else
        sheet_text(sheet, STYLE_FAINT, "-");
}

struct error *report_write_wakeups(struct output *output, const struct study *study,
                                   size_t most_rows, size_t *count)
{
    AUTO_FREE struct wakeups wakeups = {0};
    TRY(wakeups_sum(&wakeups, study->profile, study->selection));
    *count = wakeups.count;
    if (!wakeups.count)
        return NULL;
    CLEANUP(sheet_deinit) struct sheet sheet = {0};
    sheet_column(&sheet, "Waited", COLUMN_NUMBER);
    sheet_column(&sheet, "Times", COLUMN_NUMBER);
    sheet_column(&sheet, "Thread", COLUMN_TEXT);
    sheet_column(&sheet, "in", COLUMN_TEXT);
    sheet_column(&sheet, "Woken by", COLUMN_TEXT);
    sheet_column(&sheet, "in", COLUMN_TEXT);
    wakeups.count = rows_to_show(wakeups.count, most_rows);
    FOR_EACH (wakeup, &wakeups) {
        sheet_time(&sheet, wakeup->waited);
        sheet_count(&sheet, wakeup->count);
        add_end(&sheet, study->profile, wakeup->ends.woken);
        add_end(&sheet, study->profile, wakeup->ends.waker);
    }
    buffer_add_byte(&output->text, '\n');
    sheet_write(&sheet, output);
    return NULL;
}

struct error *report_write_faults(struct output *output, const struct study *study,
                                  size_t most_rows, size_t *count)
{
    const struct profile *profile = study->profile;
    AUTO_FREE struct faults faults = {0};
    TRY(faults_sum(&faults, study->profile, study->selection));
    *count = faults.count;
    if (!faults.count)
        return NULL;
    CLEANUP(sheet_deinit) struct sheet sheet = {0};
    sheet_column(&sheet, "Times", COLUMN_NUMBER);
    sheet_column(&sheet, "Error", COLUMN_TEXT);
    sheet_column(&sheet, "in", COLUMN_TEXT);
    faults.count = rows_to_show(faults.count, most_rows);
    FOR_EACH (fault, &faults) {
        sheet_count(&sheet, (int64_t)fault->count);
        sheet_text(&sheet, STYLE_BAD, profile_text(profile, fault->key.kind));
        sheet_function(&sheet, profile, stack_function(profile, fault->key.stack), false);
    }
    write_cut_sheet(output, &sheet, *count - faults.count);
    return NULL;
}

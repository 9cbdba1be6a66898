#include "present/heading.h"

#include <ctype.h>

#include "analyse/names.h"
#include "analyse/roofline.h"
#include "present/report_heap.h"
#include "present/report_misses.h"
#include "present/terminal.h"
#include "present/units.h"

// From this share on, a shortfall can change what a reader concludes.
#define SHARE_THAT_MATTERS 0.01
#define MAX_MODULES_NAMED 3

struct time_parts time_parts_of(const struct study *study)
{
    metric_id cpu = profile_find_metric(study->profile, "cpu");
    metric_id waiting = profile_find_metric(study->profile, "waiting");
    metric_id ready = profile_find_metric(study->profile, "ready");
    metric_id blocked = study_find_metric(study, "blocked");
    if (!cpu || !blocked)
        return (struct time_parts){0};
    if (waiting && ready)
        return (struct time_parts){3, {{"Computing", cpu}, {"Waiting", waiting}, {"Ready", ready}}};
    return (struct time_parts){2, {{"Computing", cpu}, {"Blocked", blocked}}};
}

static void add_amount(struct buffer *line, const struct profile *profile, metric_id metric,
                       int64_t value)
{
    units_value(line, profile, metric, value);
    bool is_count = profile->metrics.items[metric].unit == UNIT_COUNT;
    const char *name = metric_name(profile, metric);
    bool is_one_sample = metric_real(profile, metric, value) == 1 && strcmp(name, "samples") == 0;
    buffer_format(line, is_count ? " %s" : " of %s", is_one_sample ? "sample" : name);
}

static void write_amounts(struct output *output, const struct study *study)
{
    struct profile *profile = study->profile;
    CLEANUP(buffer_deinit) struct buffer line = {0};
    add_amount(&line, profile, study->metric, study->total);
    struct time_range range = profile_time_range(profile);
    // A roofline holds two runs, whose durations and threads do not add up.
    bool is_one_run = !roofs_are_stored(profile);
    if (selection_is_narrowed(study->selection)) {
        buffer_add_string(&line, " selected");
    } else if (is_one_run && range.end > range.start) {
        buffer_add_string(&line, " in ");
        units_time(&line, (double)(range.end - range.start));
    }
    metric_id samples = study_find_metric(study, "samples");
    if (samples && samples != study->metric) {
        buffer_add_string(&line, ", ");
        add_amount(&line, profile, samples, study_total(study, samples));
    }
    size_t threads = study_count_threads(study);
    if (is_one_run && threads > 1)
        buffer_format(&line, ", %zu threads", threads);
    const char *method = profile_get_text(profile, PROPERTY_METHOD);
    if (*method)
        buffer_format(&line, ", %s", method);
    terminal_paragraph(output, STYLE_PLAIN, "", buffer_string(&line));
}

static void write_time_parts(struct output *output, const struct study *study)
{
    struct time_parts parts = time_parts_of(study);
    CLEANUP(buffer_deinit) struct buffer line = {0};
    FOR_EACH (part, &parts) {
        buffer_add_string(&line, line.count ? ", " : "");
        units_value(&line, study->profile, part->metric, study_total(study, part->metric));
        buffer_format(&line, " %c%s", tolower(*part->title), part->title + 1);
    }
    int64_t idle = study->weights.columns.items[study->metric].idle;
    if (idle) {
        buffer_add_string(&line, line.count ? "; " : "");
        add_amount(&line, study->profile, study->metric, idle);
        buffer_add_string(&line, " on idle CPUs is left out of the shares");
    }
    if (line.count)
        terminal_paragraph(output, STYLE_PLAIN, "", buffer_string(&line));
}

static void write_share(struct output *output, double share, const char *what)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    units_share(&text, share);
    enum style style = share < SHARE_THAT_MATTERS ? STYLE_GOOD
                       : share < 0.1              ? STYLE_DOUBTFUL
                                                  : STYLE_BAD;
    terminal_write(output, style, "%s", buffer_string(&text));
    buffer_add_string(&output->text, what);
}

// "in a (10%), b (5%) and others", where the modules are known.
static void add_modules(struct buffer *text, const struct profile *profile,
                        const struct shortfall *shortfall)
{
    size_t named = 0;
    FOR_EACH (entry, &shortfall->modules) {
        if (!entry->module && shortfall->modules.count == 1)
            return;
        if (named == MAX_MODULES_NAMED || (named && entry->share < SHARE_THAT_MATTERS)) {
            buffer_add_string(text, " and others");
            break;
        }
        buffer_format(text, "%s%s (", named++ ? ", " : "in ",
                      entry->module ? module_name(profile, entry->module) : "unmapped code");
        units_share(text, entry->share);
        buffer_add_byte(text, ')');
    }
    buffer_add_string(text, "; ");
}

static const char *remedy_for_truncated(const struct profile *profile)
{
    struct heap_metrics heap = heap_metrics_find(profile);
    if (heap_is_recorded(&heap))
        return "outer callers' totals are too low; allocations' stacks end at JIT code and need "
               "-fasynchronous-unwind-tables";
    if (strcmp(profile_get_text(profile, PROPERTY_METHOD), METHOD_COUNTED) == 0)
        return "outer callers' totals are too low, but own counts are exact; paths start anew past "
               "--max-paths, and on an unknown stack such as a goroutine's";
    return "outer callers' totals are too low; build with -fasynchronous-unwind-tables or "
           "-fno-omit-frame-pointer";
}

static const char *remedy_for_unnamed(const struct profile *profile, module_id module)
{
    switch (profile->modules.items[module].kind) {
    case MODULE_KERNEL:
        return "record as root, who may read the kernel's symbols";
    case MODULE_GENERATED:
        return "have the JIT compiler write a perf map, as `node --perf-prof` and `java "
               "-XX:+DumpPerfMapAtExit` do";
    default:
        return "install debug symbols, then add --symbols DIR, or fetch them with --debuginfod";
    }
}

static void write_shortfall(struct output *output, const struct profile *profile, const char *label,
                            const struct shortfall *shortfall, const char *remedy)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    add_modules(&text, profile, shortfall);
    buffer_add_string(&text, remedy);
    terminal_paragraph(output, STYLE_DOUBTFUL, label, buffer_string(&text));
}

static void write_losses(struct output *output, const struct study *study)
{
    const struct profile *profile = study->profile;
    FOR_EACH (loss, &study->quality.losses) {
        CLEANUP(buffer_deinit) struct buffer text = {0};
        add_amount(&text, profile, loss->cause.metric, loss->amount);
        if (loss->cause.name)
            buffer_format(&text, ": %s", profile_text(profile, loss->cause.name));
        buffer_format(&text, "; %s",
                      loss->cause.remedy ? profile_text(profile, loss->cause.remedy)
                                         : "record at a lower rate with -F");
        terminal_paragraph(output, STYLE_DOUBTFUL, "  lost: ", buffer_string(&text));
    }
}

static void write_notes(struct output *output, const struct profile *profile)
{
    FOR_EACH (note, &profile->notes) {
        AUTO_FREE char *text =
            string_format("%s%s%s", profile_text(profile, note->text), note->remedy ? "; " : "",
                          profile_text(profile, note->remedy));
        if (note->text)
            terminal_paragraph(output, STYLE_DOUBTFUL, "  note: ", text);
    }
}

void heading_write_shares(struct output *output, const struct study *study)
{
    const struct quality *quality = &study->quality;
    write_share(output, quality->truncated.share, " truncated, ");
    write_share(output, quality->unnamed.share, " unnamed, ");
    write_share(output, quality->lost, " lost");
    if (quality->unsampled) {
        buffer_add_string(&output->text, ", ");
        write_share(output, quality->unsampled, " unsampled");
    }
    buffer_add_byte(&output->text, '\n');
}

// A recorder that had to step down has left a note, with the remedy that fits.
static void write_unsampled(struct output *output, const struct profile *profile)
{
    bool has_remedy = false;
    FOR_EACH (note, &profile->notes)
        has_remedy |= note->remedy;
    terminal_paragraph(output, STYLE_DOUBTFUL, "  unsampled: ",
                       has_remedy
                           ? "kernel time, short processes or short waits; see the note"
                           : "kernel time, short processes or short waits; record with sudo");
}

static void write_remedies(struct output *output, const struct study *study)
{
    const struct quality *quality = &study->quality;
    const struct profile *profile = study->profile;
    if (quality->truncated.share >= SHARE_THAT_MATTERS)
        write_shortfall(output, profile, "  truncated: ", &quality->truncated,
                        remedy_for_truncated(profile));
    if (quality->unnamed.share >= SHARE_THAT_MATTERS)
        write_shortfall(output, profile, "  unnamed: ", &quality->unnamed,
                        remedy_for_unnamed(profile, quality->unnamed.modules.items[0].module));
    if (quality->unsampled >= SHARE_THAT_MATTERS)
        write_unsampled(output, profile);
    write_losses(output, study);
}

void heading_write(struct output *output, const struct study *study, const char *name)
{
    const char *command = profile_get_text(study->profile, PROPERTY_COMMAND);
    if (*command || name)
        terminal_line(output, STYLE_STRONG, "%s", *command ? command : name);
    if (study->metric)
        write_amounts(output, study);
    write_time_parts(output, study);
    report_write_heap_totals(output, study);
    report_write_miss_totals(output, study);
    heading_write_shares(output, study);
    write_remedies(output, study);
    write_notes(output, study->profile);
}

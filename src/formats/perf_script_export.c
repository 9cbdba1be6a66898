#include "formats/perf_script_export.h"

#include <inttypes.h>

#include "analyse/names.h"
#include "base/clock.h"
#include "formats/exporting.h"
#include "formats/timeline.h"

// Where a text that is used many times lies in `pieces`.
struct piece {
    size_t start, size;
};

struct exporter {
    const struct profile *profile;
    struct timeline timeline;
    struct buffer pieces, event;
    struct piece *of_frame, *of_track;
};

static void exporter_deinit(struct exporter *exporter)
{
    timeline_deinit(&exporter->timeline);
    buffer_deinit(&exporter->pieces);
    buffer_deinit(&exporter->event);
    free(exporter->of_frame);
    free(exporter->of_track);
}

// A name that starts with `#` or a space would read as a comment or a frame.
static void spell_track(struct buffer *into, const struct profile *profile, uint32_t track)
{
    const char *name = track_name(profile, track);
    if (*name == '#' || *name == ' ')
        buffer_format(into, "\\x%02x", *name++);
    else if (!*name)
        name = "[unknown]";
    export_add_text(into, name);
    buffer_format(into, " %u/%u ", profile->tracks.items[export_process_of(profile, track)].number,
                  profile->tracks.items[track].number);
}

static void spell_frame(struct buffer *into, const struct profile *profile, uint32_t id)
{
    const struct frame *frame = &profile->frames.items[id];
    const char *module = profile_text(profile, profile->modules.items[frame->module].path);
    site_id at = frame->site;
    do {
        const struct site *site = &profile->sites.items[at];
        buffer_format(into, "\t%16" PRIx64 " ", frame->address);
        const char *name = function_name(profile, site->function);
        export_add_text(into, name);
        // Readers drop the last offset, which must not be the one that tells unnamed functions
        // apart.
        if (strstr(name, "+0x"))
            buffer_add_string(into, "+0x0");
        buffer_add_string(into, " (");
        export_add_text(into, site->caller ? "inlined" : *module ? module : "[unknown]");
        buffer_add_string(into, ")\n");
        at = site->caller;
    } while (at);
}

static inline void add_piece(struct exporter *exporter, struct buffer *into, struct piece *pieces,
                             uint32_t id,
                             void (*spell)(struct buffer *, const struct profile *, uint32_t))
{
    struct piece *piece = &pieces[id];
    if (UNLIKELY(!piece->size)) {
        piece->start = exporter->pieces.count;
        spell(&exporter->pieces, exporter->profile, id);
        piece->size = exporter->pieces.count - piece->start;
    }
    buffer_add(into, exporter->pieces.items + piece->start, piece->size);
}

static void add_seconds(struct buffer *into, uint64_t time)
{
    buffer_add_decimal(into, (int64_t)(time / SECOND));
    // The 1 before the microseconds keeps their zeros, and then makes way for the point.
    size_t point = into->count;
    buffer_add_decimal(into, (int64_t)((SECOND + time % SECOND) / MICROSECOND));
    into->items[point] = '.';
}

static void write_sample(struct exporter *exporter, const struct step *step, struct buffer *text)
{
    const struct stack *stacks = exporter->profile->stacks.items;
    struct weight_row row = exporter->timeline.weights.rows.items[step->row];
    add_piece(exporter, text, exporter->of_track, row.track, spell_track);
    add_seconds(text, step->time);
    buffer_add_string(text, ": ");
    buffer_add_decimal(text, step->weight);
    buffer_add(text, exporter->event.items, exporter->event.count);
    for (stack_id at = row.stack; at; at = stacks[at].caller)
        add_piece(exporter, text, exporter->of_frame, stacks[at].frame, spell_frame);
    buffer_add_byte(text, '\n');
}

struct error *perf_script_export(struct profile *profile, const struct selection *selection,
                                 struct output *output)
{
    CLEANUP(exporter_deinit)
    struct exporter exporter = {profile, .of_frame = NEW_ARRAY(struct piece, profile->frames.count),
                                .of_track = NEW_ARRAY(struct piece, profile->tracks.count)};
    TRY(timeline_read(&exporter.timeline, profile, selection, 0));
    if (!exporter.timeline.steps.count)
        return export_no_weight(profile, selection->metric);
    buffer_add_byte(&exporter.event, ' ');
    if (selection->metric == profile_find_metric(profile, "cpu"))
        buffer_add_string(&exporter.event, "cpu-clock");
    else
        export_add_event_name(&exporter.event, profile, selection->metric);
    buffer_add_string(&exporter.event, ": \n");
    FOR_EACH (step, &exporter.timeline.steps) {
        write_sample(&exporter, step, &output->text);
        output_drain(output);
    }
    return NULL;
}

#include "formats/chrome_chart.h"

#include <math.h>
#include <yajl/yajl_gen.h>

#include "analyse/names.h"
#include "base/clock.h"
#include "base/text.h"
#include "formats/chrome_trace.h"
#include "formats/exporting.h"

void chrome_chart_init(struct chrome_chart *chart, const struct profile *profile,
                       const struct timeline *timeline, metric_id metric)
{
    bool is_time = profile->metrics.items[metric].unit == UNIT_NANOSECONDS;
    chart->profile = profile;
    chart->tree = &timeline->tree;
    chart->fixed_length = is_time ? 0 : timeline_interval(timeline);
    chart->length_of_unit =
        (is_time ? 1 : MICROSECOND) / exp10(profile->metrics.items[metric].decimals);
    vector_extend(&chart->quoted_names, profile->functions.count);
    vector_extend(&chart->bar_of_node, timeline->tree.nodes.count);
}

void chrome_chart_deinit(struct chrome_chart *chart)
{
    FOR_EACH (name, &chart->quoted_names)
        free(*name);
    vector_deinit(&chart->quoted_names);
    vector_deinit(&chart->bars);
    vector_deinit(&chart->bar_of_node);
    vector_deinit(&chart->path);
}

// Ends the calls that the node is not under, and begins those that it adds.
static void move_to(struct chrome_chart *chart, node_id node, uint64_t now)
{
    const struct call_node *nodes = chart->tree->nodes.items;
    size_t *open = chart->bar_of_node.items;
    node_id shared = node;
    for (; shared && !open[shared]; shared = nodes[shared].place.parent)
        vector_push(&chart->path, shared);
    for (node_id left = chart->innermost; left != shared; left = nodes[left].place.parent) {
        chart->bars.items[open[left] - 1].end = now;
        open[left] = 0;
    }
    while (chart->path.count) {
        node_id entered = chart->path.items[--chart->path.count];
        vector_push(&chart->bars, {now, now, nodes[entered].place.function});
        open[entered] = chart->bars.count;
    }
    chart->innermost = node;
}

// A sample follows on from the one before, unless there is room for another between them.
static void lay_out(struct chrome_chart *chart, const struct steps *steps)
{
    uint64_t now = 0;
    chart->bars.count = 0;
    FOR_EACH (step, steps) {
        uint64_t length =
            chart->fixed_length
                ?: (uint64_t)fmin((double)step->weight * chart->length_of_unit, 0x1p62);
        if (!chart->innermost || step->time >= now + length) {
            move_to(chart, 0, now);
            now = step->time;
        }
        move_to(chart, step->node, now);
        now += length;
    }
    move_to(chart, 0, now);
}

static char *quote(const char *name)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    text_escape(&text, name, strlen(name), TEXT_UNICODE);
    yajl_gen generator = yajl_gen_alloc(NULL);
    yajl_gen_string(generator, (const uint8_t *)buffer_string(&text), text.count);
    const uint8_t *quoted;
    size_t length;
    yajl_gen_get_buf(generator, &quoted, &length);
    char *copy = string_copy((const char *)quoted);
    yajl_gen_free(generator);
    return copy;
}

// The events are many and alike, so they are put together from pieces.
void chrome_chart_write(struct chrome_chart *chart, const struct steps *steps, uint32_t pid,
                        uint32_t tid, struct output *output)
{
    lay_out(chart, steps);
    AUTO_FREE char *opening =
        string_format(",\n{\"ph\":\"X\",\"cat\":\"\",\"pid\":%u,\"tid\":%u,\"name\":", pid, tid);
    struct buffer *text = &output->text;
    FOR_EACH (bar, &chart->bars) {
        char **name = &chart->quoted_names.items[bar->function];
        *name = *name ?: quote(function_name(chart->profile, bar->function));
        buffer_add_string(text, opening);
        buffer_add_string(text, *name);
        buffer_add_string(text, ",\"ts\":");
        export_add_fixed(text, (int64_t)bar->start, CHROME_TIME_DECIMALS);
        buffer_add_string(text, ",\"dur\":");
        export_add_fixed(text, (int64_t)(bar->end - bar->start), CHROME_TIME_DECIMALS);
        buffer_add_byte(text, '}');
        output_drain(output);
    }
}

// Lays out a flame chart, in which the horizontal axis is the order of the samples.
#include "present/flame/layout.h"

// Samples that follow one another on a track with the same stack.
struct run {
    stack_id stack;
    int64_t weight, baseline;
};

struct runs {
    VECTOR_FIELDS(struct run);
};

struct chart {
    struct flame_layout *layout;
    struct fold_labeller labeller;
    bool reversed;
    int64_t least, position;
    VECTOR(struct runs) tracks;
    VECTOR(struct fold_label) labels; // of one stack, innermost first
    VECTOR(size_t) open;              // by depth: the box that reaches `position`
};

static void chart_deinit(struct chart *chart)
{
    fold_labeller_deinit(&chart->labeller);
    FOR_EACH (runs, &chart->tracks)
        vector_deinit(runs);
    vector_deinit(&chart->tracks);
    vector_deinit(&chart->labels);
    vector_deinit(&chart->open);
}

static struct error *gather_runs(struct chart *chart, const struct flame_subject *subject)
{
    struct profile *profile = subject->source.profile;
    bool has_times = profile_time_range(profile).end;
    vector_extend(&chart->tracks, profile->tracks.count);
    OWNED(selected) *facts =
        selected_create(profile, subject->selection, SCAN(FACT_SAMPLE), has_times);
    for (const struct fact *fact; (fact = selected_next(facts));) {
        struct run run = {fact->stack, fact_weight(profile, fact, subject->source.metric)};
        if (subject->baseline.profile)
            run.baseline = fact_weight(profile, fact, subject->baseline.metric);
        if (run.weight < 0 || run.baseline < 0)
            return error_create("it has negative weights, which a flame chart cannot show");
        if (!run.weight)
            continue;
        chart->layout->total += run.weight;
        struct runs *runs = &chart->tracks.items[fact->track];
        if (!runs->count || vector_last(runs)->stack != run.stack)
            vector_push(runs, {run.stack});
        vector_last(runs)->weight += run.weight;
        vector_last(runs)->baseline += run.baseline;
    }
    return selected_outcome(facts);
}

static void label_stack(struct chart *chart, const struct fold_thread *thread, stack_id stack)
{
    const struct stack *stacks = chart->labeller.profile->stacks.items;
    for (chart->labels.count = 0; stack; stack = stacks[stack].caller) {
        struct fold_span span =
            fold_label_frame(&chart->labeller, stacks[stack].frame, thread && thread->is_java);
        while (span.count--)
            vector_push(&chart->labels, chart->labeller.labels.items[span.first + span.count]);
    }
    if (thread)
        vector_push(&chart->labels, thread->label);
}

// From 1, next to the root.
static struct fold_label label_at(const struct chart *chart, size_t depth)
{
    return chart->labels.items[chart->reversed ? depth - 1 : chart->labels.count - depth];
}

static struct flame_box *open_box(const struct chart *chart, size_t depth)
{
    return &chart->layout->boxes.items[chart->open.items[depth]];
}

// A box that is too light goes, and with it all that came after it, which lie on top of it.
static void close_boxes(struct chart *chart, size_t staying)
{
    for (; chart->open.count > staying; chart->open.count--) {
        if (open_box(chart, chart->open.count - 1)->weight < chart->least) {
            chart->layout->boxes.count = *vector_last(&chart->open);
            chart->layout->is_partial = true;
        }
    }
}

static void add_run(struct chart *chart, struct run run)
{
    size_t depth = 1;
    while (depth < chart->open.count && depth <= chart->labels.count &&
           open_box(chart, depth)->text == label_at(chart, depth).text)
        depth++;
    close_boxes(chart, depth);
    for (; depth <= chart->labels.count; depth++) {
        struct fold_label label = label_at(chart, depth);
        vector_push(&chart->open, chart->layout->boxes.count);
        vector_push(&chart->layout->boxes,
                    {label.text, label.kind, depth, .start = chart->position});
    }
    for (depth = 0; depth < chart->open.count; depth++) {
        open_box(chart, depth)->weight += run.weight;
        open_box(chart, depth)->baseline += run.baseline;
    }
    open_box(chart, depth - 1)->self += run.weight;
    open_box(chart, depth - 1)->baseline_self += run.baseline;
    chart->position += run.weight;
}

static void add_track(struct chart *chart, track_id track)
{
    struct fold_thread thread = fold_label_thread(&chart->labeller, track);
    FOR_EACH (run, &chart->tracks.items[track]) {
        label_stack(chart, track ? &thread : NULL, run->stack);
        add_run(chart, *run);
    }
    close_boxes(chart, 1);
}

static void drop_excess_detail(struct flame_layout *layout, struct flame_limits limits)
{
    struct flame_census census = {0};
    FOR_EACH (box, &layout->boxes)
        flame_count(&census, layout, box->weight);
    int64_t least = flame_least_kept(layout, &census, limits);
    size_t kept = 0;
    FOR_EACH (box, &layout->boxes)
        if (box->weight >= least || !box->depth)
            layout->boxes.items[kept++] = *box;
    layout->is_partial |= kept < layout->boxes.count;
    layout->boxes.count = kept;
}

struct error *flame_lay_out_chart(struct flame_layout *layout, const struct flame_subject *subject,
                                  const struct flame_options *options, struct flame_limits limits)
{
    const struct fold_source *source = &subject->source;
    if (source->profile->metrics.items[source->metric].kind == METRIC_SNAPSHOT)
        return error_create("a flame chart needs a metric that adds up over time");
    CLEANUP(chart_deinit)
    struct chart chart = {
        layout, {source->profile, source->naming, &layout->texts}, options->reversed};
    TRY(gather_runs(&chart, subject));
    layout->is_comparison = subject->baseline.profile;
    layout->extent = layout->total = MAX(layout->total, limits.total);
    flame_set_least_drawn(layout, limits);
    chart.least = flame_least_sought(layout, limits);

    vector_push(&layout->boxes, {string_table_intern(&layout->texts, "all", 3), CODE_THREAD});
    vector_push(&chart.open, 0);
    for (track_id track = 0; track < chart.tracks.count; track++)
        add_track(&chart, track);
    layout->boxes.items[0].weight = layout->total;
    drop_excess_detail(layout, limits);
    return NULL;
}

#include "formats/folded.h"
#include "formats/format.h"

// A node's own line, or the lines below it. The two need not be neighbours: in byte order,
// `a.b` comes between `a` and `a;b`.
struct part {
    struct interned_string label;
    fold_id node;
    bool is_below;
    size_t path_length; // of the callers' labels
};

struct writer {
    struct fold_tree tree;
    bool has_baseline;
    uint32_t decimals;
    VECTOR(struct part) pending; // the last is written first
    struct buffer path;
};

static void writer_deinit(struct writer *writer)
{
    fold_tree_deinit(&writer->tree);
    vector_deinit(&writer->pending);
    buffer_deinit(&writer->path);
}

enum fold_style folded_style(const struct profile *profile)
{
    const char *format = profile_get_text(profile, PROPERTY_FORMAT);
    if (strcmp(format, "folded") == 0)
        return FOLD_VERBATIM;
    return strcmp(format, "perf-script") == 0 ? FOLD_SCRIPT : FOLD_SHORT;
}

metric_id folded_baseline(const struct profile *profile, metric_id metric)
{
    metric_id baseline = profile_find_metric(profile, FOLDED_BASELINE_METRIC);
    return folded_style(profile) == FOLD_VERBATIM && baseline != metric ? baseline : 0;
}

static int byte_at(const struct part *part, size_t offset)
{
    if (offset < part->label.length)
        return (uint8_t)part->label.text[offset];
    return part->is_below ? ';' : 0;
}

static int last_first(const void *left, const void *right)
{
    const struct part *a = left, *b = right;
    size_t shared = MIN(a->label.length, b->label.length);
    return memcmp(b->label.text, a->label.text, shared) ?: byte_at(b, shared) - byte_at(a, shared);
}

static bool has_line(const struct fold_tree *tree, fold_id node)
{
    return fold_self(tree, FOLD_CURRENT, node) || fold_self(tree, FOLD_BASELINE, node);
}

static void queue_children(struct writer *writer, fold_id parent)
{
    const struct fold_tree *tree = &writer->tree;
    const struct fold_node *nodes = tree->nodes.items;
    size_t first = writer->pending.count;
    for (fold_id node = nodes[parent].first_child; node; node = nodes[node].next_sibling) {
        if (nodes[node].first_child)
            vector_push(&writer->pending, {fold_text(tree, node), node, true, writer->path.count});
        if (has_line(tree, node))
            vector_push(&writer->pending, {fold_text(tree, node), node, false, writer->path.count});
    }
    if (writer->pending.count - first > 1)
        qsort(writer->pending.items + first, writer->pending.count - first, sizeof(struct part),
              last_first);
}

// Most nodes are an only child with no weight of their own, and need no place in the queue.
static fold_id follow_chain(struct writer *writer, fold_id node)
{
    const struct fold_node *nodes = writer->tree.nodes.items;
    for (fold_id child; !nodes[child = nodes[node].first_child].next_sibling &&
                        nodes[child].first_child && !has_line(&writer->tree, child);
         node = child) {
        struct interned_string label = fold_text(&writer->tree, child);
        buffer_add(&writer->path, label.text, label.length);
        buffer_add_byte(&writer->path, ';');
    }
    return node;
}

static void add_count(struct buffer *into, int64_t count, uint32_t decimals)
{
    buffer_add_byte(into, ' ');
    if (LIKELY(!decimals)) {
        buffer_add_decimal(into, count);
        return;
    }
    AUTO_FREE char *digits = string_format("%0*lld", (int)decimals + 1, llabs(count));
    int whole = (int)(strlen(digits) - decimals);
    buffer_format(into, "%s%.*s.%s", count < 0 ? "-" : "", whole, digits, digits + whole);
    while (*vector_last(into) == '0')
        into->count--;
    into->count -= *vector_last(into) == '.';
}

static void write_line(const struct writer *writer, fold_id node, struct output *output)
{
    buffer_add(&output->text, writer->path.items, writer->path.count);
    if (writer->has_baseline)
        add_count(&output->text, fold_self(&writer->tree, FOLD_BASELINE, node), writer->decimals);
    add_count(&output->text, fold_self(&writer->tree, FOLD_CURRENT, node), writer->decimals);
    buffer_add_byte(&output->text, '\n');
    output_drain(output);
}

void folded_write(const struct fold_source *source, struct output *output)
{
    struct fold_source baseline = *source;
    baseline.metric = folded_baseline(source->profile, source->metric);
    CLEANUP(writer_deinit)
    struct writer writer = {.has_baseline = baseline.metric,
                            .decimals = source->profile->metrics.items[source->metric].decimals};
    fold_tree_add(&writer.tree, FOLD_CURRENT, source);
    if (baseline.metric)
        fold_tree_add(&writer.tree, FOLD_BASELINE, &baseline);

    queue_children(&writer, 0);
    while (writer.pending.count && !output->failure) {
        struct part part = writer.pending.items[--writer.pending.count];
        writer.path.count = part.path_length;
        buffer_add(&writer.path, part.label.text, part.label.length);
        if (part.is_below) {
            buffer_add_byte(&writer.path, ';');
            queue_children(&writer, follow_chain(&writer, part.node));
        } else {
            write_line(&writer, part.node, output);
        }
    }
}

struct error *folded_export(struct profile *profile, const struct selection *selection,
                            struct output *output)
{
    CLEANUP(weights_deinit) struct weights weights = {0};
    TRY(weights_sum(&weights, profile, selection));
    if (!weights_have(&weights, selection->metric))
        return error_create("it has no samples to fold");
    folded_write(&(struct fold_source){profile, &weights, selection->metric,
                                       .naming.style = folded_style(profile)},
                 output);
    return NULL;
}

#include "analyse/call_tree.h"
#include "analyse/names.h"
#include "formats/callgrind.h"
#include "formats/exporting.h"

// A line's own cost, or that of its calls to one function.
struct entry {
    struct entry_key {
        function_id function;
        string_id file;
        uint32_t line;
        function_id callee; // plus one; 0 for the line's own cost
    } key;
    int64_t calls;
    size_t costs; // where they start
};

struct exporter {
    struct profile *profile;
    struct output *output;
    struct weights weights;
    struct metric_list metrics;
    TABLE(struct entry) entries;
    VECTOR(int64_t) costs; // for each entry, one for each metric
    string_id *file_of_function;
    VECTOR(bool) abbreviated[CALLGRIND_NAME_KINDS]; // by string
};

static void exporter_deinit(struct exporter *exporter)
{
    weights_deinit(&exporter->weights);
    vector_deinit(&exporter->metrics);
    table_deinit(&exporter->entries);
    vector_deinit(&exporter->costs);
    free(exporter->file_of_function);
    for (size_t i = 0; i < ARRAY_LENGTH(exporter->abbreviated); i++)
        vector_deinit(&exporter->abbreviated[i]);
}

static struct entry *entry_at(struct exporter *exporter, site_id id, function_id callee)
{
    struct site site = exporter->profile->sites.items[id];
    uint32_t row = table_intern_by(
        &exporter->entries, key,
        {{site.function, site.file, site.line, callee}, .costs = exporter->costs.count});
    vector_extend(&exporter->costs, exporter->entries.count * exporter->metrics.count);
    return &exporter->entries.items[row];
}

static void add_cost(struct exporter *exporter, const struct entry *entry, size_t metric,
                     int64_t cost)
{
    int64_t *sum = &exporter->costs.items[entry->costs + metric];
    *sum = (int64_t)((uint64_t)*sum + cost);
}

// By node: whether its function is also among its callers.
static bool *find_recursion(const struct profile *profile, const struct call_tree *tree)
{
    bool *recursive = NEW_ARRAY(bool, tree->nodes.count);
    AUTO_FREE uint32_t *active = NEW_ARRAY(uint32_t, profile->functions.count);
    const struct call_node *nodes = tree->nodes.items;
    for (node_id node = 0, next; (next = call_tree_next(tree, node, true, NULL)); node = next) {
        for (; node != nodes[next].place.parent; node = nodes[node].place.parent)
            active[nodes[node].place.function]--;
        recursive[next] = active[nodes[next].place.function]++ > 0;
    }
    return recursive;
}

// Readers take the sum of the calls to a function as its total, so recursive ones cost nothing.
static void add_stacks(struct exporter *exporter)
{
    CLEANUP(call_tree_deinit) struct call_tree tree = {0};
    call_tree_build(&tree, exporter->profile, &exporter->weights,
                    (struct call_tree_options){.by_line = true});
    AUTO_FREE bool *recursive = find_recursion(exporter->profile, &tree);
    for (size_t metric = 0; metric < exporter->metrics.count; metric++) {
        call_tree_weigh(&tree, &exporter->weights, exporter->metrics.items[metric]);
        for (node_id id = 0; id < tree.nodes.count; id++) {
            const struct call_node *node = &tree.nodes.items[id];
            if (node->self)
                add_cost(exporter, entry_at(exporter, node->place.line, 0), metric, node->self);
            if (node->place.parent && node->total)
                add_cost(exporter,
                         entry_at(exporter, tree.nodes.items[node->place.parent].place.line,
                                  node->place.function + 1),
                         metric, recursive[id] ? 0 : node->total);
        }
    }
}

static struct error *add_arcs(struct exporter *exporter, const struct selection *selection)
{
    struct profile *profile = exporter->profile;
    metric_id calls = profile_find_metric(profile, "calls");
    OWNED(selected) *arcs = selected_create(profile, selection, SCAN(FACT_ARC), false);
    for (const struct fact *arc; (arc = selected_next(arcs));) {
        site_id caller = profile->frames.items[profile->stacks.items[arc->peer_stack].frame].site;
        struct entry *entry = entry_at(exporter, caller, stack_function(profile, arc->stack) + 1);
        entry->calls = (int64_t)((uint64_t)entry->calls + fact_weight(profile, arc, calls));
        for (size_t i = 0; i < exporter->metrics.count; i++)
            add_cost(exporter, entry, i, fact_weight(profile, arc, exporter->metrics.items[i]));
    }
    return selected_outcome(arcs);
}

static int compare_entries(const void *left, const void *right)
{
    const struct entry_key *a = left, *b = right;
    return COMPARE(a->function, b->function) ?: COMPARE(a->file, b->file) ?: COMPARE(a->line, b->line) ?: COMPARE(a->callee, b->callee);
}

// Each name is spelled once, and known by its number afterwards.
static void write_name(struct exporter *exporter, enum callgrind_name kind, const char *key,
                       string_id name)
{
    __auto_type abbreviated = &exporter->abbreviated[kind];
    struct buffer *text = &exporter->output->text;
    buffer_add_string(text, key);
    buffer_add_byte(text, '(');
    buffer_add_decimal(text, name + 1);
    buffer_add_byte(text, ')');
    vector_extend(abbreviated, name + 1);
    if (!abbreviated->items[name]) {
        buffer_add_byte(text, ' ');
        export_add_text(text, name ? profile_text(exporter->profile, name) : "???");
    }
    abbreviated->items[name] = true;
    buffer_add_byte(text, '\n');
}

static void write_function(struct exporter *exporter, function_id id, bool is_callee)
{
    const struct function *function = &exporter->profile->functions.items[id];
    write_name(exporter, CALLGRIND_OBJECT, is_callee ? "cob=" : "\nob=",
               exporter->profile->modules.items[function->module].path);
    write_name(exporter, CALLGRIND_FILE,
               is_callee ? "cfi=" : "fl=", exporter->file_of_function[id]);
    write_name(exporter, CALLGRIND_FUNCTION, is_callee ? "cfn=" : "fn=", function->name);
}

// A reader takes the cost after `calls=0` for the caller's own.
static void write_entry(struct exporter *exporter, const struct entry *entry)
{
    struct buffer *text = &exporter->output->text;
    if (entry->key.callee) {
        write_function(exporter, entry->key.callee - 1, true);
        buffer_add_string(text, "calls=");
        buffer_add_decimal(text, MAX(entry->calls, 1));
        buffer_add_string(text, " 0\n");
    }
    buffer_add_decimal(text, entry->key.line);
    for (size_t i = 0; i < exporter->metrics.count; i++) {
        buffer_add_byte(text, ' ');
        buffer_add_decimal(text, exporter->costs.items[entry->costs + i]);
    }
    buffer_add_byte(text, '\n');
    output_drain(exporter->output);
}

static void write_entries(struct exporter *exporter)
{
    vector_sort(&exporter->entries, compare_entries);
    string_id file = 0;
    FOR_EACH (entry, &exporter->entries) {
        string_id own_file = exporter->file_of_function[entry->key.function];
        if (entry == exporter->entries.items || entry->key.function != entry[-1].key.function) {
            write_function(exporter, entry->key.function, false);
            file = own_file;
        }
        if ((entry->key.file ?: own_file) != file) {
            file = entry->key.file ?: own_file;
            write_name(exporter, CALLGRIND_FILE, "fi=", file);
        }
        write_entry(exporter, entry);
    }
}

static void write_totals(struct exporter *exporter, const char *key)
{
    struct buffer *text = &exporter->output->text;
    buffer_add_string(text, key);
    FOR_EACH (metric, &exporter->metrics) {
        buffer_add_byte(text, ' ');
        buffer_add_decimal(text, weights_total(&exporter->weights, *metric));
    }
    buffer_add_byte(text, '\n');
}

static void write_header(struct exporter *exporter)
{
    const struct profile *profile = exporter->profile;
    struct buffer *text = &exporter->output->text;
    buffer_add_string(text,
                      "# callgrind format\nversion: 1\ncreator: sonde " SONDE_VERSION "\ncmd: ");
    export_add_text(text, export_title(profile));
    if (!profile_find_metric(profile, "calls"))
        buffer_add_string(text, "\ndesc: Calls: not counted, so each is given as 1");
    buffer_add_string(text, "\npositions: line\nevents:");
    FOR_EACH (metric, &exporter->metrics) {
        buffer_add_byte(text, ' ');
        export_add_event_name(text, profile, *metric);
    }
    write_totals(exporter, "\nsummary:");
}

struct error *callgrind_export(struct profile *profile, const struct selection *selection,
                               struct output *output)
{
    CLEANUP(exporter_deinit) struct exporter exporter = {profile, output};
    TRY(weights_sum(&exporter.weights, profile, selection));
    TRY(export_metrics(&exporter.metrics, profile, &exporter.weights, selection->metric,
                       CALLGRIND_MAX_EVENTS));
    add_stacks(&exporter);
    TRY(add_arcs(&exporter, selection));
    exporter.file_of_function = export_function_files(profile);
    write_header(&exporter);
    write_entries(&exporter);
    write_totals(&exporter, "\ntotals:");
    return NULL;
}

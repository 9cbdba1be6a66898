// Arcs, with the cycles of calls that bound their totals.
#include "analyse/cycles.h"
#include "analyse/names.h"
#include "present/page/cells.h"
#include "present/page/packing.h"

static uint32_t node_of(const struct profile *profile, stack_id stack, bool by_module)
{
    function_id function = stack_function(profile, stack);
    return by_module ? profile->functions.items[function].module : function;
}

static void pack_cycles(struct packing *packing, const char *key, bool by_module)
{
    const struct profile *profile = packing->profile;
    AUTO_VECTOR(struct edge) edges = {0};
    FOR_EACH (arc, &packing->study.arcs.rows)
        vector_push(&edges, {node_of(profile, arc->caller, by_module),
                             node_of(profile, arc->callee, by_module)});
    size_t node_count = by_module ? profile->modules.count : profile->functions.count;
    AUTO_FREE uint32_t *cycles = cycles_find(edges.items, edges.count, node_count);
    json_begin_object(&packing->packet->json, key);
    PACKET_COLUMN(packing->packet, "caller", COLUMN_DELTAS, &edges, cycles[row->from]);
    PACKET_COLUMN(packing->packet, "callee", COLUMN_PLAIN, &edges, cycles[row->to]);
    json_end_object(&packing->packet->json);
}

void pack_arcs(struct packing *packing, struct page_stacks *stacks)
{
    const struct arcs *arcs = &packing->study.arcs;
    struct packet *packet = packing->packet;
    CLEANUP(cells_deinit) struct cells cells = {.profile = packing->profile, .limit = SIZE_MAX};
    AUTO_VECTOR(struct weight) weights = {0};
    FOR_EACH (arc, &arcs->rows) {
        size_t row = arc - arcs->rows.items;
        weights.count = 0;
        for (metric_id metric = 1; metric < arcs->columns.count; metric++)
            if (row < arcs->columns.items[metric].values.count)
                vector_push(&weights, {metric, arcs->columns.items[metric].values.items[row]});
        struct cell cell = {.track = arc->track, .stack = page_stacks_row(stacks, arc->callee)};
        cells_add(&cells, cell, weights.items, weights.count);
    }
    json_begin_object(&packet->json, "arcs");
    cells_pack(&cells, packet, 0);
    PACKET_COLUMN(packet, "caller", COLUMN_DELTAS, &arcs->rows,
                  page_stacks_row(stacks, row->caller));
    pack_cycles(packing, "functionCycles", false);
    pack_cycles(packing, "moduleCycles", true);
    json_end_object(&packet->json);
}

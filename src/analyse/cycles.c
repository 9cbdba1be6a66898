// Tarjan's algorithm, with the path kept in the nodes instead of on the call stack.
#include "analyse/cycles.h"

#define NONE UINT32_MAX

struct vertex {
    uint32_t next_edge;     // the next to follow, plus one
    uint32_t order, lowest; // `order` is 0 until it is reached
    uint32_t reached_from, below;
};

struct search {
    struct vertex *vertices;
    uint32_t *cycles;
    uint32_t reached, top; // `top` and `below` link the vertices that have no cycle yet
};

static uint32_t enter(struct search *search, uint32_t node, uint32_t from)
{
    struct vertex *vertex = &search->vertices[node];
    vertex->order = vertex->lowest = ++search->reached;
    vertex->reached_from = from;
    vertex->below = search->top;
    search->cycles[node] = NONE;
    return search->top = node;
}

static uint32_t leave(struct search *search, uint32_t node)
{
    struct vertex *vertices = search->vertices, *vertex = &vertices[node];
    if (vertex->lowest == vertex->order) {
        for (; search->cycles[node] == NONE; search->top = vertices[search->top].below)
            search->cycles[search->top] = node;
    } else {
        struct vertex *caller = &vertices[vertex->reached_from];
        caller->lowest = MIN(caller->lowest, vertex->lowest);
    }
    return vertex->reached_from;
}

uint32_t *cycles_find(const struct edge *edges, size_t edge_count, size_t node_count)
{
    AUTO_FREE struct vertex *vertices = NEW_ARRAY(struct vertex, node_count);
    AUTO_FREE uint32_t *following = NEW_ARRAY(uint32_t, edge_count);
    for (uint32_t i = 0; i < edge_count; i++) {
        following[i] = vertices[edges[i].from].next_edge;
        vertices[edges[i].from].next_edge = i + 1;
    }
    struct search search = {vertices, NEW_ARRAY(uint32_t, node_count), .top = NONE};
    for (uint32_t start = 0; start < node_count; start++) {
        uint32_t node = vertices[start].order ? NONE : enter(&search, start, NONE);
        while (node != NONE) {
            struct vertex *vertex = &vertices[node];
            if (!vertex->next_edge) {
                node = leave(&search, node);
                continue;
            }
            uint32_t target = edges[vertex->next_edge - 1].to;
            vertex->next_edge = following[vertex->next_edge - 1];
            if (!vertices[target].order)
                node = enter(&search, target, node);
            else if (search.cycles[target] == NONE)
                vertex->lowest = MIN(vertex->lowest, vertices[target].order);
        }
    }
    return search.cycles;
}

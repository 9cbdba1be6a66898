// Finds the nodes of a directed graph that can reach one another.
#pragma once

#include "base/vector.h"

struct edge {
    uint32_t from, to;
};

// By node: a number below `node_count` that it shares with just the nodes of its cycle. The caller
// frees it.
uint32_t *cycles_find(const struct edge *edges, size_t edge_count, size_t node_count);

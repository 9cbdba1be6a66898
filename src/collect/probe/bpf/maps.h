// The kernel's memory for a plan.
#pragma once

#include "collect/probe/plan.h"
#include "collect/probe/wire.h"

#define SCRATCH_SLOTS 64

// A program may use only 64 maps, so things of one shape share one.
enum pool_kind {
    POOL_CELLS,   // of aggregations: a per-CPU array
    POOL_ENTRIES, // of aggregations: a hash map
    POOL_ARRAYS,  // associative ones: a hash map, whose keys start with the variable's ID
    POOL_SCRATCH, // frames: a per-CPU array with a slot for each program that is under way
};

struct pool {
    enum pool_kind kind;
    uint32_t key_size, value_size;
    int fd;
};

struct ring_map {
    int fd;
    uint32_t size;
};

struct maps {
    const struct plan *plan;
    unsigned cpu_count; // of those that could ever be online
    // One value: the `struct control`, the global variables, and zeros for new entries.
    int shared_fd;
    struct control *control;
    uint32_t shared_size, zeros_offset;
    // The spare one takes control records when the other is full.
    struct ring_map records, spare_records;
    int threads_fd;
    struct btf *btf; // the kernel wants types for thread storage and for functions
    uint32_t function_type;
    VECTOR(struct pool) pools;
    uint32_t *first_cells; // by update
    struct numbers fds;
    struct error *error; // of the first map that could not be made
};

// Call maps_deinit() even if it fails.
MUST_USE struct error *maps_init(struct maps *maps, const struct plan *plan);
void maps_deinit(struct maps *maps);

// These return a descriptor, or set the error.
int maps_pool(struct maps *maps, enum pool_kind kind, uint32_t key_size, uint32_t value_size);
int maps_pool_of_update(struct maps *maps, const struct action *update);
int maps_constant(struct maps *maps, struct bytes value);

static inline uint32_t update_value_size(const struct action *update)
{
    return update->aggregations[0]->word_count * sizeof(uint64_t);
}

static inline uint32_t update_cell_count(const struct action *update)
{
    return update->path != PATH_CELL ? 0 : update->has_row ? update->routine->hook->row_count : 1;
}

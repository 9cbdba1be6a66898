#include "collect/cache/varying.h"

// An instruction that is given more is about to fault.
#define MAX_STRING_SIZE (UINT64_C(1) << 36)

struct work {
    struct core *core;
    struct ledger_key key;
    uint64_t address;
    unsigned size; // of an element
    struct varying_access access;
};

static void count_accesses(const struct work *work, bool are_writes, uint64_t count,
                           uint64_t elements)
{
    uint64_t *charges = ledger_charges(work->core->ledger, work->key);
    charges[are_writes ? COUNTED_WRITES : COUNTED_READS] += count;
    charges[COUNTED_ACCESSED_BYTES] += elements * work->size;
}

static uint64_t chosen_lanes(const struct work *work)
{
    const struct varying_access *access = &work->access;
    unsigned lanes = access->shape.lanes;
    if (!(access->shape.flags & VARYING_SIGN_MASK))
        return lanes < 64 ? access->mask[0] & ((UINT64_C(1) << lanes) - 1) : access->mask[0];
    const uint8_t *bytes = (const uint8_t *)access->mask;
    uint64_t chosen = 0;
    for (unsigned lane = 0; lane < MIN(lanes, sizeof access->mask / work->size); lane++)
        chosen |= (uint64_t)(bytes[(lane + 1) * work->size - 1] >> 7) << lane;
    return chosen;
}

static void run_scattered(const struct work *work, uint64_t chosen)
{
    const struct varying_access *access = &work->access;
    int32_t narrow[16];
    memcpy(narrow, access->indices, sizeof narrow);
    for (; chosen; chosen &= chosen - 1) {
        unsigned lane = __builtin_ctzll(chosen);
        uint64_t index = access->shape.flags & VARYING_WIDE_INDICES ? access->indices[lane % 8]
                                                                    : (uint64_t)narrow[lane % 16];
        core_access(work->core, ACCESS_DATA, work->address + index * access->shape.scale,
                    work->size, work->key);
    }
}

static void run_masked(const struct work *work)
{
    struct varying_shape shape = work->access.shape;
    uint64_t chosen = chosen_lanes(work);
    uint64_t count = __builtin_popcountll(chosen);
    if (!count)
        return;
    enum counted_metric flops = shape.flags & VARYING_SINGLE ? COUNTED_SINGLE_FLOPS : COUNTED_FLOPS;
    ledger_charges(work->core->ledger, work->key)[flops] += count * shape.flops_per_lane;
    if (shape.form == VARYING_ARITHMETIC)
        return;
    count_accesses(work, shape.flags & VARYING_WRITES, shape.form == VARYING_SCATTERED ? count : 1,
                   count);
    if (shape.form == VARYING_SCATTERED) {
        run_scattered(work, chosen);
        return;
    }
    uint64_t first = shape.form == VARYING_PACKED ? 0 : __builtin_ctzll(chosen);
    uint64_t end = shape.form == VARYING_PACKED ? count : 64U - __builtin_clzll(chosen);
    core_access(work->core, ACCESS_DATA, work->address + first * work->size,
                MIN((end - first) * work->size, ACCESS_MAX_SIZE), work->key);
}

// One of a string instruction's two pointers.
struct sweep {
    uint64_t at, left;
    bool is_downward;
};

static struct sweep sweep_begin(const struct work *work, uint64_t first, bool writes)
{
    uint64_t count = first ? MIN(work->access.string.count, MAX_STRING_SIZE / work->size) : 0;
    bool is_downward = work->access.shape.flags & VARYING_DOWNWARD;
    count_accesses(work, writes, count, count);
    return (struct sweep){is_downward ? first + work->size : first, count * work->size,
                          is_downward};
}

// As far as the next line: the elements after a line's first can only hit.
static void sweep_step(const struct work *work, struct sweep *sweep)
{
    uint64_t stride = MIN(UINT64_C(1) << work->core->line_shift, ACCESS_MAX_SIZE);
    uint64_t room = sweep->is_downward ? (sweep->at - 1) % stride + 1 : stride - sweep->at % stride;
    uint64_t size = MIN(room, sweep->left);
    uint64_t start = sweep->is_downward ? sweep->at - size : sweep->at;
    if (size)
        core_access(work->core, ACCESS_DATA, start, size, work->key);
    sweep->at = sweep->is_downward ? start : start + size;
    sweep->left -= size;
}

static void run_string(const struct work *work)
{
    const struct varying_access *access = &work->access;
    struct sweep source = sweep_begin(work, access->string.source, false);
    struct sweep destination =
        sweep_begin(work, access->string.destination, access->shape.flags & VARYING_WRITES);
    while (source.left || destination.left) {
        sweep_step(work, &source);
        sweep_step(work, &destination);
    }
}

size_t varying_run(struct core *core, uint64_t address, unsigned element_size,
                   struct ledger_key key, const uint64_t *words, size_t word_count)
{
    struct work work = {core, key, address, element_size};
    memcpy(&work.access, words, MIN(word_count * sizeof *words, sizeof work.access));
    if (work.access.shape.words > word_count)
        return word_count;
    if (work.access.shape.form == VARYING_STRING)
        run_string(&work);
    else
        run_masked(&work);
    return work.access.shape.words;
}

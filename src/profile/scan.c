#include "profile/scan.h"

#include "profile/chunk.h"
#include "profile/clocks.h"

// In time order: the most facts that may wait in blocks that overlap.
#define MAX_WAITING_FACTS (64 * BLOCK_MAX_FACTS * 4)

// A block that the options let through, with its corrected start.
struct chosen_block {
    const struct block *block;
    uint64_t start;
};

// A decoded block, sorted by time.
struct run {
    VECTOR(struct fact) facts;
    struct arena weights;
    size_t next, rank;
};

struct scan {
    struct scan_options options;
    struct fact_limits limits;
    struct clocks clocks;
    VECTOR(struct chosen_block) blocks;
    size_t next_block;
    const char *failure;

    ZSTD_DCtx *decompressor;
    struct buffer unpacked;
    struct block_decoder decoder;
    uint32_t clock, facts_left;
    struct fact fact;
    struct weight weights[FACT_MAX_WEIGHTS];

    VECTOR(struct run *) heap; // the run with the earliest next fact is first
    size_t waiting_facts;
    bool top_is_spent;
};

static bool touches_range(const struct scan_options *options, uint64_t start, uint64_t end)
{
    return end >= options->from && (!options->until || start < options->until);
}

static int compare_starts(const void *left, const void *right)
{
    const struct chosen_block *a = left, *b = right;
    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->block, b->block);
}

struct scan *scan_create(struct profile *profile, struct scan_options options)
{
    profile_seal(profile);
    struct scan *scan = NEW(struct scan);
    scan->options = options;
    scan->options.kinds &= SCAN_ALL;
    scan->limits =
        (struct fact_limits){profile->strings.count, profile->stacks.count, profile->tracks.count,
                             profile->metrics.count, profile->attributes.count};
    scan->decompressor = ZSTD_createDCtx();
    clocks_init(&scan->clocks, profile);
    FOR_EACH (block, &profile->blocks) {
        uint64_t start = clocks_correct(&scan->clocks, block->clock, block->first_time);
        uint64_t end = clocks_correct(&scan->clocks, block->clock, block->last_time);
        if (block->kinds & options.kinds && touches_range(&options, start, end))
            vector_push(&scan->blocks, {block, start});
    }
    if (options.in_time_order)
        vector_sort(&scan->blocks, compare_starts);
    return scan;
}

static void run_destroy(struct run *run)
{
    vector_deinit(&run->facts);
    arena_deinit(&run->weights);
    free(run);
}

void scan_destroy(struct scan *scan)
{
    if (!scan)
        return;
    FOR_EACH (run, &scan->heap)
        run_destroy(*run);
    vector_deinit(&scan->heap);
    vector_deinit(&scan->blocks);
    clocks_deinit(&scan->clocks);
    buffer_deinit(&scan->unpacked);
    ZSTD_freeDCtx(scan->decompressor);
    free(scan);
}

static void open_next_block(struct scan *scan)
{
    const struct block *block = scan->blocks.items[scan->next_block++].block;
    struct bytes columns = block->columns;
    if (block->unpacked_size) {
        if (!chunk_unpack(scan->decompressor, columns, block->unpacked_size, &scan->unpacked)) {
            scan->failure = "a chunk of its facts does not unpack";
            return;
        }
        columns = buffer_bytes(&scan->unpacked);
    }
    block_decoder_init(&scan->decoder, columns, scan->limits);
    scan->clock = block->clock;
    scan->facts_left = block->fact_count;
}

static const struct fact *next_in_block(struct scan *scan)
{
    struct fact *fact = &scan->fact;
    while (scan->facts_left) {
        scan->facts_left--;
        if (!block_decoder_next(&scan->decoder, fact, scan->weights)) {
            scan->failure = "a chunk of its facts is damaged";
            scan->facts_left = 0;
            break;
        }
        if (scan->clock) {
            uint64_t end = clocks_correct(&scan->clocks, scan->clock, fact->time + fact->duration);
            fact->time = clocks_correct(&scan->clocks, scan->clock, fact->time);
            fact->duration = end - fact->time;
        }
        if (SCAN(fact->kind) & scan->options.kinds &&
            touches_range(&scan->options, fact->time, fact->time + fact->duration))
            return fact;
    }
    return NULL;
}

static const struct fact *next_as_added(struct scan *scan)
{
    const struct fact *fact;
    while (!(fact = next_in_block(scan)) && !scan->failure && scan->next_block < scan->blocks.count)
        open_next_block(scan);
    return fact;
}

static const struct fact *run_head(const struct run *run)
{
    return &run->facts.items[run->next];
}

static bool run_precedes(const struct run *a, const struct run *b)
{
    uint64_t a_time = run_head(a)->time, b_time = run_head(b)->time;
    return a_time != b_time ? a_time < b_time : a->rank < b->rank;
}

static void sink_top(struct scan *scan)
{
    struct run **heap = scan->heap.items, *run = heap[0];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < scan->heap.count; at = child) {
        child += child + 1 < scan->heap.count && run_precedes(heap[child + 1], heap[child]);
        if (!run_precedes(heap[child], run))
            break;
        heap[at] = heap[child];
    }
    heap[at] = run;
}

static void push_run(struct scan *scan, struct run *run)
{
    vector_push(&scan->heap, run);
    struct run **heap = scan->heap.items;
    size_t at = scan->heap.count - 1;
    for (; at && run_precedes(run, heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = run;
}

// Of two spans that start together, the enclosing one comes first.
static int compare_facts(const void *left, const void *right)
{
    const struct fact *a = left, *b = right;
    return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(b->duration, a->duration);
}

static void load_next_run(struct scan *scan)
{
    struct run *run = NEW(struct run);
    run->rank = scan->next_block;
    open_next_block(scan);
    vector_reserve(&run->facts, scan->facts_left);
    bool sorted = true;
    for (const struct fact *decoded; (decoded = next_in_block(scan));) {
        struct fact fact = *decoded;
        size_t size = fact.weight_count * sizeof *fact.weights;
        fact.weights = memcpy(arena_allocate(&run->weights, size), decoded->weights, size);
        sorted &= !run->facts.count || compare_facts(vector_last(&run->facts), &fact) <= 0;
        vector_push(&run->facts, fact);
    }
    if (!sorted)
        vector_sort(&run->facts, compare_facts);
    scan->waiting_facts += run->facts.count;
    if (scan->waiting_facts > MAX_WAITING_FACTS)
        scan->failure = "more than 16 million of its facts are out of time order";
    if (run->facts.count)
        push_run(scan, run);
    else
        run_destroy(run);
}

static void advance_top(struct scan *scan)
{
    struct run *top = scan->heap.items[0];
    if (++top->next == top->facts.count) {
        scan->waiting_facts -= top->facts.count;
        scan->heap.items[0] = scan->heap.items[--scan->heap.count];
        run_destroy(top);
    }
    if (scan->heap.count)
        sink_top(scan);
}

static const struct fact *next_in_time(struct scan *scan)
{
    if (scan->top_is_spent)
        advance_top(scan);
    while (!scan->failure && scan->next_block < scan->blocks.count &&
           (!scan->heap.count ||
            scan->blocks.items[scan->next_block].start < run_head(scan->heap.items[0])->time))
        load_next_run(scan);
    scan->top_is_spent = scan->heap.count && !scan->failure;
    return scan->top_is_spent ? run_head(scan->heap.items[0]) : NULL;
}

const struct fact *scan_next(struct scan *scan)
{
    return scan->options.in_time_order ? next_in_time(scan) : next_as_added(scan);
}

struct error *scan_outcome(const struct scan *scan)
{
    return scan->failure ? error_create("cannot read the recording: %s", scan->failure) : NULL;
}

struct time_range profile_time_range(struct profile *profile)
{
    profile_seal(profile);
    CLEANUP(clocks_deinit) struct clocks clocks;
    clocks_init(&clocks, profile);
    struct time_range range = {profile_get_integer(profile, PROPERTY_START, -1),
                               profile_get_integer(profile, PROPERTY_END, 0)};
    FOR_EACH (block, &profile->blocks) {
        uint64_t start = clocks_correct(&clocks, block->clock, block->first_time);
        uint64_t end = clocks_correct(&clocks, block->clock, block->last_time);
        range = (struct time_range){MIN(range.start, start), MAX(range.end, end)};
    }
    range.start = MIN(range.start, range.end);
    return range;
}

#include "profile/scan.h"

#include "profile/chunk.h"
#include "profile/clocks.h"
#include "profile/time_order.h"

// Few enough to stay in the first-level cache while the caller goes through them.
#define BATCH_FACTS 128
#define MAX_WAITING_MEMORY (2048 * MIB)

// A block that the options let through, with its corrected times.
struct chosen_block {
    const struct block *block;
    struct time_range range;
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
    struct facts batch;
    size_t next_fact;
    struct time_order order;
};

static struct time_range corrected_range(const struct clocks *clocks, const struct block *block)
{
    return (struct time_range){clocks_correct(clocks, block->clock, block->first_time),
                               clocks_correct(clocks, block->clock, block->last_time)};
}

static int compare_starts(const void *left, const void *right)
{
    const struct chosen_block *a = left, *b = right;
    if (a->range.start != b->range.start)
        return COMPARE(a->range.start, b->range.start);
    return a->range.end != b->range.end ? COMPARE(b->range.end, a->range.end)
                                        : COMPARE(a->block, b->block);
}

// A list that is damaged leaves the matter to the facts.
static bool has_wanted_track(const struct scan *scan, const struct block *block)
{
    if (!scan->options.tracks)
        return true;
    for (struct cursor list = cursor_over(block->tracks); cursor_left(&list);) {
        uint64_t track = cursor_uleb(&list);
        if (list.failed || track >= scan->limits.tracks || scan->options.tracks[track])
            return true;
    }
    return false;
}

static void choose_blocks(struct scan *scan, const struct blocks *blocks)
{
    const struct scan_options *options = &scan->options;
    FOR_EACH (block, blocks) {
        struct time_range range = corrected_range(&scan->clocks, block);
        if (block->kinds & options->kinds && range.end >= options->from &&
            (!options->until || range.start < options->until) && has_wanted_track(scan, block))
            vector_push(&scan->blocks, {block, range});
    }
    if (options->in_time_order)
        vector_sort(&scan->blocks, compare_starts);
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
    choose_blocks(scan, &profile->blocks);
    return scan;
}

void scan_destroy(struct scan *scan)
{
    if (!scan)
        return;
    time_order_deinit(&scan->order);
    facts_deinit(&scan->batch);
    vector_deinit(&scan->blocks);
    clocks_deinit(&scan->clocks);
    buffer_deinit(&scan->unpacked);
    ZSTD_freeDCtx(scan->decompressor);
    free(scan);
}

static bool open_next_block(struct scan *scan)
{
    if (scan->failure || scan->next_block == scan->blocks.count)
        return false;
    const struct block *block = scan->blocks.items[scan->next_block++].block;
    struct bytes columns = block->columns;
    if (block->unpacked_size) {
        if (!chunk_unpack(scan->decompressor, columns, block->unpacked_size, &scan->unpacked)) {
            scan->failure = "a chunk of its facts does not unpack";
            return false;
        }
        columns = buffer_bytes(&scan->unpacked);
    }
    block_decoder_init(&scan->decoder, block, columns, scan->limits);
    return true;
}

static void correct_times(struct scan *scan, uint32_t clock)
{
    FOR_EACH (fact, &scan->batch) {
        uint64_t end = clocks_correct(&scan->clocks, clock, fact_end(fact));
        fact->time = clocks_correct(&scan->clocks, clock, fact->time);
        fact->duration = end - fact->time;
    }
}

static bool is_wanted(const struct scan_options *options, const struct fact *fact)
{
    return SCAN(fact->kind) & options->kinds &&
           (!options->tracks || options->tracks[fact->track]) &&
           (fact->time >= options->from || fact_end(fact) > options->from) &&
           (!options->until || fact->time < options->until);
}

static void keep_wanted(struct scan *scan)
{
    size_t kept = 0;
    FOR_EACH (fact, &scan->batch)
        if (is_wanted(&scan->options, fact))
            scan->batch.items[kept++] = *fact;
    scan->batch.count = kept;
}

// Leaves the batch empty at damage.
static void read_batch(struct scan *scan, uint32_t count)
{
    const struct block *block = scan->decoder.block;
    if (!block_decoder_read(&scan->decoder, count, &scan->batch)) {
        scan->failure = "a chunk of its facts is damaged";
        scan->batch.count = scan->decoder.facts_left = 0;
    }
    if (block->clock)
        correct_times(scan, block->clock);
    if (block->kinds & ~scan->options.kinds || scan->options.from || scan->options.until ||
        scan->options.tracks)
        keep_wanted(scan);
}

static const struct fact *next_as_added(struct scan *scan)
{
    while (scan->next_fact == scan->batch.count) {
        if (!scan->decoder.facts_left && !open_next_block(scan))
            return NULL;
        read_batch(scan, BATCH_FACTS);
        scan->next_fact = 0;
    }
    return &scan->batch.items[scan->next_fact++];
}

// Blocks lie in one array, as they were added.
static size_t rank_of(const struct block *block)
{
    return (uintptr_t)block;
}

// Whether a block that is not open yet could hold a fact that belongs before this one. Sources
// without times have all their blocks at one instant, and those need not wait together.
static bool must_open_more(const struct scan *scan, const struct fact *fact)
{
    if (scan->next_block == scan->blocks.count)
        return false;
    const struct chosen_block *next = &scan->blocks.items[scan->next_block];
    if (!fact || next->range.start != fact->time)
        return !fact || next->range.start < fact->time;
    return next->range.end > next->range.start ||
           rank_of(next->block) < time_order_earliest_rank(&scan->order);
}

static const struct fact *next_in_time(struct scan *scan)
{
    const struct fact *fact = time_order_advance(&scan->order);
    while (must_open_more(scan, fact) && open_next_block(scan)) {
        read_batch(scan, BLOCK_MAX_FACTS);
        fact = time_order_add(&scan->order, &scan->batch, rank_of(scan->decoder.block));
        if (scan->order.memory > MAX_WAITING_MEMORY)
            scan->failure = "sorting its facts by time takes more than the limit of 2 GiB";
    }
    return scan->failure ? NULL : fact;
}

const struct fact *scan_next(struct scan *scan)
{
    if (LIKELY(scan->next_fact < scan->batch.count))
        return &scan->batch.items[scan->next_fact++];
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
        struct time_range own = corrected_range(&clocks, block);
        range = (struct time_range){MIN(range.start, own.start), MAX(range.end, own.end)};
    }
    range.start = MIN(range.start, range.end);
    return range;
}

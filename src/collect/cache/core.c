#include "collect/cache/core.h"

#include "collect/cache/varying.h"

#define ADDRESS_MASK ((UINT64_C(1) << ACCESS_TAG_SHIFT) - 1)
// A line's number has its access's kind on top, so code and data differ, and none is 0.
#define KIND_AND_ADDRESS_MASK ((UINT64_C(1) << ACCESS_SIZE_SHIFT) - 1)
#define USUAL_LINE_SHIFT 6
// The trace was written by another core, so it is fetched well ahead.
#define WORDS_AHEAD 128
// It is compiled once more for the usual size of line, and for CPUs with BMI2.
#define SPECIALISED static inline __attribute__((always_inline))

void core_init(struct core *core, const struct cache_geometry *geometry, struct cache *last,
               struct ledger *ledger)
{
    *core = (struct core){
        .last = last, .ledger = ledger, .line_shift = __builtin_ctz(geometry->line_size)};
    cache_init(&core->first, &geometry->levels[LEVEL_L1I], 2, geometry->line_size);
    if (geometry->levels[LEVEL_L2].size)
        cache_init(&core->second, &geometry->levels[LEVEL_L2], 1, geometry->line_size);
    // An empty slot must not match the word that ends a trace.
    memset(core->first.lines, 0xff, core->first.slot_count * sizeof *core->first.lines);
    core->used = NEW_ARRAY(uint64_t, core->first.slot_count);
    core->fetchers = NEW_ARRAY(uint32_t, core->first.slot_count);
    core->predictor = NEW(struct predictor);
}

static inline unsigned grain_shift(unsigned line_shift)
{
    return MAX(line_shift, USUAL_LINE_SHIFT) - USUAL_LINE_SHIFT;
}

// Both addresses lie in one line.
static inline uint64_t bits_of_bytes(uint64_t first, uint64_t last, unsigned line_shift)
{
    uint64_t within = (UINT64_C(1) << line_shift) - 1;
    return (UINT64_C(2) << ((last & within) >> grain_shift(line_shift))) -
           (UINT64_C(1) << ((first & within) >> grain_shift(line_shift)));
}

// False if the bytes span lines. Where a line is a word of bits, they would be shifted out of it.
SPECIALISED bool find_bits(uint64_t first, unsigned size_less_one, unsigned shift, uint64_t *bits)
{
    if (shift == USUAL_LINE_SHIFT) {
        uint64_t ones = UINT64_MAX >> (~size_less_one % 64);
        *bits = ones << ((unsigned)first % 64);
        return *bits >> ((unsigned)first % 64) == ones;
    }
    *bits = bits_of_bytes(first, first + size_less_one, shift);
    return first >> shift == (first + size_less_one) >> shift;
}

// Few compilers' defaults let them use the instruction, and their library's version is a call.
static inline uint64_t count_bits(uint64_t bits)
{
#ifdef __x86_64__
    __asm__("popcnt %0, %0" : "+r"(bits) : : "cc");
    return bits;
#else
    return __builtin_popcountll(bits);
#endif
}

SPECIALISED void charge_unused(struct core *core, uint32_t slot, unsigned shift)
{
    if (core->used[slot])
        core->ledger->rows.items[core->fetchers[slot]].charges[COUNTED_UNUSED_BYTES] +=
            (UINT64_C(1) << shift) - (count_bits(core->used[slot]) << grain_shift(shift));
    core->used[slot] = 0;
}

void core_deinit(struct core *core)
{
    for (uint32_t slot = core->first.banks[LEVEL_L1D].first_slot; slot < core->first.slot_count;
         slot++)
        charge_unused(core, slot, core->line_shift);
    cache_deinit(&core->first);
    cache_deinit(&core->second);
    free(TAKE(core->used));
    free(TAKE(core->fetchers));
    free(TAKE(core->predictor));
}

// Bytes of one line. `depth` is how many levels the access has missed so far; returns it anew.
SPECIALISED unsigned touch_line(struct core *core, enum cache_level level, uint64_t first,
                                uint64_t last, struct ledger_key key, unsigned depth,
                                unsigned shift)
{
    uint32_t slot, outer_slot;
    if (cache_touch(&core->first, level, first >> shift, &slot)) {
        uint32_t row = ledger_row(core->ledger, key);
        uint64_t *charges = core->ledger->rows.items[row].charges;
        if (level == LEVEL_L1D) {
            charge_unused(core, slot, shift);
            core->fetchers[slot] = row;
            charges[COUNTED_FETCHED_BYTES] += UINT64_C(1) << shift;
        }
        charges[level == LEVEL_L1I ? COUNTED_L1I_MISSES : COUNTED_L1D_MISSES] += depth < 1;
        depth = MAX(depth, 1);
        uint64_t line = (first | ~ADDRESS_MASK) >> shift; // of no kind
        if (!core->second.lines || cache_touch(&core->second, 0, line, &outer_slot)) {
            charges[COUNTED_L2_MISSES] += core->second.lines && depth < 2;
            depth = MAX(depth, 2);
            if (cache_touch(core->last, 0, line, &outer_slot)) {
                charges[COUNTED_LL_MISSES] += depth < 3;
                depth = 3;
            }
        }
    }
    core->used[slot] |= bits_of_bytes(first, last, shift);
    return depth;
}

void core_access(struct core *core, enum access_kind kind, uint64_t address, unsigned size,
                 struct ledger_key key)
{
    enum cache_level level = kind == ACCESS_FETCH ? LEVEL_L1I : LEVEL_L1D;
    uint64_t first = (address & ADDRESS_MASK) | (uint64_t)kind << ACCESS_TAG_SHIFT;
    uint64_t last = first + size - 1;
    for (unsigned depth = 0; first <= last;) {
        uint64_t end_of_line = first | ((UINT64_C(1) << core->line_shift) - 1);
        depth =
            touch_line(core, level, first, MIN(last, end_of_line), key, depth, core->line_shift);
        first = end_of_line + 1;
    }
}

// Takes accesses for as long as they hit in the first level, within one line, at the first try.
SPECIALISED const uint64_t *run_hits(struct core *core, const uint64_t *at, const uint64_t *end,
                                     size_t *blocks_begun, unsigned shift)
{
    const uint32_t *hints = core->first.hints;
    const uint64_t *lines = core->first.lines;
    uint64_t *stamps = core->first.stamps, *used = core->used;
    uint64_t clock = core->first.clock;
    size_t begun = *blocks_begun;
    for (; at < end; at++) {
        uint64_t access = *at;
        __builtin_prefetch(at + WORDS_AHEAD);
        begun += access >> ACCESS_STARTS_BLOCK_SHIFT;
        uint64_t first = access & KIND_AND_ADDRESS_MASK, bits;
        size_t slot = hints[(first >> shift) % CACHE_HINTS];
        if (UNLIKELY(lines[slot] != first >> shift) ||
            UNLIKELY(
                !find_bits(first, (access >> ACCESS_SIZE_SHIFT) % ACCESS_MAX_SIZE, shift, &bits)))
            break;
        stamps[slot] = clock += CACHE_TICK;
        used[slot] |= bits;
    }
    core->first.clock = clock;
    *blocks_begun = begun;
    return at;
}

SPECIALISED void run_accesses(struct core *core, const struct trace_chunk *chunk,
                              const struct block_list *owners, unsigned shift)
{
    const uint64_t *at = chunk->accesses, *end = at + CHUNK_WORDS;
    for (size_t begun = 0;;) {
        at = run_hits(core, at, end, &begun, shift);
        uint64_t access = at < end ? *at++ : 0;
        enum access_kind kind = access >> ACCESS_TAG_SHIFT & 3;
        if (kind == ACCESS_END || !begun || begun > owners->count)
            return;
        const struct traced_block *block = &chunk->blocks[owners->places[begun - 1]];
        struct ledger_key key = {block->path, block->block,
                                 access >> ACCESS_INSTRUCTION_SHIFT & ACCESS_LAST_INSTRUCTION};
        unsigned size = (access >> ACCESS_SIZE_SHIFT) % ACCESS_MAX_SIZE + 1;
        uint64_t first = access & KIND_AND_ADDRESS_MASK, last = first + size - 1;
        if (kind == ACCESS_VARYING)
            at += varying_run(core, access & ADDRESS_MASK, size, key, at, end - at);
        else if (first >> shift != last >> shift)
            core_access(core, kind, access, size, key);
        else if (kind == ACCESS_FETCH)
            touch_line(core, LEVEL_L1I, first, last, key, 0, shift);
        else
            touch_line(core, LEVEL_L1D, first, last, key, 0, shift);
    }
}

SPECIALISED void run_chunk(struct core *core, const struct trace_chunk *chunk)
{
    struct block_lists lists;
    block_lists_fill(&lists, chunk->blocks, CHUNK_BLOCKS);
    predictor_run(core->predictor, &lists, core->ledger);
    if (core->line_shift == USUAL_LINE_SHIFT)
        run_accesses(core, chunk, &lists.with_accesses, USUAL_LINE_SHIFT);
    else
        run_accesses(core, chunk, &lists.with_accesses, core->line_shift);
}

#ifdef __x86_64__
// Each access takes several shifts by a variable, which are much cheaper with it.
__attribute__((target("bmi2"))) static void run_chunk_with_bmi2(struct core *core,
                                                                const struct trace_chunk *chunk)
{
    run_chunk(core, chunk);
}
#endif

void core_run(struct core *core, const struct trace_chunk *chunk)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("bmi2")) {
        run_chunk_with_bmi2(core, chunk);
        return;
    }
#endif
    run_chunk(core, chunk);
}

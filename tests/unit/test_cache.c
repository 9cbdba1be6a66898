// The simulator against models that are too plain to be wrong in the same way.
#include "support.h"

#include "collect/cache/core.h"

#define CHUNKS 6
#define PLACES 5

// Each set is a list with the latest line first.
struct model_cache {
    size_t sets, ways;
    struct model_line {
        uint64_t number;
        bool used[256];
        unsigned fetcher;
    } * lines;
};

struct model {
    struct model_cache levels[LEVEL_COUNT];
    unsigned line_size;
    uint64_t charges[PLACES][COUNTED_METRIC_COUNT];
};

static void model_evict(struct model *model, const struct model_line *line)
{
    unsigned grain = MAX(model->line_size / 64, 1);
    for (unsigned start = 0; line->number && start < model->line_size; start += grain)
        if (!memchr(line->used + start, true, grain))
            model->charges[line->fetcher][COUNTED_UNUSED_BYTES] += grain;
}

static struct model_line *model_touch(struct model *model, enum cache_level level, uint64_t number,
                                      bool *misses)
{
    struct model_cache *cache = &model->levels[level];
    struct model_line *set = cache->lines + number % cache->sets * cache->ways;
    size_t way = 0;
    while (way < cache->ways - 1 && set[way].number != number)
        way++;
    struct model_line line = set[way];
    *misses = line.number != number;
    if (*misses && level == LEVEL_L1D)
        model_evict(model, &line);
    memmove(set + 1, set, way * sizeof *set);
    *set = *misses ? (struct model_line){number} : line;
    return set;
}

static void model_access(struct model *model, enum cache_level first, uint64_t address,
                         unsigned size, unsigned place)
{
    bool missed[LEVEL_COUNT] = {0};
    for (uint64_t byte = address; byte < address + size; byte++) {
        uint64_t number = byte / model->line_size;
        bool misses;
        struct model_line *line = model_touch(model, first, number, &misses);
        line->used[byte % model->line_size] = true;
        if (!misses)
            continue;
        missed[first] = true;
        line->fetcher = place;
        model->charges[place][COUNTED_FETCHED_BYTES] += first == LEVEL_L1D ? model->line_size : 0;
        for (enum cache_level level = LEVEL_L2; misses && level < LEVEL_COUNT; level++) {
            if (model->levels[level].sets) {
                model_touch(model, level, number, &misses);
                missed[level] |= misses;
            }
        }
    }
    for (enum cache_level level = 0; level < LEVEL_COUNT; level++)
        model->charges[place][COUNTED_L1I_MISSES + level] += missed[level];
}

static struct cache_geometry random_geometry(uint64_t *seed, struct model *model)
{
    struct cache_geometry geometry = {.line_size = 16 << random_below(seed, 5)};
    *model = (struct model){.line_size = geometry.line_size};
    for (enum cache_level level = 0; level < LEVEL_COUNT; level++) {
        size_t ways = 1 + random_below(seed, 12), sets = 1 + random_below(seed, 8 << level);
        if (level == LEVEL_L2 && !random_below(seed, 4))
            continue;
        geometry.levels[level] = (struct cache_shape){sets * ways * geometry.line_size, ways};
        model->levels[level] =
            (struct model_cache){sets, ways, NEW_ARRAY(struct model_line, sets * ways)};
    }
    return geometry;
}

static void fill_chunk(struct trace_chunk *chunk, struct model *model, uint64_t *seed)
{
    size_t count = 1 + random_below(seed, 2000), blocks = 0;
    for (size_t i = 0; i < count; i++) {
        bool starts = !i || !random_below(seed, 4);
        if (starts && random_below(seed, 2))
            chunk->blocks[blocks++] = (struct traced_block){.path = 1};
        if (starts)
            chunk->blocks[blocks++] = (struct traced_block){1 + random_below(seed, PLACES),
                                                            .outline = OUTLINE_HAS_ACCESSES};
        // Some are a whole table of hints apart.
        uint64_t address = 0x10000 + random_below(seed, 64 << random_below(seed, 11)) +
                           random_below(seed, 2) * CACHE_HINTS * model->line_size;
        unsigned size = 1 + random_below(seed, 1 << random_below(seed, 7));
        chunk->accesses[i] = address | access_tag(starts ? ACCESS_FETCH : ACCESS_DATA, size, 0) |
                             (uint64_t)starts << ACCESS_STARTS_BLOCK_SHIFT;
        model_access(model, starts ? LEVEL_L1I : LEVEL_L1D, address, size,
                     chunk->blocks[blocks - 1].path - 1);
    }
    chunk->accesses[count] = chunk->blocks[blocks].path = 0;
}

static void every_charge_equals_the_models(void **state)
{
    AUTO_FREE struct trace_chunk *chunk = NEW(struct trace_chunk);
    for (uint64_t round = 1; round <= 60; round++) {
        uint64_t seed = round;
        struct model model;
        struct cache_geometry geometry = random_geometry(&seed, &model);
        struct ledger ledger = {0};
        struct cache last;
        struct core core;
        cache_init(&last, &geometry.levels[LEVEL_LL], 1, geometry.line_size);
        core_init(&core, &geometry, &last, &ledger);
        for (int i = 0; i < CHUNKS; i++) {
            fill_chunk(chunk, &model, &seed);
            core_run(&core, chunk);
        }
        core_deinit(&core);
        cache_deinit(&last);
        const struct model_cache *data = &model.levels[LEVEL_L1D];
        for (size_t i = 0; i < data->sets * data->ways; i++)
            model_evict(&model, &data->lines[i]);
        for (unsigned place = 0; place < PLACES; place++)
            assert_memory_equal(ledger_charges(&ledger, (struct ledger_key){place + 1}),
                                model.charges[place], sizeof model.charges[place]);
        for (enum cache_level level = 0; level < LEVEL_COUNT; level++)
            free(model.levels[level].lines);
        table_deinit(&ledger.rows);
    }
}

static void a_trace_of_anything_is_survived(void **state)
{
    AUTO_FREE struct trace_chunk *chunk = NEW(struct trace_chunk);
    struct cache_geometry geometry = {{{1024, 2}, {1024, 2}, {0}, {4096, 4}}, 64};
    struct ledger ledger = {0};
    struct cache last;
    struct core core;
    cache_init(&last, &geometry.levels[LEVEL_LL], 1, geometry.line_size);
    core_init(&core, &geometry, &last, &ledger);
    for (size_t i = 0; i < CHUNK_BLOCKS; i++)
        chunk->blocks[i] = (struct traced_block){1, .outline = OUTLINE_HAS_ACCESSES};
    uint64_t seed = 1;
    for (int round = 0; round < 20; round++) {
        // Every word has a kind, so nothing ends the trace early.
        for (size_t i = 0; i < CHUNK_WORDS; i++)
            chunk->accesses[i] = (random_next(&seed) & ~(uint64_t)VARYING_STRING) |
                                 access_tag(ACCESS_DATA, 1, 0) |
                                 (uint64_t)!i << ACCESS_STARTS_BLOCK_SHIFT;
        core_run(&core, chunk);
    }
    core_deinit(&core);
    cache_deinit(&last);
    assert_in_range(ledger.rows.count, 1, ACCESS_LAST_INSTRUCTION + 1);
    table_deinit(&ledger.rows);
}

static void mispredictions_equal_the_models(void **state)
{
    enum {
        COUNT = 20000,
        BLOCKS = 40,
        LENGTH = 20
    };
    uint64_t seed = 7, expected[BLOCKS] = {0};
    AUTO_FREE struct traced_block *blocks = NEW_ARRAY(struct traced_block, COUNT);
    AUTO_FREE struct predictor *model = NEW(struct predictor), *predictor = NEW(struct predictor);
    for (uint32_t i = 0, at = 0; i < COUNT; i++) {
        enum block_ending ending = at % 3;
        blocks[i] =
            (struct traced_block){.path = 1,
                                  .block = at,
                                  .outline = block_outline((uint64_t)at * LENGTH, LENGTH, ending)};
        uint32_t after = at + 1,
                 next = random_below(&seed, 5) ? after % BLOCKS : random_below(&seed, BLOCKS);
        if (ending == ENDING_CONDITIONAL && i < COUNT - 1) {
            bool is_taken = next != after;
            uint8_t *counter =
                &model->counters[(after * LENGTH ^ model->outcomes) % sizeof model->counters];
            expected[at] += (*counter >= 2) != is_taken;
            *counter = is_taken ? MIN(*counter + 1, 3) : MAX(*counter - 1, 0);
            model->outcomes = 2 * model->outcomes + is_taken;
        } else if (ending == ENDING_INDIRECT && i < COUNT - 1) {
            uint32_t *target =
                &model->targets[(after * LENGTH ^ model->route) % ARRAY_LENGTH(model->targets)];
            expected[at] += *target != next * LENGTH;
            *target = next * LENGTH;
            model->route = model->route << 4 ^ *target >> 2;
        }
        at = next;
    }
    struct ledger ledger = {0};
    for (size_t done = 0, count; done < COUNT; done += count) {
        count = random_below(&seed, 3000);
        count = MIN(count, COUNT - done);
        struct block_lists lists;
        block_lists_fill(&lists, blocks + done, count);
        predictor_run(predictor, &lists, &ledger);
    }
    for (uint32_t block = 0; block < BLOCKS; block++) {
        struct ledger_key key = {1, block, ACCESS_LAST_INSTRUCTION};
        assert_int_equal(ledger_charges(&ledger, key)[COUNTED_BRANCH_MISSES], expected[block]);
    }
    assert_true(expected[1] && expected[2]);
    table_deinit(&ledger.rows);
}

static void a_geometry_is_read_or_refused_with_its_cause(void **state)
{
    struct cache_geometry geometry;
    assert_ok(cache_geometry_choose(&geometry,
                                    (const char *[]){"16384,4,32", "48k,12", "none", "3M,16"}));
    assert_true(geometry.line_size == 32 && !geometry.levels[LEVEL_L2].size);
    assert_true(geometry.levels[LEVEL_L1D].size == 48 * KIB &&
                geometry.levels[LEVEL_L1D].ways == 12);
    static const char *const refusals[][2] = {
        {"", "as in 32K,8,64"},
        {"32K", "as in"},
        {"32K,", "as in"},
        {"32K,0", "as in"},
        {"32K,8,0", "as in"},
        {"32K,8,", "as in"},
        {"-32K,8", "as in"},
        {"32K,8,64,1", "as in"},
        {"none", "as in"},
        {"99999999999999999999G,8", "as in"},
        {"4G,8", "at most"},
        {"32K,512", "at most"},
        {"32K,8,48", "power of two"},
        {"32K,8,32", "one size"},
        {"1000,8", "no multiple"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(refusals); i++)
        assert_fails_with(cache_geometry_choose(
                              &geometry, (const char *[LEVEL_COUNT]){"32K,8,64", refusals[i][0]}),
                          refusals[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_charge_equals_the_models),
        cmocka_unit_test(a_trace_of_anything_is_survived),
        cmocka_unit_test(mispredictions_equal_the_models),
        cmocka_unit_test(a_geometry_is_read_or_refused_with_its_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

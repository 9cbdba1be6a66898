// The accounts against a plain array of blocks, whose sums are copied at every new peak.
#include "collect/heap/accounts.h"
#include "support.h"

#define SITES 7
#define PLACES 6000
#define PAGE 4096
#define PAGES 200

struct model {
    struct heap_block blocks[PLACES];
    int64_t live[SITES], at_peak[SITES], total, peak;
};

static void model_hold(struct model *model, uint32_t site, int64_t change)
{
    model->live[site] += change;
    model->total += change;
    if (model->total > model->peak) {
        model->peak = model->total;
        memcpy(model->at_peak, model->live, sizeof model->live);
    }
}

static void add_sites(struct heap_accounts *accounts)
{
    for (stack_id site = 0; site < SITES; site++)
        assert_int_equal(heap_accounts_site(accounts, 1, site), site);
}

static void assert_agrees(const struct heap_accounts *accounts, const struct model *model)
{
    assert_int_equal(accounts->peak, model->peak);
    for (size_t site = 0; site < SITES; site++) {
        assert_int_equal(accounts->sites.items[site].live.bytes, model->live[site]);
        assert_int_equal(heap_site_peak(accounts, &accounts->sites.items[site]),
                         model->at_peak[site]);
    }
}

static void blocks_come_and_go(void **state)
{
    // From one crowded region to a region for each block.
    static const uint64_t spacings[] = {1, 16, 48, 4096, 64 * MIB};
    for (size_t round = 0; round < ARRAY_LENGTH(spacings); round++) {
        uint64_t seed = round + 1;
        CLEANUP(heap_accounts_deinit) struct heap_accounts accounts = {0};
        AUTO_FREE struct model *model = NEW(struct model);
        add_sites(&accounts);
        for (size_t step = 0; step < 60000; step++) {
            size_t place = random_below(&seed, PLACES);
            uint64_t address = 64 * KIB + place * spacings[round];
            struct heap_block *block = &model->blocks[place];
            model_hold(model, block->site, -(int64_t)block->size);
            if (random_below(&seed, 10) < (step / 10000 % 2 ? 8 : 3)) {
                struct heap_block freed;
                heap_accounts_free(&accounts, address, false, &freed);
                assert_int_equal(freed.address, block->address);
                *block = (struct heap_block){0};
            } else {
                uint64_t size = random_below(&seed, 20) ? random_below(&seed, 100)
                                                        : MIB - 4 + random_below(&seed, 8);
                *block = (struct heap_block){address, size, random_below(&seed, SITES)};
                heap_accounts_allocate(&accounts, block);
                model_hold(model, block->site, (int64_t)size);
            }
            if (step % 1000 == 0)
                heap_blocks_sweep(&accounts.blocks);
            assert_agrees(&accounts, model);
        }
    }
}

static void mappings_overlap_and_split(void **state)
{
    uint64_t seed = 1;
    CLEANUP(heap_accounts_deinit) struct heap_accounts accounts = {0};
    AUTO_FREE struct model *model = NEW(struct model);
    add_sites(&accounts);
    for (size_t step = 0; step < 5000; step++) {
        size_t first = 1 + random_below(&seed, PAGES), count = 1 + random_below(&seed, 30);
        struct heap_block range = {first * PAGE, count * PAGE - random_below(&seed, PAGE),
                                   random_below(&seed, SITES)};
        bool maps = random_below(&seed, 2);
        for (struct heap_block *page = &model->blocks[first]; page < &model->blocks[first + count];
             page++) {
            model_hold(model, page->site, -(int64_t)page->size);
            *page = (struct heap_block){.size = maps ? PAGE : 0, .site = range.site};
        }
        if (maps) {
            heap_accounts_map(&accounts, range);
            model_hold(model, range.site, (int64_t)count * PAGE);
        } else {
            heap_accounts_unmap(&accounts, range.address, range.size);
        }
        assert_agrees(&accounts, model);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_come_and_go),
        cmocka_unit_test(mappings_overlap_and_split),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "collect/cache/predictor.h"

#define LOW_BITS(value, count) ((value) & ((1U << (count)) - 1))

static uint32_t start_of(uint32_t outline)
{
    return outline >> (32 - OUTLINE_ADDRESS_BITS);
}

static uint32_t end_of(uint32_t outline)
{
    uint32_t length = LOW_BITS(outline >> OUTLINE_LENGTH_SHIFT, OUTLINE_LENGTH_BITS);
    return LOW_BITS(start_of(outline) + length, OUTLINE_ADDRESS_BITS);
}

static bool mispredicts_target(struct predictor *predictor, uint32_t branch, uint32_t target)
{
    uint32_t *expected =
        &predictor->targets[LOW_BITS(branch ^ predictor->route, PREDICTOR_TARGET_BITS)];
    bool is_wrong = *expected != target;
    *expected = target;
    predictor->route = predictor->route << 4 ^ target >> 2;
    return is_wrong;
}

// Where the last block went is not known yet.
static size_t count_decided(const struct block_lists *lists, const struct block_list *list)
{
    return list->count - (list->count && list->places[list->count - 1] == lists->count - 1);
}

static void charge(const struct traced_block *blocks, const uint16_t *places, size_t count,
                   struct ledger *ledger)
{
    for (size_t i = 0; i < count; i++) {
        const struct traced_block *block = &blocks[places[i]];
        struct ledger_key key = {block->path, block->block, ACCESS_LAST_INSTRUCTION};
        ledger_charges(ledger, key)[COUNTED_BRANCH_MISSES]++;
    }
}

// Each list is narrowed in place to the branches that were mispredicted.
static void run_conditional(struct predictor *predictor, const struct traced_block *blocks,
                            uint16_t *places, size_t count, struct ledger *ledger)
{
    static const uint8_t next_states[4][2] = {{0, 1}, {0, 2}, {1, 3}, {2, 3}};
    size_t wrong = 0;
    uint32_t outcomes = predictor->outcomes;
    for (size_t i = 0; i < count; i++) {
        size_t place = places[i];
        uint32_t end = end_of(blocks[place].outline);
        size_t is_taken = start_of(blocks[place + 1].outline) != end;
        uint8_t *counter = &predictor->counters[LOW_BITS(end ^ outcomes, PREDICTOR_COUNTER_BITS)];
        size_t state = *counter;
        *counter = next_states[state][is_taken];
        outcomes = 2 * outcomes + is_taken;
        places[wrong] = place;
        wrong += state >> 1 ^ is_taken;
    }
    predictor->outcomes = outcomes;
    charge(blocks, places, wrong, ledger);
}

static void run_indirect(struct predictor *predictor, const struct traced_block *blocks,
                         uint16_t *places, size_t count, struct ledger *ledger)
{
    size_t wrong = 0;
    for (size_t i = 0; i < count; i++) {
        const struct traced_block *block = &blocks[places[i]];
        places[wrong] = places[i];
        wrong += mispredicts_target(predictor, end_of(block->outline), start_of(block[1].outline));
    }
    charge(blocks, places, wrong, ledger);
}

void predictor_run(struct predictor *predictor, struct block_lists *lists, struct ledger *ledger)
{
    if (!lists->count)
        return;
    const struct traced_block pair[] = {predictor->last, lists->blocks[0]};
    uint16_t first = 0;
    if (pair->outline & ENDING_CONDITIONAL)
        run_conditional(predictor, pair, &first, 1, ledger);
    if (pair->outline & ENDING_INDIRECT)
        run_indirect(predictor, pair, &first, 1, ledger);
    run_conditional(predictor, lists->blocks, lists->conditional.places,
                    count_decided(lists, &lists->conditional), ledger);
    run_indirect(predictor, lists->blocks, lists->indirect.places,
                 count_decided(lists, &lists->indirect), ledger);
    predictor->last = lists->blocks[lists->count - 1];
}

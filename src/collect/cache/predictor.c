#include "collect/cache/predictor.h"

#define LOW_BITS(value, count) ((value) & ((1U << (count)) - 1))
#define BATCH 1024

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

// The guest's branches must not become branches here, where they would be mispredicted again. So
// each step first lists what the next has to look at.
static void run_batch(struct predictor *predictor, const struct traced_block *blocks, size_t count,
                      struct ledger *ledger)
{
    // By whether it is conditional and whether it is taken, and by the counter.
    static const uint8_t trained[2][2][4] = {{{0, 1, 2, 3}, {0, 1, 2, 3}},
                                             {{0, 0, 1, 2}, {1, 2, 3, 3}}};
    uint16_t wrong[BATCH], indirect[BATCH]; // the places of the blocks after them
    size_t wrong_count = 0, indirect_count = 0;
    uint32_t outcomes = predictor->outcomes, outline = predictor->last.outline;
    for (size_t i = 0; i < count; outline = blocks[i++].outline) {
        unsigned is_conditional = outline & ENDING_CONDITIONAL;
        unsigned is_taken = start_of(blocks[i].outline) != end_of(outline);
        uint8_t *counter =
            &predictor->counters[LOW_BITS(end_of(outline) ^ outcomes, PREDICTOR_COUNTER_BITS)];
        unsigned state = *counter;
        *counter = trained[is_conditional][is_taken][state];
        outcomes = outcomes << is_conditional | (is_taken & is_conditional);
        wrong[wrong_count] = indirect[indirect_count] = i;
        wrong_count += (state >> 1 ^ is_taken) & is_conditional;
        indirect_count += (outline & 3) == ENDING_INDIRECT;
    }
    predictor->outcomes = outcomes;
    for (size_t i = 0; i < indirect_count; i++) {
        size_t next = indirect[i];
        const struct traced_block *block = next ? &blocks[next - 1] : &predictor->last;
        wrong[wrong_count] = next;
        wrong_count +=
            mispredicts_target(predictor, end_of(block->outline), start_of(blocks[next].outline));
    }
    for (size_t i = 0; i < wrong_count; i++) {
        const struct traced_block *block = wrong[i] ? &blocks[wrong[i] - 1] : &predictor->last;
        struct ledger_key key = {block->path, block->block, ACCESS_LAST_INSTRUCTION};
        ledger_charges(ledger, key)[COUNTED_BRANCH_MISSES]++;
    }
    predictor->last = blocks[count - 1];
}

void predictor_run(struct predictor *predictor, const struct traced_block *blocks, size_t count,
                   struct ledger *ledger)
{
    for (size_t done = 0; done < count; done += BATCH)
        run_batch(predictor, blocks + done, MIN(count - done, BATCH), ledger);
}

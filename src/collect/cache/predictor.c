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
    uint32_t conditional[BATCH] = {0}; // its address, and whether it was taken
    // The places of the blocks after them.
    uint16_t places[BATCH] = {0}, wrong[2 * BATCH] = {0}, indirect[BATCH] = {0};
    size_t conditional_count = 0, wrong_count = 0, indirect_count = 0;
    uint32_t outcomes = predictor->outcomes, outline = predictor->last.outline;
    for (size_t i = 0; i < count; outline = blocks[i++].outline) {
        uint32_t end = end_of(outline);
        uint32_t is_taken = start_of(blocks[i].outline) != end;
        conditional[conditional_count] = end << 1 | is_taken;
        places[conditional_count] = indirect[indirect_count] = i;
        conditional_count += outline & ENDING_CONDITIONAL;
        indirect_count += (outline & ENDING_INDIRECT) / ENDING_INDIRECT;
    }
    for (size_t i = 0; i < conditional_count; i++) {
        uint32_t is_taken = conditional[i] & 1;
        uint8_t *counter =
            &predictor->counters[LOW_BITS(conditional[i] >> 1 ^ outcomes, PREDICTOR_COUNTER_BITS)];
        uint32_t state = *counter;
        *counter = state + (is_taken & (state < 3)) - (!is_taken & (state > 0));
        outcomes = 2 * outcomes + is_taken;
        wrong[wrong_count] = places[i];
        wrong_count += state >> 1 ^ is_taken;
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

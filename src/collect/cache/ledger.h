// What the simulation charged to each instruction on each call path.
#pragma once

#include "base/table.h"

enum charge {
    CHARGE_L1I_MISSES,
    CHARGE_L1D_MISSES,
    CHARGE_L2_MISSES,
    CHARGE_LL_MISSES,
    CHARGE_BRANCH_MISSES,
    CHARGE_FETCHED_BYTES,
    CHARGE_UNUSED_BYTES,
    // Of these, only what varies from one execution to the next.
    CHARGE_READS,
    CHARGE_WRITES,
    CHARGE_ACCESSED_BYTES,
    CHARGE_FLOPS,
    CHARGE_SINGLE_FLOPS,
    CHARGE_COUNT,
};

struct ledger_key {
    uint64_t path;
    uint32_t block, instruction;
};

struct ledger {
    TABLE(struct ledger_row {
        struct ledger_key key;
        uint64_t charges[CHARGE_COUNT];
    }) rows;
};

// The index of the row, which is added if it is new.
static inline uint32_t ledger_row(struct ledger *ledger, struct ledger_key key)
{
    struct ledger_row row;
    row.key = key;
    uint32_t found =
        table_look_up((struct table *)&ledger->rows, &row, sizeof row, sizeof key, false);
    return LIKELY(found != NOT_FOUND) ? found : table_intern_by(&ledger->rows, key, {key});
}

static inline uint64_t *ledger_charges(struct ledger *ledger, struct ledger_key key)
{
    uint32_t row = ledger_row(ledger, key);
    return ledger->rows.items[row].charges;
}

// What the simulation charged to each instruction on each call path.
#pragma once

#include "base/table.h"
#include "wire/translate.h"

struct ledger_key {
    uint64_t path;
    uint32_t block, instruction;
};

struct ledger {
    TABLE(struct ledger_row {
        struct ledger_key key;
        uint64_t charges[COUNTED_METRIC_COUNT];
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

// What the simulation charged to each instruction on each call path.
#pragma once

#include "base/table.h"
#include "wire/translate.h"

#define LEDGER_RECENT_BITS 12

struct ledger_key {
    uint64_t path;
    uint32_t block, instruction;
};

struct ledger {
    TABLE(struct ledger_row {
        struct ledger_key key;
        uint64_t charges[COUNTED_METRIC_COUNT];
    }) rows;
    uint32_t recent[1 << LEDGER_RECENT_BITS]; // rows, by a hash that is cheaper than the table's
};

uint32_t ledger_search(struct ledger *ledger, struct ledger_key key);

// The index of the row, which is added if it is new.
static inline __attribute__((always_inline)) uint32_t ledger_row(struct ledger *ledger,
                                                                 struct ledger_key key)
{
    uint64_t mixed =
        (key.path + key.block + ((uint64_t)key.instruction << 32)) * 0x9e3779b97f4a7c15;
    uint32_t *recent = &ledger->recent[mixed >> (64 - LEDGER_RECENT_BITS)];
    if (LIKELY(*recent < ledger->rows.count)) {
        const struct ledger_key *known = &ledger->rows.items[*recent].key;
        if (LIKELY(known->path == key.path && known->block == key.block &&
                   known->instruction == key.instruction))
            return *recent;
    }
    return *recent = ledger_search(ledger, key);
}

static inline uint64_t *ledger_charges(struct ledger *ledger, struct ledger_key key)
{
    uint32_t row = ledger_row(ledger, key);
    return ledger->rows.items[row].charges;
}

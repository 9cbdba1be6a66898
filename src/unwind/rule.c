#include "unwind/rule.h"

static bool reduce_cell(const struct cfi_cell *cell, uint8_t *slot)
{
    if (cell->recovery == CFI_UNCHANGED || cell->recovery == CFI_LOST) {
        *slot = cell->recovery == CFI_LOST ? SLOT_LOST : SLOT_UNCHANGED;
        return true;
    }
    if (cell->recovery != CFI_AT_OFFSET || cell->offset >= 0 || cell->offset % WORD_SIZE ||
        cell->offset <= -SLOT_LOST * (int64_t)WORD_SIZE)
        return false;
    *slot = -cell->offset / WORD_SIZE;
    return true;
}

static bool reduce_row(const struct cfi_row *row, struct rule *rule)
{
    uint8_t return_slot;
    if (row->is_signal_frame || row->cfa.recovery != CFI_IN_REGISTER ||
        row->cfa.offset != (int32_t)row->cfa.offset ||
        row->registers[REGISTER_SP].recovery != CFI_UNCHANGED ||
        !reduce_cell(&row->registers[REGISTER_PC], &return_slot) || return_slot != 1)
        return false;
    rule->base_register = row->cfa.source_register;
    rule->cfa_offset = (int32_t)row->cfa.offset;
    for (size_t i = 0; i < PRESERVED_COUNT; i++)
        if (!reduce_cell(&row->registers[preserved_registers[i]], &rule->slots[i]))
            return false;
    return true;
}

struct rule rule_from_cfi(const struct cfi *cfi, uint64_t address)
{
    struct cfi_row row;
    if (!cfi_find_row(cfi, address, &row))
        return (struct rule){.kind = RULE_NONE};
    if (row.registers[REGISTER_PC].recovery == CFI_LOST)
        return (struct rule){.kind = RULE_OUTERMOST};
    struct rule rule = {.kind = RULE_DESCRIBED};
    return reduce_row(&row, &rule) ? rule : (struct rule){.kind = RULE_EVALUATED};
}

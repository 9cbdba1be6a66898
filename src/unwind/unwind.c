#include "unwind/unwind.h"

#include "unwind/expression.h"

// Compilers do not record the pops of an epilogue. A slot below the stack pointer has been
// popped, so the register holds the caller's value again.
static bool is_popped(const struct walk *walk, uint64_t slot_address)
{
    return !walk->is_in_call && slot_address < walk->registers.value[REGISTER_SP];
}

static enum step step_by_offsets(struct walk *walk, const struct rule *rule)
{
    struct registers *registers = &walk->registers;
    if (!register_is_known(registers, rule->base_register))
        return STEP_LACKS_REGISTER;
    uint64_t cfa = registers->value[rule->base_register] + rule->cfa_offset;
    if (cfa <= registers->value[REGISTER_SP] || cfa % WORD_SIZE)
        return STEP_STUCK;

    uint64_t values[PRESERVED_COUNT], return_address;
    uint32_t known = registers->known & PRESERVED_MASK;
    for (size_t i = 0; i < PRESERVED_COUNT; i++) {
        uint32_t bit = 1U << preserved_registers[i];
        uint64_t address = cfa - (uint64_t)rule->slots[i] * WORD_SIZE;
        values[i] = registers->value[preserved_registers[i]];
        if (rule->slots[i] == SLOT_LOST)
            known &= ~bit;
        else if (rule->slots[i] != SLOT_UNCHANGED && !is_popped(walk, address))
            known =
                stack_memory_read(walk->memory, address, &values[i]) ? known | bit : known & ~bit;
    }
    if (!stack_memory_read(walk->memory, cfa - WORD_SIZE, &return_address))
        return STEP_LACKS_MEMORY;

    for (size_t i = 0; i < PRESERVED_COUNT; i++)
        registers->value[preserved_registers[i]] = values[i];
    registers->known = known;
    register_set(registers, REGISTER_SP, cfa);
    register_set(registers, REGISTER_PC, return_address);
    walk->is_in_call = true;
    return STEP_TO_CALLER;
}

static enum step step_out_of_signal(struct walk *walk)
{
    struct registers interrupted = {0};
    for (unsigned number = 0; number < REGISTER_COUNT; number++) {
        uint64_t value;
        uint64_t address = walk->registers.value[REGISTER_SP] + cpu_signal_frame_offset(number);
        if (!stack_memory_read(walk->memory, address, &value))
            return STEP_LACKS_MEMORY;
        register_set(&interrupted, number, value);
    }
    walk->registers = interrupted;
    walk->is_in_call = false;
    return STEP_TO_CALLER;
}

static bool evaluate(const struct walk *walk, const struct cfi_cell *cell, const uint64_t *cfa,
                     uint64_t *value)
{
    return expression_evaluate((struct bytes){cell->expression, cell->expression_size},
                               &walk->registers, walk->memory, cfa, value);
}

static bool read_register(const struct walk *walk, unsigned number, int64_t offset, uint64_t *value)
{
    if (!register_is_known(&walk->registers, number))
        return false;
    *value = walk->registers.value[number] + offset;
    return true;
}

static bool find_cfa(const struct walk *walk, const struct cfi_cell *cell, uint64_t *cfa)
{
    if (cell->recovery == CFI_IN_REGISTER)
        return read_register(walk, cell->source_register, cell->offset, cfa);
    return cell->recovery == CFI_IS_EXPRESSION && evaluate(walk, cell, NULL, cfa);
}

static bool recover(const struct walk *walk, unsigned number, const struct cfi_cell *cell,
                    uint64_t cfa, uint64_t *value)
{
    uint64_t address = cfa;
    switch (cell->recovery) {
    case CFI_UNCHANGED:
        return is_preserved(number) && read_register(walk, number, 0, value);
    case CFI_IS_OFFSET:
        *value = cfa + cell->offset;
        return true;
    case CFI_IN_REGISTER:
        return read_register(walk, cell->source_register, 0, value);
    case CFI_IS_EXPRESSION:
        return evaluate(walk, cell, &cfa, value);
    case CFI_AT_OFFSET:
        address += cell->offset;
        break;
    case CFI_AT_EXPRESSION:
        if (!evaluate(walk, cell, &cfa, &address))
            return false;
        break;
    default:
        return false;
    }
    if (stack_memory_read(walk->memory, address, value))
        return true;
    return number != REGISTER_PC && is_popped(walk, address) &&
           read_register(walk, number, 0, value);
}

static enum step step_by_evaluation(struct walk *walk, const struct cfi *cfi, uint64_t elf_address)
{
    struct cfi_row row;
    uint64_t cfa;
    if (!cfi_find_row(cfi, elf_address, &row) || !find_cfa(walk, &row.cfa, &cfa))
        return STEP_STUCK;
    struct registers caller = {0};
    register_set(&caller, REGISTER_SP, cfa);
    for (unsigned number = 0; number < REGISTER_COUNT; number++) {
        uint64_t value;
        if (recover(walk, number, &row.registers[number], cfa, &value))
            register_set(&caller, number, value);
    }
    if (!register_is_known(&caller, REGISTER_PC))
        return row.registers[REGISTER_PC].recovery == CFI_AT_OFFSET ? STEP_LACKS_MEMORY
                                                                    : STEP_STUCK;
    // vfork keeps its return address in a register, so the innermost frame may have no size.
    if (!row.is_signal_frame &&
        caller.value[REGISTER_SP] < walk->registers.value[REGISTER_SP] + walk->is_in_call)
        return STEP_STUCK;
    walk->registers = caller;
    walk->is_in_call = !row.is_signal_frame;
    return STEP_TO_CALLER;
}

enum step walk_step(struct walk *walk, const struct rule *rule, const struct cfi *cfi,
                    uint64_t elf_address)
{
    switch (rule->kind) {
    case RULE_DESCRIBED:
    case RULE_DERIVED:
    case RULE_FRAME_POINTER:
        return step_by_offsets(walk, rule);
    case RULE_INJECTED: {
        enum step step = step_by_offsets(walk, rule);
        walk->is_in_call &= step != STEP_TO_CALLER;
        return step;
    }
    case RULE_STACK_SWITCH:
        return rule->cfa_offset && step_by_offsets(walk, rule) == STEP_TO_CALLER ? STEP_TO_CALLER
                                                                                 : STEP_FINISHED;
    case RULE_AFTER_CLONE:
        return register_is_known(&walk->registers, REGISTER_RAX) &&
                       !walk->registers.value[REGISTER_RAX]
                   ? STEP_FINISHED
                   : step_by_offsets(walk, rule);
    case RULE_OUTERMOST:
    case RULE_PLANTED:
        return STEP_FINISHED;
    case RULE_SIGNAL_RETURN:
        return step_out_of_signal(walk);
    case RULE_EVALUATED:
        return step_by_evaluation(walk, cfi, elf_address);
    default:
        return STEP_STUCK;
    }
}

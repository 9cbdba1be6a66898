#include "machine/symbolic.h"

#include "binary/zydis.h"

#define NO_REGISTER REGISTER_COUNT
#define MAX_OFFSET (1 << 30)

static const struct value unknown = {VALUE_UNKNOWN};

bool symbolic_is_available(void)
{
    OWNED(error) *error = zydis_load();
    return !error;
}

void symbolic_init(struct symbolic_state *state, uint64_t pc)
{
    *state = (struct symbolic_state){.pc = pc};
    for (unsigned number = 0; number < REGISTER_PC; number++)
        state->registers[number] = (struct value){VALUE_SUM, number, 0};
}

// Only for whole 64-bit registers.
static unsigned register_number(ZydisRegister name)
{
    static const uint8_t first_eight[] = {REGISTER_RAX, REGISTER_RCX, REGISTER_RDX, REGISTER_RBX,
                                          REGISTER_SP,  REGISTER_FP,  REGISTER_RSI, REGISTER_RDI};
    if (name < ZYDIS_REGISTER_RAX || name > ZYDIS_REGISTER_R15)
        return NO_REGISTER;
    unsigned index = name - ZYDIS_REGISTER_RAX;
    return index < ARRAY_LENGTH(first_eight) ? first_eight[index] : index;
}

static struct value plus(struct value value, int64_t amount)
{
    if (value.kind != VALUE_SUM || amount <= -MAX_OFFSET || amount >= MAX_OFFSET ||
        llabs(value.offset + amount) >= MAX_OFFSET)
        return unknown;
    value.offset += (int32_t)amount;
    return value;
}

static struct value address_of(const struct symbolic_state *state,
                               const ZydisDecodedOperand *operand)
{
    unsigned base = register_number(operand->mem.base);
    if (base == NO_REGISTER || operand->mem.index != ZYDIS_REGISTER_NONE)
        return unknown;
    return plus(state->registers[base], operand->mem.disp.value);
}

static struct value load(const struct symbolic_state *state, struct value address)
{
    for (size_t i = 0; i < state->store_count; i++)
        if (value_equals(state->stores[i].address, address))
            return state->stores[i].value;
    if (address.kind != VALUE_SUM || state->store_count == MAX_STORES)
        return unknown;
    address.kind = VALUE_LOADED;
    return address;
}

// Only what a later load could restore a register from is worth a place.
static void store(struct symbolic_state *state, struct value address, struct value value)
{
    for (size_t i = 0; i < state->store_count; i++) {
        if (value_equals(state->stores[i].address, address)) {
            state->stores[i].value = value;
            return;
        }
    }
    bool restores =
        value.kind == VALUE_SUM && (value.base == REGISTER_SP || is_preserved(value.base));
    if (address.kind == VALUE_SUM && restores && state->store_count < MAX_STORES) {
        state->stores[state->store_count].address = address;
        state->stores[state->store_count++].value = value;
    }
}

static struct value read_operand(const struct symbolic_state *state,
                                 const ZydisDecodedOperand *operand)
{
    if (operand->size == 64 && operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
        return load(state, address_of(state, operand));
    if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
        return unknown;
    unsigned number = register_number(operand->reg.value);
    return number == NO_REGISTER ? unknown : state->registers[number];
}

static void write_operand(struct symbolic_state *state, const ZydisDecodedOperand *operand,
                          struct value value)
{
    value = operand->size == 64 ? value : unknown;
    if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
        store(state, address_of(state, operand), value);
    if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
        return;
    unsigned number = register_number(
        zydis.ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, operand->reg.value));
    if (number != NO_REGISTER)
        state->registers[number] = value;
    if (number == REGISTER_SP)
        state->pushed = unknown;
}

static void push(struct symbolic_state *state, struct value value)
{
    state->registers[REGISTER_SP] = plus(state->registers[REGISTER_SP], -WORD_SIZE);
    store(state, state->registers[REGISTER_SP], value);
    state->pushed = value;
}

static struct value pop(struct symbolic_state *state)
{
    struct value value = load(state, state->registers[REGISTER_SP]);
    state->pushed = unknown;
    state->registers[REGISTER_SP] = plus(state->registers[REGISTER_SP], WORD_SIZE);
    return value;
}

static void compute(struct symbolic_state *state, const ZydisDecodedInstruction *instruction,
                    const ZydisDecodedOperand *operands)
{
    const ZydisDecodedOperand *to = &operands[0], *from = &operands[1];
    switch (instruction->mnemonic) {
    case ZYDIS_MNEMONIC_PUSH:
        push(state, read_operand(state, to));
        return;
    case ZYDIS_MNEMONIC_POP:
        write_operand(state, to, pop(state));
        return;
    case ZYDIS_MNEMONIC_LEAVE:
        state->registers[REGISTER_SP] = state->registers[REGISTER_FP];
        state->registers[REGISTER_FP] = pop(state);
        return;
    case ZYDIS_MNEMONIC_MOV:
        write_operand(state, to, read_operand(state, from));
        return;
    case ZYDIS_MNEMONIC_LEA:
        write_operand(state, to, address_of(state, from));
        return;
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_SUB:
        if (from->type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
            break;
        int64_t amount = (int32_t)from->imm.value.s;
        write_operand(state, to,
                      plus(read_operand(state, to),
                           instruction->mnemonic == ZYDIS_MNEMONIC_ADD ? amount : -amount));
        return;
    default:
        break;
    }
    for (size_t i = 0; i < instruction->operand_count; i++)
        if (operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
            write_operand(state, &operands[i], unknown);
}

static bool is_in_table(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->mem.base == ZYDIS_REGISTER_RIP;
}

static enum flow jump(struct symbolic_state *state, const ZydisDecodedOperand *target,
                      bool follows_table_push)
{
    if (target->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
        state->pc += target->imm.value.u;
        return FLOW_ON;
    }
    // The dynamic loader's resolver takes two words off the stack.
    if (follows_table_push)
        state->registers[REGISTER_SP] = plus(state->registers[REGISTER_SP], 2 * (int64_t)WORD_SIZE);
    return is_in_table(target) ? FLOW_RETURN : FLOW_COMPUTED_JUMP;
}

static enum flow call(struct symbolic_state *state)
{
    for (unsigned number = 0; number < REGISTER_PC; number++)
        if (number != REGISTER_SP && !is_preserved(number))
            state->registers[number] = unknown;
    return FLOW_CALL;
}

enum flow symbolic_step(struct symbolic_state *state, struct code_reader reader,
                        uint64_t *branch_target)
{
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    if (!zydis_decode(reader.read(reader.source, state->pc), &instruction, operands))
        return FLOW_LOST;
    state->pc += instruction.length;
    bool follows_table_push = state->pushed_from_table;
    state->pushed_from_table = instruction.mnemonic == ZYDIS_MNEMONIC_PUSH && is_in_table(operands);
    switch (instruction.mnemonic) {
    case ZYDIS_MNEMONIC_RET:
        return FLOW_RETURN;
    case ZYDIS_MNEMONIC_JMP:
        return jump(state, operands, follows_table_push);
    case ZYDIS_MNEMONIC_CALL:
        return call(state);
    case ZYDIS_MNEMONIC_HLT:
    case ZYDIS_MNEMONIC_INT3:
    case ZYDIS_MNEMONIC_UD2:
        return FLOW_LOST;
    default:
        compute(state, &instruction, operands);
        *branch_target = state->pc + operands[0].imm.value.u;
        return instruction.meta.category == ZYDIS_CATEGORY_COND_BR &&
                       operands[0].type == ZYDIS_OPERAND_TYPE_IMMEDIATE
                   ? FLOW_BRANCH
                   : FLOW_ON;
    }
}

#include "translate/operands.h"

#include <string.h>

#include "translate/reading.h"
#include "translate/thread.h"

#define MODRM_REG 0x38
#define MODRM_WITH_OFFSET 0x80
#define SIB_ABSOLUTE 0x25

static bool is_relative(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
           (operand->mem.base == ZYDIS_REGISTER_RIP || operand->mem.base == ZYDIS_REGISTER_EIP);
}

static bool fits_32(uint64_t value)
{
    return (int64_t)value == (int32_t)value;
}

// The bits that extend an index and a base. Relative operands ignore them, so they may be set.
struct extensions {
    bool index, base;
};

static struct extensions extensions_of(const ZydisDecodedInstruction *decoded)
{
    switch (decoded->encoding) {
    case ZYDIS_INSTRUCTION_ENCODING_VEX:
        return (struct extensions){!decoded->raw.vex.X, !decoded->raw.vex.B};
    case ZYDIS_INSTRUCTION_ENCODING_EVEX:
        return (struct extensions){!decoded->raw.evex.X, !decoded->raw.evex.B};
    case ZYDIS_INSTRUCTION_ENCODING_XOP:
        return (struct extensions){!decoded->raw.xop.X, !decoded->raw.xop.B};
    default:
        return (struct extensions){decoded->raw.rex.X, decoded->raw.rex.B};
    }
}

static void emit_relative(struct translation *translation, uint64_t address)
{
    const struct instruction *instruction = translation->current;
    const ZydisDecodedInstruction *decoded = &instruction->decoded;
    size_t size = decoded->length, modrm = decoded->raw.modrm.offset, offset = modrm + 1;
    struct extensions extensions = extensions_of(decoded);
    uint8_t code[ZYDIS_MAX_INSTRUCTION_LENGTH];
    memcpy(code, instruction->bytes, size);
    uint64_t value = address - (uint64_t)(translation->at + size);
    if (fits_32(value)) {
        // It stays relative.
    } else if (fits_32(address) && !extensions.index && size < sizeof code) {
        memcpy(code + offset + 1, instruction->bytes + offset, size++ - offset);
        code[modrm] = (code[modrm] & MODRM_REG) | RSP;
        code[offset++] = SIB_ABSOLUTE;
        value = address;
    } else {
        register_set taken = instruction->used | GPR_BIT(RSP) | GPR_BIT(R12);
        enum gpr base = __builtin_ctz(~taken & (extensions.base ? 0xff00 : 0xff));
        borrow(translation, base);
        emit_constant(translation, base, address);
        code[modrm] = MODRM_WITH_OFFSET | (code[modrm] & MODRM_REG) | (base & 7);
        value = 0;
    }
    memcpy(code + offset, &value, sizeof(int32_t));
    emit_bytes(translation, code, size);
    give_back(translation);
}

void emit_copy(struct translation *translation)
{
    const struct instruction *instruction = translation->current;
    for (size_t i = 0; i < instruction->decoded.operand_count; i++) {
        const ZydisDecodedOperand *operand = &instruction->operands[i];
        if (is_relative(operand)) {
            emit_relative(translation, address_after(instruction) + operand->mem.disp.value);
            return;
        }
    }
    emit_bytes(translation, instruction->bytes, instruction->decoded.length);
}

// Zydis gives the stack pointer as it is before a push.
static int64_t stack_adjustment(const struct instruction *instruction,
                                const ZydisDecodedOperand *operand)
{
    if (operand->mem.base != ZYDIS_REGISTER_RSP)
        return 0;
    if (operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN)
        return operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE ? -(operand->size / 8) : 0;
    return instruction->decoded.mnemonic == ZYDIS_MNEMONIC_POP ? operand->size / 8 : 0;
}

// Without a segment's base. It may use `scratch`.
static struct place place_of(struct translation *translation, const ZydisDecodedOperand *operand,
                             enum gpr scratch)
{
    const struct instruction *instruction = translation->current;
    int64_t offset = operand->mem.disp.value + stack_adjustment(instruction, operand);
    enum gpr base = gpr_of(operand->mem.base), index = gpr_of(operand->mem.index);
    if (base != NO_GPR || index != NO_GPR)
        return AT_INDEX(base, index, index == NO_GPR ? 1 : operand->mem.scale ?: 1, offset);
    emit_constant(translation, scratch,
                  offset + (is_relative(operand) ? address_after(instruction) : 0));
    return AT(scratch, 0);
}

static void emit_address(struct translation *translation, const ZydisDecodedOperand *operand,
                         enum gpr result)
{
    bool is_narrow = translation->current->decoded.address_width == 32 &&
                     operand->mem.base != ZYDIS_REGISTER_RSP;
    emit_memory(translation, is_narrow ? OP_LEA & ~WIDE : OP_LEA, result,
                place_of(translation, operand, result));
}

void emit_operand_address(struct translation *translation, const ZydisDecodedOperand *operand,
                          enum gpr result)
{
    emit_reload(translation,
                GPR_BIT(gpr_of(operand->mem.base)) | GPR_BIT(gpr_of(operand->mem.index)));
    emit_address(translation, operand, result);
    if (operand->mem.segment != ZYDIS_REGISTER_FS)
        return;
    // The stack pointer's spill is free outside an emitted call.
    enum gpr other = result == RAX ? RCX : RAX;
    emit_memory(translation, OP_STORE, other, THREAD_FIELD(spills[RSP]));
    emit_memory(translation, OP_LOAD, other, THREAD_FIELD(fs_base));
    emit_memory(translation, OP_LEA, result, AT_INDEX(result, other, 1, 0));
    emit_memory(translation, OP_LOAD, other, THREAD_FIELD(spills[RSP]));
}

void emit_computed_target(struct translation *translation)
{
    const ZydisDecodedOperand *operand = translation->current->operands;
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
        emit_registers(translation, OP_LOAD, RAX, gpr_of(operand->reg.value));
    } else if (operand->mem.segment == ZYDIS_REGISTER_FS ||
               translation->current->decoded.address_width == 32) {
        emit_operand_address(translation, operand, RAX);
        emit_memory(translation, OP_LOAD, RAX, AT(RAX, 0));
    } else {
        emit_memory(translation, OP_LOAD, RAX, place_of(translation, operand, RAX));
    }
}

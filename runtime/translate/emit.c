#include "translate/emit.h"

#include <string.h>

#include "translate/cache.h"
#include "translate/switch.h"

#define GS_PREFIX 0x65
#define SPILL(gpr) IN_THREAD(offsetof(struct thread, spills) + sizeof(uint64_t) * (gpr))

void emit_bytes(struct translation *translation, const void *bytes, size_t size)
{
    // A jump will replace a stale block's first bytes, so no thread may be in the middle of them.
    if (translation->at == translation->start && size < JUMP_SIZE)
        translation->at = write_nops(translation->at, JUMP_SIZE);
    memcpy(translation->at, bytes, size);
    translation->at += size;
}

void emit_32(struct translation *translation, uint32_t immediate)
{
    emit_bytes(translation, &immediate, sizeof immediate);
}

static uint8_t *write_opcode(uint8_t *at, uint32_t opcode, unsigned reg, enum gpr index,
                             enum gpr base)
{
    unsigned rex = (opcode & WIDE ? 8 : 0) | (reg & 8) >> 1 | (index & 8) >> 2 | (base & 8) >> 3;
    if (rex)
        *at++ = 0x40 | rex;
    for (int shift = 16; shift >= 0; shift -= 8)
        if ((opcode & ~WIDE) >> shift || !shift)
            *at++ = (uint8_t)(opcode >> shift);
    return at;
}

void emit_memory(struct translation *translation, uint32_t opcode, unsigned reg, struct place place)
{
    uint8_t code[ZYDIS_MAX_INSTRUCTION_LENGTH], *at = code;
    if (place.is_in_thread)
        *at++ = GS_PREFIX;
    at = write_opcode(at, opcode, reg, place.index, place.base);
    bool has_base = place.base != NO_GPR, has_index = place.index != NO_GPR;
    bool is_short = has_base && place.offset == (int8_t)place.offset;
    bool has_offset = !is_short || place.offset || (place.base & 7) == RBP;
    bool has_sib = !has_base || has_index || (place.base & 7) == RSP;
    unsigned mode = !has_base || !has_offset ? 0 : is_short ? 1 : 2;
    *at++ = mode << 6 | (reg & 7) << 3 | (has_sib ? RSP : place.base & 7);
    if (has_sib)
        *at++ = __builtin_ctz(place.scale) << 6 | (has_index ? place.index & 7 : RSP) << 3 |
                (has_base ? place.base & 7 : RBP);
    memcpy(at, &place.offset, sizeof place.offset);
    emit_bytes(translation, code, at - code + (!has_offset ? 0 : is_short ? 1 : 4));
}

void emit_registers(struct translation *translation, uint32_t opcode, unsigned reg, enum gpr other)
{
    uint8_t code[ZYDIS_MAX_INSTRUCTION_LENGTH];
    uint8_t *at = write_opcode(code, opcode, reg, NO_GPR, other);
    *at++ = 0xc0 | (reg & 7) << 3 | (other & 7);
    emit_bytes(translation, code, at - code);
}

void emit_constant(struct translation *translation, enum gpr gpr, uint64_t value)
{
    if (value > UINT32_MAX && (int64_t)value == (int32_t)value) {
        emit_registers(translation, WIDE | 0xc7, 0, gpr);
        emit_32(translation, value);
        return;
    }
    uint8_t code[ZYDIS_MAX_INSTRUCTION_LENGTH];
    bool is_wide = value > UINT32_MAX;
    uint8_t *at = write_opcode(code, (is_wide ? WIDE : 0) | 0xb8 | (gpr & 7), 0, NO_GPR, gpr);
    memcpy(at, &value, sizeof value);
    emit_bytes(translation, code, at - code + (is_wide ? 8 : 4));
}

uint8_t *emit_jump(struct translation *translation, enum condition condition, const void *target)
{
    uint8_t *jump = translation->at;
    if (condition == ALWAYS)
        EMIT(translation, JUMP_OPCODE, 0, 0, 0, 0);
    else
        EMIT(translation, 0x0f, 0x80 | condition, 0, 0, 0, 0);
    if (target)
        jump_aim(jump, target);
    return jump;
}

void jump_aim(uint8_t *jump, const void *target)
{
    uint8_t *end = jump + JUMP_SIZE + (*jump == 0x0f);
    __asm__ volatile("movl %1, (%0)"
                     :
                     : "r"(end - 4), "r"((int32_t)((const uint8_t *)target - end))
                     : "memory");
}

uint8_t *emit_short_jump(struct translation *translation, enum short_jump kind)
{
    EMIT(translation, kind, 0);
    return translation->at;
}

void short_jump_land(struct translation *translation, uint8_t *jump)
{
    jump[-1] = (uint8_t)(translation->at - jump);
}

void emit_switch_stream(struct translation *translation)
{
    uint8_t *other = translation->aside;
    translation->aside = translation->at;
    translation->at = other;
    translation->is_cold = !translation->is_cold;
}

void emit_mark(struct translation *translation, bool is_boundary)
{
    if (translation->is_cold || !translation->count)
        return;
    const struct instruction *first = translation->instructions;
    const struct instruction *current = translation->current ?: first + translation->count - 1;
    bool is_after = !translation->current;
    struct mark mark = {translation->at - translation->start,
                        current->address - first->address +
                            (is_after ? current->decoded.length : 0),
                        translation->spilled, current->index + is_after, is_boundary};
    struct mark *next = translation->marks + translation->mark_count;
    if (translation->mark_count && next[-1].code_offset == mark.code_offset)
        next[-1] = mark;
    else if (translation->mark_count++ < MAX_BLOCK_MARKS)
        *next = mark;
    else
        fail("a tool borrowed too often in one block");
}

void borrow(struct translation *translation, enum gpr gpr)
{
    register_set bit = GPR_BIT(gpr), dead = translation->current ? translation->current->dead : 0;
    if (translation->borrowed & bit)
        return;
    translation->borrowed |= bit;
    if (dead & bit)
        return;
    emit_memory(translation, OP_STORE, gpr, SPILL(gpr));
    translation->spilled |= bit;
    emit_mark(translation, false);
}

enum gpr borrow_any(struct translation *translation)
{
    const struct instruction *current = translation->current;
    register_set open = ~(translation->borrowed | GPR_BIT(RSP));
    register_set choice = open & (current ? current->dead : 0);
    // RAX comes last, since the flags may need it.
    choice = choice & ~GPR_BIT(RAX) ?: current && current->has_dead_flags ? choice : 0;
    choice = choice ?: open & ~GPR_BIT(RAX) & ~(current ? current->used : 0);
    enum gpr gpr = __builtin_ctz(choice ?: open & ~GPR_BIT(RAX));
    borrow(translation, gpr);
    return gpr;
}

void borrow_flags(struct translation *translation)
{
    if (translation->has_borrowed_flags)
        return;
    translation->has_borrowed_flags = true;
    if (translation->current && translation->current->has_dead_flags)
        return;
    borrow(translation, RAX);
    EMIT(translation, 0x9f, 0x0f, 0x90, 0xc0); // lahf; seto %al
    emit_memory(translation, OP_STORE, RAX, THREAD_FIELD(spilled_flags));
    translation->has_saved_flags = true;
}

void emit_reload(struct translation *translation, register_set registers)
{
    for (unsigned rest = registers & translation->spilled; rest; rest &= rest - 1)
        emit_memory(translation, OP_LOAD, __builtin_ctz(rest), SPILL(__builtin_ctz(rest)));
}

void give_back(struct translation *translation)
{
    if (translation->has_saved_flags) {
        emit_memory(translation, OP_LOAD, RAX, THREAD_FIELD(spilled_flags));
        EMIT(translation, 0x04, 0x7f, 0x9e); // add $127, %al; sahf
    }
    bool has_spills = translation->spilled;
    emit_reload(translation, translation->spilled);
    translation->borrowed = translation->spilled = 0;
    translation->has_borrowed_flags = translation->has_saved_flags = false;
    if (has_spills)
        emit_mark(translation, false);
}

void emit_call(struct translation *translation, emitted_callee *function, uint64_t constant,
               enum gpr value)
{
    if (value != NO_GPR)
        emit_memory(translation, OP_STORE, value, THREAD_FIELD(value));
    emit_memory(translation, OP_STORE, RSP, SPILL(RSP));
    emit_memory(translation, OP_LOAD, RSP, THREAD_FIELD(stack_top));
    EMIT(translation, 0x50, 0x56); // push %rax; push %rsi
    emit_constant(translation, RAX, (uint64_t)function);
    emit_constant(translation, RSI, constant);
    EMIT(translation, CALL_OPCODE, 0, 0, 0, 0);
    jump_aim(translation->at - JUMP_SIZE, cache_gates.call);
    EMIT(translation, 0x5e, 0x58);
    emit_memory(translation, OP_LOAD, RSP, SPILL(RSP));
}

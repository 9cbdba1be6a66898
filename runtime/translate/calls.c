#include "translate/calls.h"

#include "translate/cache.h"
#include "translate/exits.h"
#include "translate/paths.h"
#include "translate/reading.h"

#define OPEN_CALL(base, field) AT(base, offsetof(struct open_call, field))

void emit_increment(struct translation *translation, struct place word, enum gpr scratch)
{
    emit_memory(translation, OP_LOAD, scratch, word);
    emit_memory(translation, OP_LEA, scratch, AT(scratch, 1));
    emit_memory(translation, OP_STORE, scratch, word);
}

uint8_t *emit_jump_if_rcx_zero(struct translation *translation, const void *target)
{
    uint8_t *if_zero = emit_short_jump(translation, SHORT_IF_RCX_ZERO);
    uint8_t *otherwise = emit_short_jump(translation, SHORT_ALWAYS);
    short_jump_land(translation, if_zero);
    uint8_t *jump = emit_jump(translation, ALWAYS, target);
    short_jump_land(translation, otherwise);
    return jump;
}

void emit_push_of_call(struct translation *translation)
{
    uint64_t return_address = address_after(translation->current);
    enum gpr scratch = translation->borrowed & GPR_BIT(RAX) ? RDX : RAX;
    EMIT(translation, CALL_OPCODE, 0, 0, 0, 0);
    uint8_t *return_code = translation->at;
    emit_link(translation, ALWAYS, return_address, translation->routine);
    jump_aim(return_code - JUMP_SIZE, translation->at);
    borrow(translation, scratch);
    borrow(translation, RCX);
    emit_constant(translation, scratch, return_address);
    emit_memory(translation, OP_STORE, scratch, AT(RSP, 0));
    if (translation->current->operands[0].type == ZYDIS_OPERAND_TYPE_IMMEDIATE &&
        direct_target(translation->current) == return_address)
        return;
    emit_memory(translation, OP_LOAD, RCX, THREAD_FIELD(top_call));
    emit_memory(translation, OP_LEA, RCX, AT(RCX, sizeof(struct open_call)));
    emit_memory(translation, OP_STORE, RCX, THREAD_FIELD(top_call));
    emit_memory(translation, OP_STORE, RSP, OPEN_CALL(RCX, slot));
    emit_memory(translation, OP_STORE, scratch, OPEN_CALL(RCX, return_address));
    EMIT(translation, 0x48, 0x8d, scratch << 3 | RBP); // lea return_code(%rip)
    emit_32(translation, return_code - translation->at - sizeof(uint32_t));
    emit_memory(translation, OP_STORE, scratch, OPEN_CALL(RCX, return_code));
    emit_memory(translation, OP_LOAD, scratch, THREAD_FIELD(path));
    emit_memory(translation, OP_STORE, scratch, OPEN_CALL(RCX, path));
}

static void take_step(struct thread *thread, uint64_t constant, uint64_t unused)
{
    const struct path_step *step = (const struct path_step *)constant;
    int64_t *remembered = path_slot(thread, thread->path, step->slot);
    path_follow(thread, step);
    *remembered = (int64_t)thread->path;
}

void emit_step(struct translation *translation, struct routine_record *from,
               struct code_position site, uint64_t target, enum path_entry entry)
{
    struct path_step *step = memory_take(sizeof *step);
    *step = (struct path_step){routine_at(target), site, entry, routine_add_slot(from)};
    struct slot_place place = slot_place_of(step->slot);
    borrow(translation, RAX);
    borrow(translation, RCX);
    emit_memory(translation, OP_LOAD, RCX, THREAD_FIELD(path));
    uint8_t *lacks_group = NULL;
    if (place.group >= 0) {
        emit_memory(translation, OP_LOAD, RCX,
                    AT(RCX, offsetof(struct path_record, groups) + 8UL * place.group));
        lacks_group = emit_short_jump(translation, SHORT_IF_RCX_ZERO);
    }
    size_t first = place.group < 0 ? offsetof(struct path_record, slots) : 0;
    emit_memory(translation, OP_LOAD, RCX, AT(RCX, first + 8UL * place.index));
    uint8_t *lacks_path = emit_short_jump(translation, SHORT_IF_RCX_ZERO);
    emit_memory(translation, OP_STORE, RCX, THREAD_FIELD(path));
    emit_increment(translation, AT(RCX, offsetof(struct path_record, calls)), RAX);
    register_set borrowed = translation->spilled;
    give_back(translation);
    uint8_t *onward = emit_link(translation, ALWAYS, target, step->routine);

    if (lacks_group)
        short_jump_land(translation, lacks_group);
    short_jump_land(translation, lacks_path);
    emit_jump(translation, ALWAYS, translation->aside);
    emit_switch_stream(translation);
    emit_call(translation, take_step, (uint64_t)step, NO_GPR);
    translation->spilled = borrowed;
    give_back(translation);
    emit_jump(translation, ALWAYS, onward);
    emit_switch_stream(translation);
}

void emit_return(struct translation *translation)
{
    const struct instruction *instruction = translation->current;
    borrow(translation, RAX);
    borrow(translation, RCX);
    emit_memory(translation, OP_LOAD, RCX, AT(RSP, 0));
    emit_memory(translation, OP_LOAD, RAX, THREAD_FIELD(top_call));
    emit_memory(translation, OP_LOAD, RAX, OPEN_CALL(RAX, return_address));
    emit_registers(translation, WIDE | 0xf7, 2, RCX); // not
    emit_memory(translation, OP_LEA, RCX, AT_INDEX(RCX, RAX, 1, 1));
    uint8_t *is_expected = emit_short_jump(translation, SHORT_IF_RCX_ZERO);
    emit_jump(translation, ALWAYS, translation->aside);

    emit_switch_stream(translation);
    emit_reload(translation, translation->spilled);
    bool pops_more = instruction->operands[0].type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
    emit_exit(translation, exit_create((struct exit){
                               EXIT_RETURN, pops_more ? instruction->operands[0].imm.value.u : 0}));
    emit_switch_stream(translation);

    short_jump_land(translation, is_expected);
    emit_memory(translation, OP_LOAD, RAX, THREAD_FIELD(top_call));
    emit_memory(translation, OP_LOAD, RCX, OPEN_CALL(RAX, return_code));
    emit_memory(translation, OP_STORE, RCX, AT(RSP, 0));
    emit_memory(translation, OP_LOAD, RCX, OPEN_CALL(RAX, path));
    emit_memory(translation, OP_STORE, RCX, THREAD_FIELD(path));
    emit_memory(translation, OP_LEA, RAX, AT(RAX, -(int)sizeof(struct open_call)));
    emit_memory(translation, OP_STORE, RAX, THREAD_FIELD(top_call));
    give_back(translation);
    emit_bytes(translation, instruction->bytes, instruction->decoded.length);
}

bool is_tail_call(const struct routine_record *routine, uint64_t target)
{
    return target != routine->entry && (is_function_start(target) || is_stub_at(target));
}

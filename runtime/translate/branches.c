#include "translate/branches.h"

#include "translate/calls.h"
#include "translate/computed.h"
#include "translate/decoder.h"
#include "translate/exits.h"
#include "translate/operands.h"
#include "translate/reading.h"
#include "translate/tool.h"

static void emit_way(struct translation *translation, bool is_taken, uint64_t target)
{
    FOR_EACH_TOOL_WITH(tool, instrument_branch)
    {
        (*tool)->instrument_branch(translation, is_taken);
        give_back(translation);
    }
    emit_link(translation, ALWAYS, target, translation->routine);
}

static void emit_branch(struct translation *translation)
{
    const struct instruction *instruction = translation->current;
    const ZydisDecodedInstruction *decoded = &instruction->decoded;
    // jrcxz and the loops have no long form.
    bool is_short_only = (decoded->opcode & 0xf0) == 0xe0, is_watched = false;
    enum condition condition = decoded->opcode & 0x0f;
    FOR_EACH_TOOL_WITH(tool, instrument_branch)
    is_watched = true;
    if (!is_short_only && !is_watched) {
        emit_link(translation, condition, direct_target(instruction), translation->routine);
        emit_link(translation, ALWAYS, address_after(instruction), translation->routine);
        return;
    }
    uint8_t *to_untaken;
    if (is_short_only) {
        emit_bytes(translation, instruction->bytes, decoded->length);
        uint8_t *to_taken = translation->at;
        to_untaken = emit_jump(translation, ALWAYS, NULL);
        short_jump_land(translation, to_taken);
    } else {
        to_untaken = emit_jump(translation, condition ^ 1, NULL);
    }
    emit_way(translation, true, direct_target(instruction));
    jump_aim(to_untaken, translation->at);
    emit_way(translation, false, address_after(instruction));
}

static void emit_direct(struct translation *translation, bool is_call)
{
    const struct instruction *instruction = translation->current;
    uint64_t target = direct_target(instruction);
    struct routine_record *routine = translation->routine;
    if (is_call)
        emit_push_of_call(translation);
    // A call of the next instruction only asks where it is.
    if (is_call ? target != address_after(instruction) : is_tail_call(routine, target)) {
        emit_step(translation, routine, site_of(instruction), target,
                  is_call ? ENTERED_BY_CALL : ENTERED_BY_JUMP);
        return;
    }
    give_back(translation);
    emit_link(translation, ALWAYS, target, routine);
}

static void emit_service(struct translation *translation, enum exit_kind kind)
{
    struct exit *exit = exit_create((struct exit){kind, address_after(translation->current)});
    emit_exit(translation, exit);
    exit->jump = emit_link(translation, ALWAYS, exit->target, translation->routine);
}

void emit_ending(struct translation *translation)
{
    const struct instruction *instruction = translation->current;
    enum flow flow = flow_of(instruction);
    switch (flow) {
    case FLOW_ON:
    case FLOW_TRAP:
        emit_copy(translation);
        translation->current = NULL;
        emit_mark(translation, true);
        emit_link(translation, ALWAYS, address_after(instruction), translation->routine);
        break;
    case FLOW_BRANCH:
        emit_branch(translation);
        break;
    case FLOW_JUMP:
    case FLOW_CALL:
        if (instruction->operands[0].type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
            emit_direct(translation, flow == FLOW_CALL);
        else
            emit_computed(translation, flow == FLOW_CALL);
        break;
    case FLOW_RETURN:
        emit_return(translation);
        break;
    case FLOW_TRANSACTION: // any may be aborted, and this one is
        emit_constant(translation, RAX, 0);
        emit_link(translation, ALWAYS, direct_target(instruction), translation->routine);
        break;
    case FLOW_SYSTEM_CALL:
    case FLOW_REQUEST:
        emit_service(translation, flow == FLOW_REQUEST ? EXIT_REQUEST : EXIT_SYSTEM_CALL);
        break;
    case FLOW_UNSUPPORTED:
        emit_exit(translation, exit_create((struct exit){
                                   EXIT_UNSUPPORTED, instruction->address,
                                   .name = decoder_mnemonic(instruction->decoded.mnemonic)}));
    }
}

#include "translate/tools/cache_string.h"

#include "translate/memory.h"
#include "translate/tools/cache_ring.h"

#define STRING_WORDS 4

// It fits the constant of an emitted call.
union string_form {
    uint64_t constant;
    struct {
        uint8_t element_size, instruction;
        bool has_source : 1, has_destination : 1, writes : 1;
        bool compares : 1, while_equal : 1, is_downward : 1;
        bool has_short_addresses : 1, is_first_access : 1;
    };
};

// How many elements a comparison will look at.
static uint64_t count_compared(union string_form form, const struct varying_access *access,
                               uint64_t accumulator, int64_t step)
{
    uint64_t count = 0;
    uint64_t sought = accumulator & UINT64_MAX >> (64 - 8 * form.element_size), found = 0;
    while (count < access->string.count) {
        uint64_t offset = count * step;
        if ((form.has_source &&
             !guest_read(&sought, access->string.source + offset, form.element_size)) ||
            !guest_read(&found, access->string.destination + offset, form.element_size))
            break;
        count++;
        if ((sought == found) != form.while_equal)
            break;
    }
    return count;
}

static void trace_string(struct thread *thread, uint64_t constant, uint64_t value)
{
    union string_form form = {constant};
    uint64_t width = form.has_short_addresses ? UINT32_MAX : UINT64_MAX;
    bool is_downward = form.is_downward;
    struct trace_writer *writer = writer_of(thread);
    struct varying_access *access = (struct varying_access *)(writer->access + 1);
    access->shape = (struct varying_shape){
        VARYING_STRING, (form.writes ? VARYING_WRITES : 0) | (is_downward ? VARYING_DOWNWARD : 0),
        STRING_WORDS};
    access->string.source = form.has_source ? writer->string.source & width : 0;
    access->string.destination = form.has_destination ? writer->string.destination & width : 0;
    access->string.count = writer->string.count & width;
    if (form.compares)
        access->string.count = count_compared(form, access, writer->string.accumulator,
                                              is_downward ? -form.element_size : form.element_size);
    writer->access[1 + STRING_WORDS] = ACCESS_END;
    *writer->access = access_tag(ACCESS_VARYING, form.element_size, form.instruction) |
                      (uint64_t)form.is_first_access << ACCESS_STARTS_BLOCK_SHIFT;
    writer->access += 1 + STRING_WORDS;
}

// The ABI keeps the direction flag clear, so code sets it just before the instruction that needs
// it.
static bool runs_downward(const struct translation *translation, unsigned index)
{
    while (index--) {
        ZydisMnemonic mnemonic = translation->instructions[index].decoded.mnemonic;
        if (mnemonic == ZYDIS_MNEMONIC_STD || mnemonic == ZYDIS_MNEMONIC_CLD)
            return mnemonic == ZYDIS_MNEMONIC_STD;
    }
    return false;
}

void string_emit_trace(struct translation *translation, const struct instruction *instruction,
                       const struct work *work, bool is_first_access)
{
    const ZydisDecodedInstruction *decoded = &instruction->decoded;
    union string_form form = {.element_size = work->element_size,
                              .instruction = instruction->index,
                              .writes = work->shape.flags & VARYING_WRITES,
                              .compares = decoded->attributes & ZYDIS_ATTRIB_ACCEPTS_REPE,
                              .while_equal = decoded->attributes & ZYDIS_ATTRIB_HAS_REPE,
                              .has_short_addresses = decoded->address_width == 32,
                              .is_downward = runs_downward(translation, instruction->index),
                              .is_first_access = is_first_access};
    for (unsigned i = 0; i < decoded->operand_count; i++) {
        const ZydisDecodedOperand *operand = &instruction->operands[i];
        if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY)
            continue;
        bool is_source =
            operand->mem.base == ZYDIS_REGISTER_RSI || operand->mem.base == ZYDIS_REGISTER_ESI;
        form.has_source |= is_source;
        form.has_destination |= !is_source;
    }
    emit_memory(translation, OP_STORE, RSI, WRITER_FIELD(string.source));
    emit_memory(translation, OP_STORE, RDI, WRITER_FIELD(string.destination));
    emit_memory(translation, OP_STORE, RCX, WRITER_FIELD(string.count));
    emit_memory(translation, OP_STORE, RAX, WRITER_FIELD(string.accumulator));
    emit_call(translation, trace_string, form.constant, NO_GPR);
}

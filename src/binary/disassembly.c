#include "binary/disassembly.h"

#include "base/text.h"
#include "binary/zydis.h"

// As objdump writes it, as far as Zydis allows.
static void init_formatter(ZydisFormatter *formatter, enum assembly_syntax syntax)
{
    static const struct {
        ZydisFormatterProperty property;
        ZyanUPointer value;
    } style[] = {
        {ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE},
        {ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE, ZYDIS_PADDING_DISABLED},
        {ZYDIS_FORMATTER_PROP_DISP_PADDING, ZYDIS_PADDING_DISABLED},
        {ZYDIS_FORMATTER_PROP_IMM_PADDING, ZYDIS_PADDING_DISABLED},
        {ZYDIS_FORMATTER_PROP_FORCE_RELATIVE_RIPREL, ZYAN_TRUE},
    };
    zydis.ZydisFormatterInit(formatter, syntax == SYNTAX_INTEL ? ZYDIS_FORMATTER_STYLE_INTEL
                                                               : ZYDIS_FORMATTER_STYLE_ATT);
    for (size_t i = 0; i < ARRAY_LENGTH(style); i++)
        zydis.ZydisFormatterSetProperty(formatter, style[i].property, style[i].value);
}

static enum transfer transfer_of(const ZydisDecodedInstruction *decoded)
{
    switch (decoded->meta.category) {
    case ZYDIS_CATEGORY_CALL:
        return TRANSFER_CALL;
    case ZYDIS_CATEGORY_COND_BR:
    case ZYDIS_CATEGORY_UNCOND_BR:
        return TRANSFER_JUMP;
    default:
        return TRANSFER_NONE;
    }
}

// Zydis spells the size of a vector after some AT&T mnemonics, as in `vmovdqu64y`, even where a
// register shows it.
static void drop_vector_suffix(char *text, const char *mnemonic)
{
    char *suffix = text_starts_with(text, mnemonic) ? text + strlen(mnemonic) : NULL;
    if (suffix && *suffix >= 'x' && *suffix <= 'z' &&
        strstr(suffix, (const char[]){'%', *suffix, 'm', 'm', '\0'}))
        memmove(suffix, suffix + 1, strlen(suffix));
}

void disassemble(struct bytes code, uint64_t address, enum assembly_syntax syntax,
                 struct disassembled *instruction)
{
    *instruction = (struct disassembled){.size = 1, .text = "(bad)"};
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    if (!zydis_decode(code, &decoded, operands))
        return;
    instruction->size = decoded.length;
    instruction->transfer = transfer_of(&decoded);
    if (instruction->transfer && decoded.operand_count_visible &&
        operands->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && operands->imm.is_relative)
        instruction->target = address + decoded.length + operands->imm.value.u;
    ZydisFormatter formatter;
    init_formatter(&formatter, syntax);
    zydis.ZydisFormatterFormatInstruction(&formatter, &decoded, operands,
                                          decoded.operand_count_visible, instruction->text,
                                          sizeof instruction->text, address, NULL);
    drop_vector_suffix(instruction->text, zydis.ZydisMnemonicGetString(decoded.mnemonic));
}

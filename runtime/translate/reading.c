#include "translate/reading.h"

#include <signal.h>
#include <string.h>

#include "translate/decoder.h"
#include "translate/memory.h"
#include "translate/shared.h"

#define MAX_BLOCK_SIZE 256
#define ARITHMETIC_FLAGS 0x8d5

// Four rotations of RDI that come to nothing, and `xchg %rbx, %rbx`.
static const uint8_t request[REQUEST_SIZE] = {0x48, 0xc1, 0xc7, 0x03, 0x48, 0xc1, 0xc7,
                                              0x0d, 0x48, 0xc1, 0xc7, 0x3d, 0x48, 0xc1,
                                              0xc7, 0x33, 0x48, 0x87, 0xdb};

// A copy, so that a change meanwhile is noticed. It starts with room to look back for a request.
static uint8_t copy[REQUEST_SIZE + MAX_BLOCK_SIZE + ZYDIS_MAX_INSTRUCTION_LENGTH];

enum gpr gpr_of(ZydisRegister reg)
{
    if (reg >= ZYDIS_REGISTER_AX && reg <= ZYDIS_REGISTER_R15)
        return (reg - ZYDIS_REGISTER_AX) % 16;
    if (reg >= ZYDIS_REGISTER_AL && reg <= ZYDIS_REGISTER_R15B)
        return reg - (reg < ZYDIS_REGISTER_AH ? ZYDIS_REGISTER_AL : ZYDIS_REGISTER_AH);
    return NO_GPR;
}

static bool needs_gs(const struct instruction *instruction)
{
    const ZydisDecodedInstruction *decoded = &instruction->decoded;
    for (size_t i = 0; i < decoded->operand_count; i++) {
        const ZydisDecodedOperand *operand = &instruction->operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY
                ? operand->mem.segment == ZYDIS_REGISTER_GS &&
                      decoded->mnemonic != ZYDIS_MNEMONIC_NOP
                : operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
                      operand->reg.value == ZYDIS_REGISTER_GS &&
                      operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
            return true;
    }
    return false;
}

enum flow flow_of(const struct instruction *instruction)
{
    const ZydisDecodedInstruction *decoded = &instruction->decoded;
    if (decoded->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR || needs_gs(instruction))
        return FLOW_UNSUPPORTED;
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_JMP:
        return FLOW_JUMP;
    case ZYDIS_MNEMONIC_CALL:
        return FLOW_CALL;
    case ZYDIS_MNEMONIC_RET:
        return FLOW_RETURN;
    case ZYDIS_MNEMONIC_SYSCALL:
        return FLOW_SYSTEM_CALL;
    case ZYDIS_MNEMONIC_XBEGIN:
        return FLOW_TRANSACTION;
    case ZYDIS_MNEMONIC_XEND:
        return FLOW_ON;
    case ZYDIS_MNEMONIC_XCHG:
        return memcmp(instruction->bytes + decoded->length - REQUEST_SIZE, request, REQUEST_SIZE)
                   ? FLOW_ON
                   : FLOW_REQUEST;
    case ZYDIS_MNEMONIC_INT:
        return instruction->operands[0].imm.value.u == 0x80 ? FLOW_UNSUPPORTED : FLOW_TRAP;
    case ZYDIS_MNEMONIC_INT1:
    case ZYDIS_MNEMONIC_INT3:
    case ZYDIS_MNEMONIC_UD2:
    case ZYDIS_MNEMONIC_HLT:
        return FLOW_TRAP;
    case ZYDIS_MNEMONIC_IRET:
    case ZYDIS_MNEMONIC_IRETD:
    case ZYDIS_MNEMONIC_IRETQ:
    case ZYDIS_MNEMONIC_SYSENTER:
    case ZYDIS_MNEMONIC_RDGSBASE:
    case ZYDIS_MNEMONIC_WRGSBASE:
        return FLOW_UNSUPPORTED;
    default:
        return decoded->meta.category == ZYDIS_CATEGORY_COND_BR ? FLOW_BRANCH : FLOW_ON;
    }
}

// What an instruction does to the registers and flags before it.
struct effect {
    register_set read, replaced;
    bool may_fault, replaces_flags;
};

static struct effect effect_of(struct instruction *instruction)
{
    const ZydisDecodedOperand *operands = instruction->operands;
    ZydisMnemonic mnemonic = instruction->decoded.mnemonic;
    struct effect effect = {0};
    register_set first = 0;
    for (size_t i = 0; i < instruction->decoded.operand_count; i++) {
        if (operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY) {
            effect.read |=
                GPR_BIT(gpr_of(operands[i].mem.base)) | GPR_BIT(gpr_of(operands[i].mem.index));
            effect.may_fault |= operands[i].mem.type != ZYDIS_MEMOP_TYPE_AGEN;
        } else if (operands[i].type == ZYDIS_OPERAND_TYPE_REGISTER) {
            *(i ? &effect.read : &first) |= GPR_BIT(gpr_of(operands[i].reg.value));
        }
    }
    instruction->used = effect.read | first;
    register_set whole = first && operands[0].size >= 32 ? first : 0;
    switch (mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_MOVZX:
    case ZYDIS_MNEMONIC_MOVSX:
    case ZYDIS_MNEMONIC_MOVSXD:
    case ZYDIS_MNEMONIC_LEA:
        effect.replaced = whole;
        break;
    case ZYDIS_MNEMONIC_XOR:
        if (whole && !effect.may_fault && effect.read == whole)
            return (struct effect){.replaced = whole, .replaces_flags = true};
        __attribute__((fallthrough));
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_SUB:
    case ZYDIS_MNEMONIC_AND:
    case ZYDIS_MNEMONIC_OR:
    case ZYDIS_MNEMONIC_NEG:
    case ZYDIS_MNEMONIC_CMP:
    case ZYDIS_MNEMONIC_TEST:
        effect.replaces_flags = true;
        break;
    case ZYDIS_MNEMONIC_COMISD:
    case ZYDIS_MNEMONIC_UCOMISD:
        effect.replaces_flags = true;
        __attribute__((fallthrough));
    default:
        effect.may_fault = true;
    }
    effect.read |= first & ~effect.replaced;
    return effect;
}

// A fault's handler may go on elsewhere, as a virtual machine's does, so it keeps registers alive.
static void find_dead_values(struct translation *translation)
{
    register_set dead = 0;
    bool has_dead_flags = false;
    for (unsigned i = translation->count; i--;) {
        struct instruction *instruction = &translation->instructions[i];
        struct effect effect = effect_of(instruction);
        const ZydisAccessedFlags *flags = instruction->decoded.cpu_flags;
        dead = effect.may_fault ? 0 : (dead | effect.replaced) & ~effect.read & ~GPR_BIT(RSP);
        has_dead_flags = effect.replaces_flags ||
                         (has_dead_flags && !(flags && flags->tested & ARITHMETIC_FLAGS));
        instruction->dead = dead;
        instruction->has_dead_flags = has_dead_flags;
    }
}

// It touches no page that the program would not: a fault is fatal while SIGSEGV is blocked.
static size_t copy_code(const struct region *region, uint64_t address)
{
    uint8_t *code = copy + REQUEST_SIZE;
    uint64_t page = address & -PAGE;
    size_t before = MIN(REQUEST_SIZE, address - (region->may_change ? page : region->start));
    size_t size = MIN(sizeof copy - REQUEST_SIZE, page + PAGE - address);
    memset(copy, 0, REQUEST_SIZE);
    if (!guest_read(code - before, address - before, before + size))
        return 0;
    bool goes_on = size < ZYDIS_MAX_INSTRUCTION_LENGTH && region_at(page + PAGE) &&
                   guest_read(code + size, page + PAGE, ZYDIS_MAX_INSTRUCTION_LENGTH);
    return size + (goes_on ? ZYDIS_MAX_INSTRUCTION_LENGTH : 0);
}

static int refuse(const struct instruction *instruction, size_t size, ZyanStatus status)
{
    if (!size || status == ZYDIS_STATUS_NO_MORE_DATA)
        return SIGSEGV;
    uint64_t start = 0;
    for (size_t i = 0; i < MIN(size, sizeof start); i++)
        start = start << 8 | instruction->bytes[i];
    remark("the bytes ", HEX(start), " at 0x", HEX(instruction->address),
           " are no instruction that Zydis knows, so the program got SIGILL");
    return SIGILL;
}

int read_block(struct translation *translation, const struct region *region, uint64_t address)
{
    size_t size = copy_code(region, address), offset = 0;
    ZyanStatus status = ZYAN_STATUS_SUCCESS;
    decoder_enter();
    while (translation->count < MAX_BLOCK_INSTRUCTIONS && offset < MIN(size, MAX_BLOCK_SIZE) &&
           address + offset < region->end) {
        struct instruction *instruction = &translation->instructions[translation->count];
        instruction->address = address + offset;
        instruction->position = region_position(region, address + offset);
        instruction->index = translation->count;
        instruction->bytes = copy + REQUEST_SIZE + offset;
        status = decoder_decode(instruction, size - offset);
        if (ZYAN_FAILED(status))
            break;
        translation->count++;
        offset += instruction->decoded.length;
        if (flow_of(instruction) != FLOW_ON)
            break;
    }
    decoder_leave();
    find_dead_values(translation);
    return translation->count ? 0 : refuse(translation->instructions, size, status);
}

#include "collect/probe/providers/branches.h"

#include "binary/symbol_table.h"
#include "binary/zydis.h"
#include "collect/probe/wire.h"
#include "unwind/rule.h"

#define MAX_PIECES 16
#define LOCK_PREFIX 0xf0

struct decoded {
    uint64_t address;
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

struct addresses {
    VECTOR_FIELDS(uint64_t);
};

struct reading {
    const struct module_file *file;
    struct branches *branches;
    struct range pieces[MAX_PIECES]; // the function, and then its cold parts
    size_t piece_count;
    struct addresses starts, targets; // of instructions, and of the jumps among them
};

static bool decode(const struct module_file *file, uint64_t address, struct decoded *decoded)
{
    struct bytes code = image_bytes_at(file->image, address);
    decoded->address = address;
    return code.size && zydis_decode(code, &decoded->instruction, decoded->operands);
}

// The kernel refuses some instructions, and has mistaken vector instructions for jumps.
static bool can_be_probed(const ZydisDecodedInstruction *instruction)
{
    static const uint8_t lock_and_segments[] = {LOCK_PREFIX, 0x26, 0x2e, 0x36, 0x3e};
    for (size_t i = 0; i < instruction->raw.prefix_count; i++)
        if (memchr(lock_and_segments, instruction->raw.prefixes[i].value, sizeof lock_and_segments))
            return false;
    ZydisInstructionCategory category = instruction->meta.category;
    return instruction->encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY &&
           category != ZYDIS_CATEGORY_INTERRUPT && category != ZYDIS_CATEGORY_IO &&
           category != ZYDIS_CATEGORY_IOSTRINGOP &&
           !(instruction->attributes & ZYDIS_ATTRIB_IS_PRIVILEGED);
}

static bool writes_only_vectors(const struct decoded *decoded)
{
    for (size_t i = 0; i < decoded->instruction.operand_count; i++) {
        const ZydisDecodedOperand *operand = &decoded->operands[i];
        if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE &&
            (operand->type != ZYDIS_OPERAND_TYPE_REGISTER ||
             operand->reg.value < ZYDIS_REGISTER_XMM0 || operand->reg.value > ZYDIS_REGISTER_ZMM31))
            return false;
    }
    return decoded->instruction.encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY;
}

const char *find_entry(const struct module_file *file, const struct module_function *function,
                       const struct branches *branches, uint64_t *address)
{
    struct decoded decoded;
    *address = function->address;
    while (decode(file, *address, &decoded)) {
        if (can_be_probed(&decoded.instruction))
            return NULL;
        *address += decoded.instruction.length;
        if (!writes_only_vectors(&decoded) || *address >= branches->first_target)
            break;
    }
    return "the kernel cannot probe its first instruction";
}

static uint64_t address_taken(const struct decoded *decoded)
{
    const ZydisDecodedOperand *source = &decoded->operands[1];
    if (decoded->instruction.mnemonic == ZYDIS_MNEMONIC_LEA &&
        source->mem.base == ZYDIS_REGISTER_RIP)
        return decoded->address + decoded->instruction.length + source->mem.disp.value;
    return decoded->instruction.mnemonic == ZYDIS_MNEMONIC_MOV &&
                   source->type == ZYDIS_OPERAND_TYPE_IMMEDIATE
               ? source->imm.value.u
               : 0;
}

void find_versions(const struct module_file *file, const struct module_function *chooser,
                   struct module_functions *versions)
{
    size_t first = versions->count;
    bool has_choice = false;
    bool may_move = file->image->segments.count && !file->image->segments.items->address;
    struct decoded decoded;
    for (uint64_t at = chooser->address;
         at < chooser->address + chooser->size && decode(file, at, &decoded);
         at += decoded.instruction.length) {
        struct range code;
        uint64_t address = address_taken(&decoded);
        bool is_number = decoded.instruction.mnemonic != ZYDIS_MNEMONIC_LEA && may_move;
        if (is_number || !find_unwind_entry(file->image, address, &code) || code.start != address)
            continue;
        vector_push(versions, {chooser->symbol, chooser->name, address, code.end - address,
                               chooser->is_global});
        has_choice |= address != versions->items[first].address;
    }
    // One alone is a fallback for code that lies elsewhere, as in the vDSO.
    if (!has_choice) {
        versions->count = first;
        vector_push(versions, *chooser);
    }
}

static bool is_inside(const struct reading *reading, uint64_t address)
{
    for (const struct range *piece = reading->pieces;
         piece < reading->pieces + reading->piece_count; piece++)
        if (address >= piece->start && address < piece->end)
            return true;
    return false;
}

// A jump from a function that still has its frame is no call. False if nothing is known.
static bool has_frame(const struct module_file *file, uint64_t address)
{
    struct go_frame frame;
    if (go_table_frame(&file->go, address, &frame))
        return frame.size;
    struct rule rule = rule_from_cfi(&file->image->eh_frame, address);
    return rule.kind == RULE_EVALUATED ||
           (rule.kind == RULE_DESCRIBED &&
            (rule.base_register != REGISTER_SP || rule.cfa_offset != WORD_SIZE));
}

static const char *add_branch(struct reading *reading, const struct decoded *decoded,
                              struct branch branch)
{
    branch.address = decoded->address;
    vector_push(reading->branches, branch);
    return can_be_probed(&decoded->instruction) ? NULL
                                                : "the kernel cannot probe one of its ways out";
}

static const char *add_piece(struct reading *reading, uint64_t address,
                             const struct module_function *symbol)
{
    struct range piece = {0};
    if (symbol)
        piece = (struct range){symbol->address, symbol->address + symbol->size};
    if (reading->piece_count == MAX_PIECES ||
        (!symbol && !find_unwind_entry(reading->file->image, address, &piece)))
        return "it jumps to code whose extent is unknown";
    if (symbol && !symbol->is_cold)
        return "it shares its end with another function";
    reading->pieces[reading->piece_count++] = piece;
    return NULL;
}

static const char *read_direct_jump(struct reading *reading, const struct decoded *jump)
{
    uint64_t target = jump->address + jump->instruction.length + jump->operands->imm.value.u;
    bool starts_over = target == reading->pieces->start;
    const struct module_function *symbol = module_function_at(reading->file, target);
    if (!starts_over && (is_inside(reading, target) || (symbol && symbol->is_cold) ||
                         has_frame(reading->file, jump->address))) {
        vector_push(&reading->targets, target);
        return is_inside(reading, target) ? NULL : add_piece(reading, target, symbol);
    }
    struct branch branch = {.starts_over = starts_over};
    unsigned opcode = jump->instruction.opcode;
    if (jump->instruction.meta.category == ZYDIS_CATEGORY_COND_BR) {
        if (opcode >> 4 != 7 && opcode >> 4 != 8)
            return "it leaves by a jump whose condition is not in the flags";
        branch.test = BRANCH_BY_FLAGS | (opcode & 0xf) << 8;
    }
    return add_branch(reading, jump, branch);
}

static uint32_t register_number(ZydisRegister name)
{
#define AT(field) (offsetof(struct user_registers, field) / WORD_SIZE + 1)
    static const uint8_t numbers[] = {AT(ax),  AT(cx),  AT(dx),  AT(bx), AT(sp),  AT(bp),
                                      AT(si),  AT(di),  AT(r8),  AT(r9), AT(r10), AT(r11),
                                      AT(r12), AT(r13), AT(r14), AT(r15)};
    size_t index = (size_t)name - ZYDIS_REGISTER_RAX;
    return index < ARRAY_LENGTH(numbers) ? numbers[index] : 0;
}

// Only its target tells a tail call from a `switch`, so that is looked at when it runs.
static const char *read_indirect_jump(struct reading *reading, const struct decoded *jump)
{
    const ZydisDecodedOperand *target = jump->operands;
    if (jump->instruction.attributes & ZYDIS_ATTRIB_HAS_NOTRACK ||
        has_frame(reading->file, jump->address))
        return NULL;
    struct branch branch = {0};
    if (target->type == ZYDIS_OPERAND_TYPE_REGISTER) {
        branch.test = BRANCH_BY_REGISTER | register_number(target->reg.value) << 8;
    } else if (target->mem.base != ZYDIS_REGISTER_RIP) {
        branch.test = BRANCH_BY_MEMORY | register_number(target->mem.base) << 8 |
                      register_number(target->mem.index) << 16 | target->mem.scale << 24;
        branch.displacement = (int32_t)target->mem.disp.value;
    }
    return add_branch(reading, jump, branch);
}

static bool reads_own_code(const struct reading *reading, const struct decoded *decoded)
{
    for (size_t i = 0; i < decoded->instruction.operand_count_visible; i++) {
        const ZydisDecodedOperand *operand = &decoded->operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
            operand->mem.type == ZYDIS_MEMOP_TYPE_MEM && operand->mem.base == ZYDIS_REGISTER_RIP &&
            is_inside(reading,
                      decoded->address + decoded->instruction.length + operand->mem.disp.value))
            return true;
    }
    return false;
}

static const char *read_instruction(struct reading *reading, const struct decoded *decoded)
{
    ZydisInstructionCategory category = decoded->instruction.meta.category;
    if (reads_own_code(reading, decoded))
        return "it keeps data among its instructions";
    if (category == ZYDIS_CATEGORY_RET)
        return add_branch(reading, decoded, (struct branch){0});
    if ((category != ZYDIS_CATEGORY_COND_BR && category != ZYDIS_CATEGORY_UNCOND_BR) ||
        !decoded->instruction.operand_count_visible ||
        decoded->instruction.mnemonic == ZYDIS_MNEMONIC_XABORT)
        return NULL;
    return decoded->operands->type == ZYDIS_OPERAND_TYPE_IMMEDIATE
               ? read_direct_jump(reading, decoded)
               : read_indirect_jump(reading, decoded);
}

static const char *read_piece(struct reading *reading, struct range piece)
{
    struct decoded decoded;
    uint64_t address = piece.start;
    for (; address < piece.end && decode(reading->file, address, &decoded);
         address += decoded.instruction.length) {
        vector_push(&reading->starts, address);
        // glibc jumps over this prefix while a process has one thread.
        if (decoded.instruction.raw.prefix_count &&
            decoded.instruction.raw.prefixes->value == LOCK_PREFIX)
            vector_push(&reading->starts, address + 1);
        const char *obstacle = read_instruction(reading, &decoded);
        if (obstacle)
            return obstacle;
    }
    return address == piece.end ? NULL : "not all of it is instructions";
}

static int compare_addresses(const void *left, const void *right)
{
    return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

// If a jump lands inside an instruction, the code was not read as the CPU reads it.
static const char *check_targets(struct reading *reading)
{
    vector_sort(&reading->starts, compare_addresses);
    FOR_EACH (target, &reading->targets)
        if (!bsearch(target, reading->starts.items, reading->starts.count, sizeof *target,
                     compare_addresses))
            return "it jumps into the middle of an instruction";
    return NULL;
}

const char *find_branches(const struct module_file *file, const struct module_function *function,
                          struct branches *branches)
{
    struct reading reading = {
        file, branches, {{function->address, function->address + function->size}}, 1};
    if (!function->size && (!find_unwind_entry(file->image, function->address, reading.pieces) ||
                            reading.pieces->start != function->address))
        return "its size is unknown";
    branches->function_size = reading.pieces->end - reading.pieces->start;
    const char *obstacle = NULL;
    for (size_t i = 0; i < reading.piece_count && !obstacle; i++)
        obstacle = read_piece(&reading, reading.pieces[i]);
    obstacle = obstacle ?: check_targets(&reading);
    branches->first_target = obstacle ? 0 : reading.pieces->end;
    FOR_EACH (target, &reading.targets)
        if (*target > function->address)
            branches->first_target = MIN(branches->first_target, *target);
    vector_deinit(&reading.starts);
    vector_deinit(&reading.targets);
    return obstacle;
}

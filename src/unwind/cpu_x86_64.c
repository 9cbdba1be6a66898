#include "base/cursor.h"
#include "unwind/cpu.h"

size_t cpu_signal_frame_offset(enum cpu_register number)
{
    // The stack pointer is at a ucontext_t, whose registers follow five other words.
    static const uint8_t slots[REGISTER_COUNT] = {
        [REGISTER_R8] = 0,   [REGISTER_R9] = 1,   [REGISTER_R10] = 2,  [REGISTER_R11] = 3,
        [REGISTER_R12] = 4,  [REGISTER_R13] = 5,  [REGISTER_R14] = 6,  [REGISTER_R15] = 7,
        [REGISTER_RDI] = 8,  [REGISTER_RSI] = 9,  [REGISTER_FP] = 10,  [REGISTER_RBX] = 11,
        [REGISTER_RDX] = 12, [REGISTER_RAX] = 13, [REGISTER_RCX] = 14, [REGISTER_SP] = 15,
        [REGISTER_PC] = 16,
    };
    return (size_t)(5 + slots[number]) * WORD_SIZE;
}

static bool starts_with(struct bytes code, const uint8_t *pattern, size_t size)
{
    return code.size >= size && memcmp(code.data, pattern, size) == 0;
}

size_t cpu_signal_return_size(struct bytes code)
{
    // The number of rt_sigreturn into %rax or %eax, then `syscall`.
    static const uint8_t wide[] = {0x48, 0xc7, 0xc0, 15, 0, 0, 0, 0x0f, 0x05};
    static const uint8_t narrow[] = {0xb8, 15, 0, 0, 0, 0x0f, 0x05};
    if (starts_with(code, wide, sizeof wide))
        return sizeof wide;
    return starts_with(code, narrow, sizeof narrow) ? sizeof narrow : 0;
}

bool cpu_sets_frame_pointer(struct bytes code)
{
    static const uint8_t branch_target[] = {0xf3, 0x0f, 0x1e, 0xfa};
    static const uint8_t prologue[] = {0x55, 0x48, 0x89, 0xe5};
    if (starts_with(code, branch_target, sizeof branch_target))
        code = (struct bytes){code.data + sizeof branch_target, code.size - sizeof branch_target};
    return starts_with(code, prologue, sizeof prologue);
}

bool cpu_starts_frame(struct bytes code)
{
    // `push %rbp`, then `mov %rsp,%rbp` or `sub $SIZE,%rsp`, each in two encodings.
    static const uint8_t pushing[][4] = {{0x55, 0x48, 0x89, 0xe5},
                                         {0x55, 0x48, 0x8b, 0xec},
                                         {0x55, 0x48, 0x83, 0xec},
                                         {0x55, 0x48, 0x81, 0xec}};
    if (code.size && *code.data == pushing[0][0])
        for (size_t i = 0; i < ARRAY_LENGTH(pushing); i++)
            if (starts_with(code, pushing[i], sizeof pushing[i]))
                return true;
    // `sub $SIZE,%rsp`, then `mov %rbp,OFFSET(%rsp)`.
    static const uint8_t subtract[] = {0x48, 0x81, 0xec}, save[] = {0x48, 0x89, 0x6c, 0x24};
    const size_t subtract_size = sizeof subtract + sizeof(uint32_t);
    return starts_with(code, subtract, sizeof subtract) && code.size > subtract_size &&
           starts_with((struct bytes){code.data + subtract_size, code.size - subtract_size}, save,
                       sizeof save);
}

bool cpu_ends_with_clone(struct bytes code)
{
    // The number of clone or of clone3 into %eax, then `syscall`.
    static const uint8_t clone[CLONE_MAX_SIZE] = {0xb8, 0x38, 0, 0, 0, 0x0f, 0x05};
    static const uint8_t clone3[CLONE_MAX_SIZE] = {0xb8, 0xb3, 1, 0, 0, 0x0f, 0x05};
    return starts_with(code, clone, sizeof clone) || starts_with(code, clone3, sizeof clone3);
}

// The size of `call *OPERAND` at the start of the code, without its prefixes, or 0.
static size_t indirect_call_size(struct cursor code)
{
    uint8_t opcode = cursor_u8(&code), modrm = cursor_u8(&code), sib = cursor_u8(&code);
    unsigned mode = modrm >> 6, base = modrm & 7;
    if (opcode != 0xff || (modrm >> 3 & 7) != 2)
        return 0;
    if (mode == 3)
        return 2;
    bool has_sib = base == 4;
    bool is_absolute = mode == 0 && (has_sib ? sib & 7 : base) == 5;
    return 2 + has_sib + (mode == 1 ? 1 : mode == 2 || is_absolute ? 4 : 0);
}

bool cpu_ends_with_call(struct bytes code, int64_t *distance)
{
    *distance = 0;
    struct cursor direct = cursor_at(code, code.size - 5);
    if (cursor_u8(&direct) == 0xe8) {
        *distance = (int32_t)cursor_u32(&direct);
        return true;
    }
    for (size_t size = 2; size <= MIN(code.size, CALL_MAX_SIZE); size++)
        if (indirect_call_size(cursor_at(code, code.size - size)) == size)
            return true;
    return false;
}

// Writes x86-64 code into a translation. Emitted code must leave the program's registers, flags
// and stack as they are, except for what it has borrowed, and must not fault with borrowed flags.
#pragma once

#include "translate/block.h"

enum gpr {
    RAX,
    RCX,
    RDX,
    RBX,
    RSP,
    RBP,
    RSI,
    RDI,
    R8,
    R9,
    R10,
    R11,
    R12,
    R13,
    R14,
    R15,
    NO_GPR
};

#define GPR_BIT(gpr) ((register_set)(1U << (gpr)))

// A memory operand.
struct place {
    enum gpr base, index;
    uint8_t scale; // 1, 2, 4 or 8
    int32_t offset;
    bool is_in_thread; // relative to the running thread's `struct thread`
};

#define AT(base, offset) ((struct place){base, NO_GPR, 1, (int32_t)(offset)})
#define AT_INDEX(base, index, scale, offset) ((struct place){base, index, scale, (int32_t)(offset)})
#define IN_THREAD(offset) ((struct place){NO_GPR, NO_GPR, 1, (int32_t)(offset), true})
#define THREAD_FIELD(field) IN_THREAD(offsetof(struct thread, field))

// An opcode is its bytes, first byte highest (0x0fb6 for movzx), and perhaps this for 64 bits.
#define WIDE 0x80000000U
#define OP_LOAD (WIDE | 0x8b)
#define OP_STORE (WIDE | 0x89)
#define OP_LEA (WIDE | 0x8d)

enum condition {
    IF_BELOW = 2,
    IF_NOT_BELOW,
    IF_EQUAL,
    IF_NOT_EQUAL,
    IF_NOT_ABOVE,
    IF_ABOVE,
    ALWAYS = 16,
};

// Whole instructions, or the immediate that ends one.
void emit_bytes(struct translation *translation, const void *bytes, size_t size);
#define EMIT(translation, ...)                                                                     \
    emit_bytes(translation, (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))
void emit_32(struct translation *translation, uint32_t immediate);

// An instruction with a ModRM byte. `reg` is a register, or the digit that extends the opcode.
void emit_memory(struct translation *translation, uint32_t opcode, unsigned reg,
                 struct place place);
void emit_registers(struct translation *translation, uint32_t opcode, unsigned reg, enum gpr other);
// It leaves the flags alone.
void emit_constant(struct translation *translation, enum gpr gpr, uint64_t value);

// Returns the jump, for jump_aim(). `target` may be NULL until then.
uint8_t *emit_jump(struct translation *translation, enum condition condition, const void *target);
// Safe while other threads run it.
void jump_aim(uint8_t *jump, const void *target);
// Forward, by at most 127 bytes. With these, code can test RCX and leave the flags alone.
enum short_jump {
    SHORT_IF_RCX_ZERO = 0xe3,
    SHORT_ALWAYS = 0xeb
};
uint8_t *emit_short_jump(struct translation *translation, enum short_jump kind);
void short_jump_land(struct translation *translation, uint8_t *jump);
// Goes over to the cold stream, which is for rare cases and out of the way, or back. Code there
// must not fault, and must neither borrow nor give back unless it never returns to the hot one.
void emit_switch_stream(struct translation *translation);

// Scratch registers. Borrowing one that is dead costs nothing; any other is stored and reloaded.
void borrow(struct translation *translation, enum gpr gpr);
// One that is not yet borrowed, and whose value the current instruction does not need.
enum gpr borrow_any(struct translation *translation);
// If they are live this also borrows and overwrites RAX, as giving them back does.
void borrow_flags(struct translation *translation);
void give_back(struct translation *translation);
// Gives those of the registers that are borrowed the program's values again. They stay borrowed.
void emit_reload(struct translation *translation, register_set registers);
// The engine's: notes the current instruction and what is borrowed, for signals.
void emit_mark(struct translation *translation, bool is_boundary);

// Puts the address of a memory operand of the current instruction into a borrowed register, with
// FS's base if it has that. It leaves the flags alone. A borrowed register that the address is made
// of gets the program's value again. For the stack operand of a push or call it is the address
// written. A vector index (gather, scatter) is left out.
void emit_operand_address(struct translation *translation, const ZydisDecodedOperand *operand,
                          enum gpr result);

// Calls C on the engine's stack, and keeps every register and flag. NO_GPR passes nothing useful.
// It costs about 40 instructions, so test for the common case in emitted code.
struct thread;
typedef void emitted_callee(struct thread *thread, uint64_t constant, uint64_t value);
void emit_call(struct translation *translation, emitted_callee *function, uint64_t constant,
               enum gpr value);

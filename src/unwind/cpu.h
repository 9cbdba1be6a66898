// What the unwinder knows about the CPU. Another one needs its own numbers here, and its own
// versions of the functions below.
#pragma once

#include "base/compiler.h"

// DWARF's numbers for x86-64.
enum cpu_register {
    REGISTER_RAX,
    REGISTER_RDX,
    REGISTER_RCX,
    REGISTER_RBX,
    REGISTER_RSI,
    REGISTER_RDI,
    REGISTER_FP,
    REGISTER_SP,
    REGISTER_R8,
    REGISTER_R9,
    REGISTER_R10,
    REGISTER_R11,
    REGISTER_R12,
    REGISTER_R13,
    REGISTER_R14,
    REGISTER_R15,
    REGISTER_PC, // in unwind tables, the return address
    REGISTER_COUNT,
};

#define WORD_SIZE 8

// Those that a function must leave as it found them.
#define PRESERVED_COUNT 6
static const uint8_t preserved_registers[PRESERVED_COUNT] = {
    REGISTER_FP, REGISTER_RBX, REGISTER_R12, REGISTER_R13, REGISTER_R14, REGISTER_R15,
};

#define PRESERVED_MASK (1U << REGISTER_FP | 1U << REGISTER_RBX | 0xfU << REGISTER_R12)

static inline bool is_preserved(unsigned number)
{
    return PRESERVED_MASK >> number & 1;
}

struct registers {
    uint64_t value[REGISTER_COUNT];
    uint32_t known; // a bit for each
};

static inline bool register_is_known(const struct registers *registers, uint64_t number)
{
    return number < REGISTER_COUNT && registers->known >> number & 1;
}

static inline void register_set(struct registers *registers, unsigned number, uint64_t value)
{
    registers->value[number] = value;
    registers->known |= 1U << number;
}

// The calling function's own registers, for a walk that ends before that function returns.
static inline __attribute__((always_inline)) void cpu_capture_registers(struct registers *registers)
{
    __asm__ volatile("movq %%rbx, 3*8(%0); movq %%rbp, 6*8(%0); movq %%rsp, 7*8(%0);"
                     "movq %%r12, 12*8(%0); movq %%r13, 13*8(%0); movq %%r14, 14*8(%0);"
                     "movq %%r15, 15*8(%0); leaq (%%rip), %%rax; movq %%rax, 16*8(%0)"
                     :
                     : "r"(registers->value)
                     : "rax", "memory");
    registers->known = PRESERVED_MASK | 1U << REGISTER_SP | 1U << REGISTER_PC;
}

// For the user registers of a thread that is in the kernel: `syscall` leaves the PC in %rcx.
static inline bool cpu_is_in_system_call(const struct registers *registers)
{
    return register_is_known(registers, REGISTER_RCX) &&
           registers->value[REGISTER_RCX] == registers->value[REGISTER_PC];
}

// How far above the stack pointer of a signal trampoline the interrupted register lies.
size_t cpu_signal_frame_offset(enum cpu_register number);

// The size of the trampoline that a signal handler returns to, if the code starts with it; else 0.
#define SIGNAL_RETURN_MAX_SIZE 9
size_t cpu_signal_return_size(struct bytes code);

// True if the code starts by saving the frame pointer and pointing it at that slot.
bool cpu_sets_frame_pointer(struct bytes code);

// True if the code is like a JIT compiler's prologue: it saves the frame pointer and makes a frame.
bool cpu_starts_frame(struct bytes code);

// True if the last of these CLONE_MAX_SIZE bytes are the system call that starts a thread.
#define CLONE_MAX_SIZE 7
bool cpu_ends_with_clone(struct bytes code);

// How many bytes before a return address cpu_ends_with_call() wants to see.
#define CALL_MAX_SIZE 7

// True if the code can end with a call. `*distance` is from that end to the callee, or 0 if the
// call is indirect.
bool cpu_ends_with_call(struct bytes code, int64_t *distance);

// What the generated programs and the consumer share in memory.
#pragma once

#include "base/compiler.h"

enum tracing_state {
    TRACING_OFF,
    TRACING_ON,
    TRACING_STARTS_COMMAND, // on, except for the command until its exec
};

enum loss {
    LOSS_RECORD,
    LOSS_AGGREGATION,
    LOSS_VARIABLE,
    LOSS_SCRATCH,
    LOSS_KINDS,
};

// The global variables follow it.
struct control {
    uint64_t state;
    uint64_t has_exited, exit_status;
    uint64_t losses[LOSS_KINDS];
};

// The routine's fields follow. With ustack(), the user registers come after those, and then the
// stack from the last multiple of STACK_PIECE at or below its pointer.
struct record_header {
    uint32_t routine; // with RECORD_IS_FAULT, this starts a `struct fault_record`
    uint32_t row;
};

#define RECORD_IS_FAULT 0x40000000
#define STACK_PIECE 2048

// DTrace's numbers.
enum fault {
    FAULT_ADDRESS = 1,
    FAULT_DIVISION = 4,
    FAULT_SCRATCH = 5,
};

struct fault_record {
    struct record_header header;
    uint64_t fault, address;
    uint64_t line, column;
};

// Each CPU has its own entries, so that they share no memory.
struct key_header {
    uint16_t update, cpu;
    uint32_t epoch;
};

// x86-64's struct pt_regs.
struct user_registers {
    uint64_t r15, r14, r13, r12, bp, bx, r11, r10, r9, r8, ax, cx, dx, si, di;
    uint64_t call_number, ip, cs, flags, sp, ss;
};

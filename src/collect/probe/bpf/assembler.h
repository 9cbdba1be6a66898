// The instructions of one BPF function, with labels. The kernel refuses code that no jump reaches,
// so such code is left out.
#pragma once

#include <linux/bpf.h>

#include "base/vector.h"
#include "collect/probe/language/source.h"

enum bpf_register {
    R0,
    R1,
    R2,
    R3,
    R4,
    R5,
    R6,
    R7,
    R8,
    R9,
    R10
};

typedef uint32_t label;

struct instruction {
    struct bpf_insn code;
    label target;       // of a jump, or 0
    struct place place; // in the script
};

struct label_state {
    uint32_t position;
    bool is_used;
};

struct assembler {
    VECTOR_FIELDS(struct instruction);
    VECTOR(struct label_state) labels;
    bool is_cut_off; // from all of the code so far
    struct place place;
};

void assembler_deinit(struct assembler *code);
// Fills in the jumps. Returns one that is too long, or NULL.
const struct instruction *assembler_resolve(struct assembler *code);

label new_label(struct assembler *code);
void put_label(struct assembler *code, label target);
bool label_is_used(const struct assembler *code, label target);

// `operation` and `test` are the kernel's, such as BPF_ADD and BPF_JEQ. Sizes are in bytes.
void emit_number(struct assembler *code, int to, int64_t number);
void emit_move(struct assembler *code, int to, int from);
void emit_address(struct assembler *code, int to, int base, int32_t offset);
void emit_operation(struct assembler *code, int operation, int to, int from);
void emit_operation_with(struct assembler *code, int operation, int to, int32_t number);
void emit_low_half(struct assembler *code, int to);
void emit_byte_swap(struct assembler *code, int to);
void emit_load(struct assembler *code, unsigned size, int to, int base, int offset);
void emit_store(struct assembler *code, unsigned size, int base, int offset, int from);
void emit_store_number(struct assembler *code, unsigned size, int base, int offset, int32_t number);
void emit_atomic(struct assembler *code, int operation, int base, int offset, int from);
void emit_jump(struct assembler *code, label target);
void emit_jump_if(struct assembler *code, int left, int test, int right, label target);
void emit_jump_if_number(struct assembler *code, int left, int test, int32_t number, label target);
void emit_call(struct assembler *code, enum bpf_func_id helper);
void emit_return(struct assembler *code, int32_t result);
void emit_map(struct assembler *code, int to, int fd);
// An address in the only value of an array.
void emit_map_value(struct assembler *code, int to, int fd, uint32_t offset);
// The function's index stands in for its distance until the program is linked.
void emit_function(struct assembler *code, int to, uint32_t index);

#include "collect/probe/bpf/assembler.h"

void assembler_deinit(struct assembler *code)
{
    vector_deinit(code);
    vector_deinit(&code->labels);
}

const struct instruction *assembler_resolve(struct assembler *code)
{
    FOR_EACH (jump, code) {
        if (!jump->target)
            continue;
        int64_t distance = code->labels.items[jump->target - 1].position - (jump - code->items + 1);
        jump->code.off = (int16_t)distance;
        if (jump->code.off != distance)
            return jump;
    }
    return NULL;
}

label new_label(struct assembler *code)
{
    vector_push(&code->labels, {0});
    return code->labels.count;
}

bool label_is_used(const struct assembler *code, label target)
{
    return code->labels.items[target - 1].is_used;
}

void put_label(struct assembler *code, label target)
{
    code->labels.items[target - 1].position = code->count;
    code->is_cut_off &= !label_is_used(code, target);
}

static void emit_towards(struct assembler *code, struct bpf_insn instruction, label target)
{
    if (code->is_cut_off)
        return;
    vector_push(code, {instruction, target, code->place});
    if (target)
        code->labels.items[target - 1].is_used = true;
}

static void emit(struct assembler *code, int opcode, int to, int from, int offset, int32_t number)
{
    emit_towards(code, (struct bpf_insn){opcode, to, from, offset, number}, 0);
}

static void emit_wide(struct assembler *code, int to, int meaning, uint32_t low, uint32_t high)
{
    emit(code, BPF_LD | BPF_IMM | BPF_DW, to, meaning, 0, low);
    emit(code, 0, 0, 0, 0, high);
}

void emit_number(struct assembler *code, int to, int64_t number)
{
    if (number == (int32_t)number)
        emit_operation_with(code, BPF_MOV, to, number);
    else
        emit_wide(code, to, 0, number, (uint64_t)number >> 32);
}

void emit_move(struct assembler *code, int to, int from)
{
    if (to != from)
        emit_operation(code, BPF_MOV, to, from);
}

void emit_address(struct assembler *code, int to, int base, int32_t offset)
{
    emit_move(code, to, base);
    if (offset)
        emit_operation_with(code, BPF_ADD, to, offset);
}

void emit_operation(struct assembler *code, int operation, int to, int from)
{
    emit(code, BPF_ALU64 | operation | BPF_X, to, from, 0, 0);
}

void emit_operation_with(struct assembler *code, int operation, int to, int32_t number)
{
    emit(code, BPF_ALU64 | operation, to, 0, 0, number);
}

void emit_low_half(struct assembler *code, int to)
{
    emit(code, BPF_ALU | BPF_MOV | BPF_X, to, to, 0, 0);
}

void emit_byte_swap(struct assembler *code, int to)
{
    emit(code, BPF_ALU | BPF_END | BPF_TO_BE, to, 0, 0, 64);
}

static int access_of(unsigned size)
{
    return BPF_MEM | (size == 1 ? BPF_B : size == 2 ? BPF_H : size == 4 ? BPF_W : BPF_DW);
}

void emit_load(struct assembler *code, unsigned size, int to, int base, int offset)
{
    emit(code, BPF_LDX | access_of(size), to, base, offset, 0);
}

void emit_store(struct assembler *code, unsigned size, int base, int offset, int from)
{
    emit(code, BPF_STX | access_of(size), base, from, offset, 0);
}

void emit_store_number(struct assembler *code, unsigned size, int base, int offset, int32_t number)
{
    emit(code, BPF_ST | access_of(size), base, 0, offset, number);
}

void emit_atomic(struct assembler *code, int operation, int base, int offset, int from)
{
    emit(code, BPF_STX | BPF_ATOMIC | BPF_DW, base, from, offset, operation);
}

void emit_jump(struct assembler *code, label target)
{
    emit_towards(code, (struct bpf_insn){BPF_JMP | BPF_JA}, target);
    code->is_cut_off = true;
}

void emit_jump_if(struct assembler *code, int left, int test, int right, label target)
{
    emit_towards(code, (struct bpf_insn){BPF_JMP | test | BPF_X, left, right}, target);
}

void emit_jump_if_number(struct assembler *code, int left, int test, int32_t number, label target)
{
    emit_towards(code, (struct bpf_insn){BPF_JMP | test, left, .imm = number}, target);
}

void emit_call(struct assembler *code, enum bpf_func_id helper)
{
    emit(code, BPF_JMP | BPF_CALL, 0, 0, 0, helper);
}

void emit_return(struct assembler *code, int32_t result)
{
    emit_number(code, R0, result);
    emit(code, BPF_JMP | BPF_EXIT, 0, 0, 0, 0);
    code->is_cut_off = true;
}

void emit_map(struct assembler *code, int to, int fd)
{
    emit_wide(code, to, BPF_PSEUDO_MAP_FD, fd, 0);
}

void emit_map_value(struct assembler *code, int to, int fd, uint32_t offset)
{
    emit_wide(code, to, BPF_PSEUDO_MAP_VALUE, fd, offset);
}

void emit_function(struct assembler *code, int to, uint32_t index)
{
    emit_wide(code, to, BPF_PSEUDO_FUNC, index, 0);
}

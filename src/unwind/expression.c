// DWARF 5, section 2.5.1.
#include "unwind/expression.h"

#include <dwarf.h>

#include "base/cursor.h"

#define MAX_DEPTH 32
#define MAX_STEPS 1000

// Any fault fails the cursor, which ends the evaluation.
struct evaluator {
    struct bytes expression;
    struct cursor code;
    const struct registers *registers;
    const struct stack_memory *memory;
    uint64_t stack[MAX_DEPTH];
    size_t depth;
};

static uint64_t fail(struct evaluator *state)
{
    cursor_fail(&state->code);
    return 0;
}

static void push(struct evaluator *state, uint64_t value)
{
    if (state->depth == MAX_DEPTH)
        fail(state);
    else
        state->stack[state->depth++] = value;
}

static uint64_t peek(struct evaluator *state, size_t below_top)
{
    return below_top < state->depth ? state->stack[state->depth - 1 - below_top] : fail(state);
}

static uint64_t pop(struct evaluator *state)
{
    return state->depth ? state->stack[--state->depth] : fail(state);
}

// Moves the top value under the next `count`.
static void bury(struct evaluator *state, size_t count)
{
    if (count >= state->depth) {
        fail(state);
        return;
    }
    uint64_t *lowest = &state->stack[state->depth - 1 - count], top = lowest[count];
    memmove(lowest + 1, lowest, count * sizeof top);
    *lowest = top;
}

static uint64_t register_with_offset(struct evaluator *state, uint64_t number)
{
    int64_t offset = cursor_sleb(&state->code);
    return register_is_known(state->registers, number) ? state->registers->value[number] + offset
                                                       : fail(state);
}

static uint64_t load(struct evaluator *state, uint64_t address, uint8_t size)
{
    uint64_t word;
    if (!size || size > sizeof word || !stack_memory_read(state->memory, address, &word))
        return fail(state);
    return word & UINT64_MAX >> (64 - 8 * size);
}

static void branch(struct evaluator *state, bool taken)
{
    int16_t distance = (int16_t)cursor_u16(&state->code);
    if (taken && !state->code.failed)
        state->code =
            cursor_at(state->expression, state->code.at - state->expression.data + distance);
}

static uint64_t binary_result(struct evaluator *state, uint8_t opcode)
{
    uint64_t b = pop(state), a = pop(state);
    int64_t signed_a = (int64_t)a, signed_b = (int64_t)b;
    switch (opcode) {
    case DW_OP_plus:
        return a + b;
    case DW_OP_minus:
        return a - b;
    case DW_OP_mul:
        return a * b;
    case DW_OP_div:
        return !b ? fail(state) : signed_b == -1 ? -a : (uint64_t)(signed_a / signed_b);
    case DW_OP_mod:
        return b ? a % b : fail(state);
    case DW_OP_and:
        return a & b;
    case DW_OP_or:
        return a | b;
    case DW_OP_xor:
        return a ^ b;
    case DW_OP_shl:
        return b < 64 ? a << b : 0;
    case DW_OP_shr:
        return b < 64 ? a >> b : 0;
    case DW_OP_shra:
        return signed_a >> MIN(b, 63);
    case DW_OP_eq:
        return a == b;
    case DW_OP_ne:
        return a != b;
    case DW_OP_lt:
        return signed_a < signed_b;
    case DW_OP_le:
        return signed_a <= signed_b;
    case DW_OP_gt:
        return signed_a > signed_b;
    case DW_OP_ge:
        return signed_a >= signed_b;
    default:
        return fail(state);
    }
}

// For the operations that leave one new value on the stack.
static uint64_t result_of(struct evaluator *state, uint8_t opcode)
{
    struct cursor *code = &state->code;
    switch (opcode) {
    case DW_OP_lit0 ... DW_OP_lit31:
        return opcode - DW_OP_lit0;
    case DW_OP_breg0 ... DW_OP_breg31:
        return register_with_offset(state, opcode - DW_OP_breg0);
    case DW_OP_bregx:
        return register_with_offset(state, cursor_uleb(code));
    case DW_OP_const1u:
        return cursor_u8(code);
    case DW_OP_const1s:
        return (int8_t)cursor_u8(code);
    case DW_OP_const2u:
        return cursor_u16(code);
    case DW_OP_const2s:
        return (int16_t)cursor_u16(code);
    case DW_OP_const4u:
        return cursor_u32(code);
    case DW_OP_const4s:
        return (int32_t)cursor_u32(code);
    case DW_OP_const8u:
    case DW_OP_const8s:
        return cursor_u64(code);
    case DW_OP_constu:
        return cursor_uleb(code);
    case DW_OP_consts:
        return cursor_sleb(code);
    case DW_OP_dup:
        return peek(state, 0);
    case DW_OP_over:
        return peek(state, 1);
    case DW_OP_pick:
        return peek(state, cursor_u8(code));
    case DW_OP_deref:
        return load(state, pop(state), WORD_SIZE);
    case DW_OP_deref_size:
        return load(state, pop(state), cursor_u8(code));
    case DW_OP_plus_uconst:
        return pop(state) + cursor_uleb(code);
    case DW_OP_abs:
        return (int64_t)peek(state, 0) < 0 ? -pop(state) : pop(state);
    case DW_OP_neg:
        return -pop(state);
    case DW_OP_not:
        return ~pop(state);
    default:
        return binary_result(state, opcode);
    }
}

static void run_operation(struct evaluator *state)
{
    uint8_t opcode = cursor_u8(&state->code);
    switch (opcode) {
    case DW_OP_nop:
        break;
    case DW_OP_drop:
        pop(state);
        break;
    case DW_OP_swap:
        bury(state, 1);
        break;
    case DW_OP_rot:
        bury(state, 2);
        break;
    case DW_OP_skip:
        branch(state, true);
        break;
    case DW_OP_bra:
        branch(state, pop(state) != 0);
        break;
    default:
        push(state, result_of(state, opcode));
    }
}

bool expression_evaluate(struct bytes expression, const struct registers *registers,
                         const struct stack_memory *memory, const uint64_t *initial,
                         uint64_t *result)
{
    struct evaluator state = {expression, cursor_over(expression), registers, memory};
    if (initial)
        push(&state, *initial);
    for (size_t steps = 0; cursor_left(&state.code); steps++) {
        if (steps == MAX_STEPS)
            return false;
        run_operation(&state);
    }
    *result = pop(&state);
    return !state.code.failed;
}

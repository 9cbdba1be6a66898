// Integers and pointers, each held in 64 bits as type_wrap() would give it.
#include "collect/probe/bpf/generating.h"

// In x86's struct thread_info, with which a task starts. It has not moved since Linux 5.11.
#define THREAD_STATUS_OFFSET 16

void generate_wrap(struct generator *generator, struct type type)
{
    if (type.kind != TYPE_INTEGER || type.size == 8)
        return;
    if (type.is_signed) {
        emit_operation_with(generator->code, BPF_LSH, R0, 64 - 8 * type.size);
        emit_operation_with(generator->code, BPF_ARSH, R0, 64 - 8 * type.size);
    } else if (type.size == 4) {
        emit_low_half(generator->code, R0);
    } else {
        emit_operation_with(generator->code, BPF_AND, R0, (1 << 8 * type.size) - 1);
    }
}

static bool keeps_value(struct type from, struct type to)
{
    if (from.kind != TYPE_INTEGER || from.size > to.size)
        return false;
    return from.is_signed == to.is_signed || (from.size < to.size && to.is_signed);
}

// Into R0 and R1.
static void generate_operands(struct generator *generator, const struct node *node)
{
    const struct node *right = node->parts[1];
    generate_integer(generator, node->parts[0]);
    if (right->kind == NODE_NUMBER) {
        emit_number(generator->code, R1, right->number);
        return;
    }
    uint32_t left = frame_push(generator);
    generate_integer(generator, right);
    emit_move(generator->code, R1, R0);
    frame_pop(generator, R0, left);
}

// Negates the register if `sign` is -1, and leaves it if that is 0.
static void apply_sign(struct assembler *code, int value, int sign)
{
    emit_operation(code, BPF_XOR, value, sign);
    emit_operation(code, BPF_SUB, value, sign);
}

static void split_sign(struct assembler *code, int value, int sign)
{
    emit_move(code, sign, value);
    emit_operation_with(code, BPF_ARSH, sign, 63);
    apply_sign(code, value, sign);
}

// BPF before Linux 6.6 divides only unsigned numbers.
static void generate_division(struct generator *generator, const struct node *node, int operation)
{
    struct assembler *code = generator->code;
    if (node->parts[1]->kind != NODE_NUMBER || !node->parts[1]->number)
        generate_fault_unless(generator, R1, BPF_JNE, 0, FAULT_DIVISION, node->place);
    if (!node->type.is_signed) {
        emit_operation(code, operation, R0, R1);
        return;
    }
    split_sign(code, R0, R2);
    split_sign(code, R1, R3);
    emit_operation(code, operation, R0, R1);
    if (operation == BPF_DIV)
        emit_operation(code, BPF_XOR, R2, R3);
    apply_sign(code, R0, R2);
}

static void generate_arithmetic(struct generator *generator, const struct node *node)
{
    static const uint8_t operations[] = {
        [OPERATOR_ADD] = BPF_ADD,        [OPERATOR_SUBTRACT] = BPF_SUB,
        [OPERATOR_MULTIPLY] = BPF_MUL,   [OPERATOR_DIVIDE] = BPF_DIV,
        [OPERATOR_REMAINDER] = BPF_MOD,  [OPERATOR_AND] = BPF_AND,
        [OPERATOR_OR] = BPF_OR,          [OPERATOR_XOR] = BPF_XOR,
        [OPERATOR_SHIFT_LEFT] = BPF_LSH, [OPERATOR_SHIFT_RIGHT] = BPF_RSH,
    };
    int operation = operations[node->operation];
    generate_operands(generator, node);
    if (operation == BPF_LSH || operation == BPF_RSH)
        emit_operation_with(generator->code, BPF_AND, R1, 8 * node->type.size - 1);
    if (operation == BPF_DIV || operation == BPF_MOD)
        generate_division(generator, node, operation);
    else
        emit_operation(generator->code,
                       operation == BPF_RSH && node->type.is_signed ? BPF_ARSH : operation, R0, R1);
    generate_wrap(generator, node->type);
}

static void jump_on_comparison(struct generator *generator, const struct node *node, bool truth,
                               label target)
{
    static const struct {
        uint8_t test, signed_test;
        enum operation opposite;
    } tests[] = {
        [OPERATOR_EQUAL] = {BPF_JEQ, BPF_JEQ, OPERATOR_UNEQUAL},
        [OPERATOR_UNEQUAL] = {BPF_JNE, BPF_JNE, OPERATOR_EQUAL},
        [OPERATOR_LESS] = {BPF_JLT, BPF_JSLT, OPERATOR_AT_LEAST},
        [OPERATOR_AT_MOST] = {BPF_JLE, BPF_JSLE, OPERATOR_GREATER},
        [OPERATOR_GREATER] = {BPF_JGT, BPF_JSGT, OPERATOR_AT_MOST},
        [OPERATOR_AT_LEAST] = {BPF_JGE, BPF_JSGE, OPERATOR_LESS},
    };
    struct type type = node->parts[0]->type;
    if (type.kind == TYPE_STRING)
        generate_string_order(generator, node);
    else
        generate_operands(generator, node);
    enum operation operation = truth ? node->operation : tests[node->operation].opposite;
    emit_jump_if(generator->code, R0,
                 type.is_signed ? tests[operation].signed_test : tests[operation].test, R1, target);
}

void generate_jump_if(struct generator *generator, const struct node *node, bool truth,
                      label target)
{
    if (node->kind == NODE_COMPARISON) {
        jump_on_comparison(generator, node, truth, target);
    } else if (node->kind == NODE_BOTH || node->kind == NODE_EITHER) {
        bool decisive = node->kind == NODE_EITHER;
        label after = new_label(generator->code);
        generate_jump_if(generator, node->parts[0], decisive, decisive == truth ? target : after);
        generate_jump_if(generator, node->parts[1], truth, target);
        put_label(generator->code, after);
    } else {
        generate_integer(generator, node);
        emit_jump_if_number(generator->code, R0, truth ? BPF_JNE : BPF_JEQ, 0, target);
    }
}

static void generate_truth(struct generator *generator, const struct node *node)
{
    struct assembler *code = generator->code;
    label is_false = new_label(code), done = new_label(code);
    generate_jump_if(generator, node, false, is_false);
    emit_number(code, R0, 1);
    emit_jump(code, done);
    put_label(code, is_false);
    emit_number(code, R0, 0);
    put_label(code, done);
}

// With no branch, so that the verifier has one path to follow and not 64.
static void generate_logarithm(struct assembler *code)
{
    emit_move(code, R1, R0);
    emit_number(code, R0, 0);
    for (int step = 5; step >= 0; step--) {
        emit_number(code, R2, (INT64_C(1) << (1 << step)) - 1);
        emit_operation(code, BPF_SUB, R2, R1);
        emit_operation_with(code, BPF_RSH, R2, 63);
        emit_operation_with(code, BPF_LSH, R2, step);
        emit_operation(code, BPF_RSH, R1, R2);
        emit_operation(code, BPF_OR, R0, R2);
    }
}

static void generate_primitive(struct generator *generator, const struct node *node)
{
    struct assembler *code = generator->code;
    uint32_t top = generator->top;
    switch (node->kind) {
    case NODE_HELPER:
        if (node->number == BPF_FUNC_get_attach_cookie)
            emit_move(code, R1, CONTEXT);
        emit_call(code, node->number);
        break;
    case NODE_CONTEXT:
        emit_load(code, node->parts[1]->number, R0, CONTEXT, node->number);
        if (generator->program->hook->program_type == BPF_PROG_TYPE_TRACING)
            generate_plain_number(generator);
        break;
    case NODE_CONTEXT_ADDRESS:
        emit_move(code, R0, CONTEXT);
        generate_plain_number(generator);
        break;
    case NODE_REGISTER:
        emit_call(code, BPF_FUNC_get_current_task_btf);
        emit_move(code, R1, R0);
        emit_call(code, BPF_FUNC_task_pt_regs);
        emit_load(code, 8, R0, R0, node->number);
        break;
    case NODE_THREAD_STATUS:
        emit_call(code, BPF_FUNC_get_current_task_btf);
        emit_load(code, 4, R0, R0, THREAD_STATUS_OFFSET);
        break;
    case NODE_STATE:
        emit_map_value(code, R0, generator->maps->shared_fd, offsetof(struct control, state));
        emit_load(code, 8, R0, R0, 0);
        break;
    case NODE_SITE_FACT:
        generate_site_fact(generator, node->number);
        break;
    case NODE_FAULT_FACT:
        emit_load(code, 8, R0, FRAME, FRAME_FAULT + 8 * node->number);
        break;
    case NODE_LOGARITHM:
        generate_integer(generator, node->parts[0]);
        generate_logarithm(code);
        break;
    case NODE_ADDRESS:
        emit_address(code, R0, FRAME, place_string(generator, node->parts[0]));
        generate_plain_number(generator);
        break;
    default:
        generate_length(generator, place_string(generator, node->parts[0]),
                        node->parts[0]->type.size);
    }
    frame_release(generator, top);
}

void generate_integer(struct generator *generator, const struct node *node)
{
    switch (node->kind) {
    case NODE_NUMBER:
        return emit_number(generator->code, R0, node->number);
    case NODE_VARIABLE:
        return generate_variable(generator, node, 0);
    case NODE_CHARACTER:
        return generate_character(generator, node, NULL);
    case NODE_ASSIGNMENT:
        return generate_assignment(generator, node, 0);
    case NODE_INCREASE:
        return generate_increase(generator, node);
    case NODE_ARITHMETIC:
        return generate_arithmetic(generator, node);
    case NODE_COMPARISON:
    case NODE_BOTH:
    case NODE_EITHER:
        return generate_truth(generator, node);
    case NODE_BINDING:
    case NODE_CHOICE:
    case NODE_SEQUENCE:
        return generate_compound(generator, node, 0, 0);
    case NODE_CONVERSION:
        generate_integer(generator, node->parts[0]);
        if (!keeps_value(node->parts[0]->type, node->type))
            generate_wrap(generator, node->type);
        return;
    case NODE_LOAD:
        return generate_kernel_load(generator, node);
    case NODE_COPY:
        return generate_copy_in(generator, node);
    case NODE_LOOP:
        return generate_loop(generator, node);
    default:
        return generate_primitive(generator, node);
    }
}

// What is the same for values of all types: where they go, and the flow of control.
#include "collect/probe/bpf/generating.h"

#define MAX_ROUNDS 8192

static bool is_compound(const struct node *node)
{
    return node->kind == NODE_CHOICE || node->kind == NODE_SEQUENCE || node->kind == NODE_BINDING;
}

static bool is_word(const struct node *node)
{
    return node->type.kind != TYPE_VOID && node->type.kind != TYPE_STRING &&
           !type_is_stack(node->type);
}

static void generate_kernel_stack(struct generator *generator, uint32_t offset, uint32_t size)
{
    emit_move(generator->code, R1, CONTEXT);
    emit_address(generator->code, R2, FRAME, offset);
    emit_number(generator->code, R3, size);
    emit_number(generator->code, R4, 0);
    emit_call(generator->code, BPF_FUNC_get_stack);
}

void generate_into(struct generator *generator, const struct node *node, uint32_t offset,
                   uint32_t size)
{
    if (is_word(node)) {
        generate_integer(generator, node);
        emit_store(generator->code, 8, FRAME, offset, R0);
    } else if (is_compound(node)) {
        generate_compound(generator, node, offset, size);
    } else if (node->kind == NODE_STACK) {
        generate_kernel_stack(generator, offset, size);
    } else {
        generate_string(generator, node, offset);
        generate_zeros(generator, offset + node->type.size, size - node->type.size);
    }
}

uint32_t generate_temporary(struct generator *generator, const struct node *node)
{
    uint32_t size = is_word(node) ? 8 : node->type.size, offset = frame_take(generator, size);
    generate_into(generator, node, offset, size);
    return offset;
}

void generate_effect(struct generator *generator, const struct node *node)
{
    if (node->place.source && !node->place.source->is_internal)
        generator->code->place = node->place;
    if (node->kind == NODE_ACTION)
        generate_action(generator, node->action);
    else if (is_compound(node))
        generate_compound(generator, node, 0, 0);
    else if (node->kind == NODE_ASSIGNMENT)
        generate_assignment(generator, node, 0);
    else if (is_word(node))
        generate_integer(generator, node);
    else if (node->type.kind == TYPE_STRING)
        frame_release(generator, generate_temporary(generator, node));
}

static void generate_result(struct generator *generator, const struct node *node, uint32_t offset,
                            uint32_t size)
{
    if (size)
        generate_into(generator, node, offset, size);
    else
        generate_effect(generator, node);
}

void generate_compound(struct generator *generator, const struct node *node, uint32_t offset,
                       uint32_t size)
{
    struct assembler *code = generator->code;
    uint32_t top = generator->top;
    if (node->kind == NODE_CHOICE) {
        label otherwise = new_label(code), done = new_label(code);
        generate_jump_if(generator, node->parts[0], false, otherwise);
        generate_result(generator, node->parts[1], offset, size);
        emit_jump(code, done);
        put_label(code, otherwise);
        generate_result(generator, node->parts[2], offset, size);
        put_label(code, done);
    } else if (node->kind == NODE_BINDING) {
        struct variable *variable = node->variable;
        variable->offset = frame_take(generator, variable->type.size);
        generate_into(generator, node->parts[0], variable->offset, variable->type.size);
        generate_result(generator, node->parts[1], offset, size);
    } else {
        for (uint32_t i = 0; i < node->count; i++)
            generate_result(generator, node->parts[i], offset, i + 1 < node->count ? 0 : size);
    }
    frame_release(generator, top);
}

// Returns true if it may fault.
static bool generate_loop_body(struct generator *generator, const struct node *condition)
{
    struct assembler *code = generator->code;
    label done = new_label(code);
    generator->on_fault = new_label(code);
    emit_load(code, 8, FRAME, R2, 0);
    generate_jump_if(generator, condition, false, done);
    emit_return(code, 0);
    put_label(code, generator->on_fault);
    emit_store_number(code, 8, FRAME, FRAME_LOOP_FAULTED, 1);
    put_label(code, done);
    emit_return(code, 1);
    return label_is_used(code, generator->on_fault);
}

// The verifier follows a function that bpf_loop() calls once, and not once for each round.
void generate_loop(struct generator *generator, const struct node *node)
{
    struct assembler *code = generator->code;
    label on_fault = generator->on_fault;
    if (code->is_cut_off)
        return;
    generator->needs->scratch = true;
    emit_store(code, 8, R10, STACK_FRAME_POINTER, FRAME);
    emit_store_number(code, 8, FRAME, FRAME_LOOP_FAULTED, 0);
    emit_number(code, R1, MAX_ROUNDS);
    emit_function(code, R2, generator->functions.count);
    emit_address(code, R3, R10, STACK_FRAME_POINTER);
    emit_number(code, R4, 0);
    emit_call(code, BPF_FUNC_loop);

    generator->code = NEW(struct assembler);
    generator->code->place = code->place;
    vector_push(&generator->functions, generator->code);
    bool may_fault = generate_loop_body(generator, node->parts[0]);
    generator->code = code;
    generator->on_fault = on_fault;
    if (may_fault) {
        emit_load(code, 8, R1, FRAME, FRAME_LOOP_FAULTED);
        emit_jump_if_number(code, R1, BPF_JNE, 0, on_fault);
    }
}

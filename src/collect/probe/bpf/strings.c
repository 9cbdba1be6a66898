// Strings. Each is padded with zeros to its type's size, so it is copied and compared by words.
#include "collect/probe/bpf/generating.h"

void generate_text(struct generator *generator, const char *text, uint32_t offset, uint32_t size)
{
    uint32_t length = strnlen(text, size - 1), done = 0;
    for (; done < length; done += 8) {
        int64_t word = 0;
        memcpy(&word, text + done, MIN(length - done, 8U));
        emit_number(generator->code, R1, word);
        emit_store(generator->code, 8, FRAME, offset + done, R1);
    }
    generate_zeros(generator, offset + done, size - done);
}

uint32_t place_string(struct generator *generator, const struct node *node)
{
    return is_in_frame(generator, node) ? node->variable->offset
                                        : generate_temporary(generator, node);
}

// The helper that copies a string says how long it is, and may copy one onto itself.
void generate_length(struct generator *generator, uint32_t offset, uint32_t size)
{
    emit_address(generator->code, R1, FRAME, offset);
    emit_number(generator->code, R2, size);
    emit_move(generator->code, R3, R1);
    emit_call(generator->code, BPF_FUNC_probe_read_kernel_str);
    emit_operation_with(generator->code, BPF_SUB, R0, 1);
}

static void generate_join(struct generator *generator, const struct node *node, uint32_t offset)
{
    struct assembler *code = generator->code;
    uint32_t size = node->type.size, top = generator->top;
    label done = new_label(code);
    generate_into(generator, node->parts[0], offset, size);
    uint32_t tail = place_string(generator, node->parts[1]);
    generate_length(generator, offset, size);
    emit_jump_if_number(code, R0, BPF_JGE, size, done);
    emit_address(code, R1, FRAME, offset);
    emit_operation(code, BPF_ADD, R1, R0);
    emit_number(code, R2, size);
    emit_operation(code, BPF_SUB, R2, R0);
    emit_address(code, R3, FRAME, tail);
    emit_call(code, BPF_FUNC_probe_read_kernel_str);
    put_label(code, done);
    // The verifier cannot tell that the later the tail starts, the shorter it is.
    generator->needs->scratch = true;
    frame_take(generator, size);
    frame_release(generator, top);
}

void generate_string(struct generator *generator, const struct node *node, uint32_t offset)
{
    switch (node->kind) {
    case NODE_TEXT:
        return generate_text(generator, node->text, offset, node->type.size);
    case NODE_VARIABLE:
        return generate_variable(generator, node, offset);
    case NODE_ASSIGNMENT:
        return generate_assignment(generator, node, offset);
    case NODE_PROBE_PART:
        return generate_probe_part(generator, node, offset);
    case NODE_JOIN:
        return generate_join(generator, node, offset);
    case NODE_THREAD_NAME:
        emit_address(generator->code, R1, FRAME, offset);
        emit_number(generator->code, R2, node->type.size);
        return emit_call(generator->code, BPF_FUNC_get_current_comm);
    default:
        return generate_string_read(generator, node, offset);
    }
}

// The shorter one's last byte is zero, so the words up to there decide.
void generate_string_order(struct generator *generator, const struct node *comparison)
{
    struct assembler *code = generator->code;
    const struct node *left = comparison->parts[0], *right = comparison->parts[1];
    uint32_t top = generator->top, size = MIN(left->type.size, right->type.size);
    uint32_t first = place_string(generator, left), second = place_string(generator, right);
    label differ = new_label(code);
    for (uint32_t done = 0; done < size; done += 8) {
        if (done)
            emit_jump_if(code, R0, BPF_JNE, R1, differ);
        emit_load(code, 8, R0, FRAME, first + done);
        emit_load(code, 8, R1, FRAME, second + done);
    }
    put_label(code, differ);
    emit_byte_swap(code, R0);
    emit_byte_swap(code, R1);
    frame_release(generator, top);
}

// Outside the string, it is 0 and stays so.
void generate_character(struct generator *generator, const struct node *character,
                        const struct node *value)
{
    struct assembler *code = generator->code;
    const struct node *string = character->parts[0];
    uint32_t top = generator->top, offset = place_string(generator, string);
    uint32_t replacement = value ? generate_temporary(generator, value) : 0;
    label done = new_label(code);
    generator->needs->scratch = true;
    generate_integer(generator, character->parts[1]);
    emit_move(code, R1, R0);
    emit_number(code, R0, 0);
    emit_jump_if_number(code, R1, BPF_JGE, string->type.size - 1, done);
    emit_operation(code, BPF_ADD, R1, FRAME);
    if (value) {
        emit_load(code, 8, R0, FRAME, replacement);
        emit_store(code, 1, R1, offset, R0);
    }
    emit_load(code, 1, R0, R1, offset);
    generate_wrap(generator, CHAR_TYPE);
    put_label(code, done);
    frame_release(generator, top);
}

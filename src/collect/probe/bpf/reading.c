// Reading the memory of the kernel and of the process. A bad address is a fault.
#include "collect/probe/bpf/generating.h"

#define COPY_CAPACITY 2048 // for a copyin() whose size is not constant

void generate_plain_number(struct generator *generator)
{
    emit_byte_swap(generator->code, R0);
    emit_byte_swap(generator->code, R0);
}

// From FRAME_READ_ADDRESS into the frame; the size is in KEPT.
static void call_reader(struct generator *generator, enum bpf_func_id reader, uint32_t offset)
{
    emit_address(generator->code, R1, FRAME, offset);
    emit_move(generator->code, R2, KEPT);
    emit_load(generator->code, 8, R3, FRAME, FRAME_READ_ADDRESS);
    emit_call(generator->code, reader);
}

static void check_read(struct generator *generator, const struct node *node)
{
    generate_fault_unless(generator, R0, BPF_JSGE, 0, FAULT_ADDRESS, node->place);
}

void generate_kernel_load(struct generator *generator, const struct node *node)
{
    generate_integer(generator, node->parts[0]);
    uint32_t value = frame_take(generator, 8);
    emit_store(generator->code, 8, FRAME, FRAME_READ_ADDRESS, R0);
    emit_number(generator->code, KEPT, node->type.size);
    call_reader(generator, BPF_FUNC_probe_read_kernel, value);
    check_read(generator, node);
    emit_load(generator->code, node->type.size, R0, FRAME, value);
    if (node->type.is_signed)
        generate_wrap(generator, node->type);
    frame_release(generator, value);
}

// The first operand goes to FRAME_READ_ADDRESS, and the second into KEPT.
static void generate_extent(struct generator *generator, const struct node *node)
{
    uint32_t address = generate_temporary(generator, node->parts[0]);
    generate_integer(generator, node->parts[1]);
    emit_move(generator->code, KEPT, R0);
    frame_pop(generator, R0, address);
    emit_store(generator->code, 8, FRAME, FRAME_READ_ADDRESS, R0);
}

// A string that the process has not touched yet, such as a constant, is on no page so far.
static void retry_with_page(struct generator *generator, bool at_end, uint32_t offset, label done)
{
    struct assembler *code = generator->code;
    emit_jump_if_number(code, R0, BPF_JSGE, 0, done);
    emit_address(code, R1, FRAME, offset);
    emit_number(code, R2, 1);
    emit_load(code, 8, R3, FRAME, FRAME_READ_ADDRESS);
    if (at_end) {
        emit_operation(code, BPF_ADD, R3, KEPT);
        emit_operation_with(code, BPF_SUB, R3, 1);
    }
    emit_call(code, BPF_FUNC_copy_from_user);
    call_reader(generator, BPF_FUNC_probe_read_user_str, offset);
}

void generate_string_read(struct generator *generator, const struct node *node, uint32_t offset)
{
    struct assembler *code = generator->code;
    bool is_user = node->kind == NODE_USER_STRING;
    label fits = new_label(code), done = new_label(code);
    generator->needs->reads_process |= is_user;
    generate_extent(generator, node);
    emit_jump_if_number(code, KEPT, BPF_JLT, node->type.size, fits);
    emit_number(code, KEPT, node->type.size - 1);
    put_label(code, fits);
    emit_operation_with(code, BPF_ADD, KEPT, 1);
    generate_zeros(generator, offset, node->type.size);
    call_reader(generator, is_user ? BPF_FUNC_probe_read_user_str : BPF_FUNC_probe_read_kernel_str,
                offset);
    if (is_user && generator->sleeps) {
        retry_with_page(generator, false, offset, done);
        retry_with_page(generator, true, offset, done);
    }
    put_label(code, done);
    check_read(generator, node);
}

void generate_copy_in(struct generator *generator, const struct node *node)
{
    const struct node *size = node->parts[1];
    bool is_known = size->kind == NODE_NUMBER && (uint64_t)size->number <= 8 * COPY_CAPACITY;
    uint32_t capacity = is_known ? size->number : COPY_CAPACITY;
    uint32_t room = round_to_words(capacity + 1), offset = frame_take(generator, room);
    generator->floor = generator->top;
    vector_push(&generator->copies, {offset, capacity});
    generator->needs->reads_process = true;
    generate_extent(generator, node);
    generate_fault_unless(generator, KEPT, BPF_JLE, capacity, FAULT_SCRATCH, node->place);
    generate_zeros(generator, offset, room);
    call_reader(generator, generator->sleeps ? BPF_FUNC_copy_from_user : BPF_FUNC_probe_read_user,
                offset);
    check_read(generator, node);
    emit_address(generator->code, R0, FRAME, offset);
    generate_plain_number(generator);
}

void generate_store_in_copy(struct generator *generator, const struct node *target,
                            const struct node *value)
{
    struct assembler *code = generator->code;
    label done = new_label(code);
    uint32_t character = generate_temporary(generator, value);
    generator->needs->scratch = true;
    generate_integer(generator, target->parts[0]);
    emit_store(code, 8, FRAME, FRAME_READ_ADDRESS, R0);
    emit_move(code, R2, R0);
    emit_move(code, R0, FRAME);
    generate_plain_number(generator);
    emit_operation(code, BPF_SUB, R2, R0);
    frame_pop(generator, R0, character);
    FOR_EACH (copy, &generator->copies) {
        label elsewhere = new_label(code);
        emit_address(code, R1, R2, -(int32_t)copy->offset);
        emit_jump_if_number(code, R1, BPF_JGT, copy->size, elsewhere);
        emit_operation(code, BPF_ADD, R1, FRAME);
        emit_store(code, 1, R1, copy->offset, R0);
        emit_jump(code, done);
        put_label(code, elsewhere);
    }
    emit_number(code, R1, 0);
    generate_fault_unless(generator, R1, BPF_JNE, 0, FAULT_ADDRESS, target->place);
    put_label(code, done);
}

// Actions fill in the routine's record, which is sent when the clause has run without a fault.
#include "collect/probe/bpf/generating.h"

void generate_fields(struct generator *generator, const struct field *fields, size_t count,
                     uint32_t base)
{
    for (const struct field *field = fields; count && field < fields + count; field++)
        if (field->node && field_size(field->node))
            generate_into(generator, field->node, base + field->offset, field_size(field->node));
}

static void generate_exit(struct generator *generator, const struct action *action)
{
    struct assembler *code = generator->code;
    generate_integer(generator, action->value);
    emit_map_value(code, R1, generator->maps->shared_fd, 0);
    emit_store(code, 8, R1, offsetof(struct control, exit_status), R0);
    emit_store_number(code, 8, R1, offsetof(struct control, has_exited), true);
    emit_store_number(code, 8, R1, offsetof(struct control, state), TRACING_OFF);
}

void generate_action(struct generator *generator, const struct action *action)
{
    if (action->guard)
        emit_store_number(generator->code, 8, FRAME, generator->record + action->guard, true);
    if (action->kind == ACTION_UPDATE)
        generate_update(generator, action);
    else if (action->kind == ACTION_EXIT)
        generate_exit(generator, action);
    else
        generate_fields(generator, action->fields, action->field_count, generator->record);
}

static void store_header(struct generator *generator, uint32_t offset, uint32_t flags)
{
    const struct routine *routine = generator->routine;
    uint32_t row = offset + offsetof(struct record_header, row);
    emit_store_number(generator->code, 4, FRAME, offset, routine->id | flags);
    if (routine->hook == generator->program->hook)
        emit_store(generator->code, 4, FRAME, row, ROW);
    else
        emit_store_number(generator->code, 4, FRAME, row, 0);
}

// The kernel wakes the consumer only for the first record after those that it has read.
static void try_ring(struct assembler *code, struct ring_map ring, uint32_t offset, uint32_t size,
                     label sent)
{
    emit_map(code, R1, ring.fd);
    emit_address(code, R2, FRAME, offset);
    emit_number(code, R3, size);
    emit_number(code, R4, 0);
    emit_call(code, BPF_FUNC_ringbuf_output);
    emit_jump_if_number(code, R0, BPF_JEQ, 0, sent);
}

static void send(struct generator *generator, uint32_t offset, uint32_t size, bool is_control)
{
    label sent = new_label(generator->code);
    try_ring(generator->code, generator->maps->records, offset, size, sent);
    if (is_control)
        try_ring(generator->code, generator->maps->spare_records, offset, size, sent);
    generate_loss(generator, LOSS_RECORD);
    put_label(generator->code, sent);
}

void generate_fault_report(struct generator *generator)
{
    store_header(generator, FRAME_FAULT, RECORD_IS_FAULT);
    send(generator, FRAME_FAULT, sizeof(struct fault_record), false);
}

// R0 becomes the reserved record's bytes at the offset in R2.
static void point_into_record(struct assembler *code, uint32_t size, label beyond)
{
    emit_address(code, R1, R10, STACK_DYNAMIC_POINTER);
    emit_number(code, R3, size);
    emit_call(code, BPF_FUNC_dynptr_data);
    emit_jump_if_number(code, R0, BPF_JEQ, 0, beyond);
}

static void end_reservation(struct assembler *code, enum bpf_func_id ending)
{
    emit_address(code, R1, R10, STACK_DYNAMIC_POINTER);
    emit_number(code, R2, 0);
    emit_call(code, ending);
}

// The stack's end, in that word of the frame, becomes the start of what is copied, and R2 its
// size. KEPT becomes the address of the user registers.
static void measure_stack(struct assembler *code, uint32_t word, uint32_t most)
{
    label has_stack = new_label(code), fits = new_label(code);
    emit_call(code, BPF_FUNC_get_current_task_btf);
    emit_move(code, R1, R0);
    emit_call(code, BPF_FUNC_task_pt_regs);
    emit_move(code, KEPT, R0);
    emit_load(code, 8, R1, KEPT, offsetof(struct user_registers, sp));
    emit_operation_with(code, BPF_AND, R1, -STACK_PIECE);
    emit_load(code, 8, R2, FRAME, word);
    emit_store(code, 8, FRAME, word, R1);
    emit_jump_if_number(code, R2, BPF_JNE, 0, has_stack);
    emit_move(code, R2, R1);
    put_label(code, has_stack);
    emit_operation(code, BPF_SUB, R2, R1);
    emit_jump_if_number(code, R2, BPF_JLE, most, fits);
    emit_number(code, R2, most);
    put_label(code, fits);
    emit_operation_with(code, BPF_ADD, R2, STACK_PIECE - 1);
    emit_operation_with(code, BPF_AND, R2, -STACK_PIECE);
}

// No piece crosses a page, so a page that was never touched leaves only its own zeros.
static void copy_stack(struct assembler *code, uint32_t start, uint32_t offset, uint32_t most)
{
    label next = new_label(code), done = new_label(code);
    emit_number(code, KEPT, 0);
    put_label(code, next);
    emit_address(code, R2, KEPT, offset);
    point_into_record(code, STACK_PIECE, done);
    emit_move(code, R1, R0);
    emit_number(code, R2, STACK_PIECE);
    emit_load(code, 8, R3, FRAME, start);
    emit_operation(code, BPF_ADD, R3, KEPT);
    emit_call(code, BPF_FUNC_probe_read_user);
    emit_operation_with(code, BPF_ADD, KEPT, STACK_PIECE);
    emit_jump_if_number(code, KEPT, BPF_JLT, most, next);
    put_label(code, done);
}

static void send_with_stack(struct generator *generator)
{
    struct assembler *code = generator->code;
    uint32_t size = generator->routine->record_size, registers = sizeof(struct user_registers);
    uint32_t most = generator->maps->plan->options->user_stack_size;
    uint32_t word = generate_temporary(generator, generator->routine->stack_end);
    label is_full = new_label(code), done = new_label(code);
    generator->needs->scratch = true;
    measure_stack(code, word, most);
    emit_map(code, R1, generator->maps->records.fd);
    emit_operation_with(code, BPF_ADD, R2, size + registers);
    emit_number(code, R3, 0);
    emit_address(code, R4, R10, STACK_DYNAMIC_POINTER);
    emit_call(code, BPF_FUNC_ringbuf_reserve_dynptr);
    emit_number(code, R2, 0);
    point_into_record(code, size, is_full);
    generate_copy(generator, R0, 0, FRAME, generator->record, size);
    emit_number(code, R2, size);
    point_into_record(code, registers, is_full);
    generate_copy(generator, R0, 0, KEPT, 0, registers);
    copy_stack(code, word, size + registers, most);
    end_reservation(code, BPF_FUNC_ringbuf_submit_dynptr);
    emit_jump(code, done);
    put_label(code, is_full);
    end_reservation(code, BPF_FUNC_ringbuf_discard_dynptr);
    generate_loss(generator, LOSS_RECORD);
    put_label(code, done);
}

void generate_sending(struct generator *generator)
{
    const struct routine *routine = generator->routine;
    const struct field context[] = {routine->cpu, routine->pid, routine->tid, routine->time};
    generate_fields(generator, context, ARRAY_LENGTH(context), generator->record);
    store_header(generator, generator->record, 0);
    if (routine->stack_end)
        send_with_stack(generator);
    else
        send(generator, generator->record, routine->record_size, routine->is_control);
}

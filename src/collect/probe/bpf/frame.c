// Room in the frame, and the small sequences that all of the generator uses.
#include "collect/probe/bpf/generating.h"

// Beyond these, a helper is shorter and hardly slower.
#define MAX_UNROLLED_ZEROS 256
#define MAX_UNROLLED_COPY 64

uint32_t frame_take(struct generator *generator, uint32_t size)
{
    generator->top += round_to_words(size);
    generator->needs->frame_size = MAX(generator->needs->frame_size, generator->top);
    return generator->top - round_to_words(size);
}

void frame_release(struct generator *generator, uint32_t offset)
{
    generator->top = MAX(offset, generator->floor);
}

uint32_t frame_push(struct generator *generator)
{
    uint32_t offset = frame_take(generator, 8);
    emit_store(generator->code, 8, FRAME, offset, R0);
    return offset;
}

void frame_pop(struct generator *generator, int to, uint32_t offset)
{
    emit_load(generator->code, 8, to, FRAME, offset);
    frame_release(generator, offset);
}

static void call_copy(struct assembler *code, int to, int to_offset, uint32_t size)
{
    emit_address(code, R1, to, to_offset);
    emit_number(code, R2, size);
    emit_call(code, BPF_FUNC_probe_read_kernel);
}

void generate_zeros(struct generator *generator, uint32_t offset, uint32_t size)
{
    if (size > MAX_UNROLLED_ZEROS) {
        emit_number(generator->code, R3, 0); // a read that fails gives zeros
        call_copy(generator->code, FRAME, offset, size);
        return;
    }
    for (uint32_t done = 0; done < size; done += 8)
        emit_store_number(generator->code, 8, FRAME, offset + done, 0);
}

void generate_copy(struct generator *generator, int to, int to_offset, int from, int from_offset,
                   uint32_t size)
{
    if (size > MAX_UNROLLED_COPY) {
        emit_address(generator->code, R3, from, from_offset);
        call_copy(generator->code, to, to_offset, size);
        return;
    }
    for (uint32_t done = 0; done < size; done += 8) {
        emit_load(generator->code, 8, R1, from, from_offset + done);
        emit_store(generator->code, 8, to, to_offset + done, R1);
    }
}

void generate_fault_unless(struct generator *generator, int left, int test, int32_t number,
                           enum fault fault, struct place place)
{
    struct assembler *code = generator->code;
    label is_fine = new_label(code);
    emit_jump_if_number(code, left, test, number, is_fine);
    emit_store_number(code, 8, FRAME, FAULT_FIELD(fault), fault);
    if (fault == FAULT_ADDRESS)
        emit_load(code, 8, R1, FRAME, FRAME_READ_ADDRESS);
    else
        emit_number(code, R1, 0);
    emit_store(code, 8, FRAME, FAULT_FIELD(address), R1);
    emit_store_number(code, 8, FRAME, FAULT_FIELD(line), place.line);
    emit_store_number(code, 8, FRAME, FAULT_FIELD(column), place.column);
    emit_jump(code, generator->on_fault);
    put_label(code, is_fine);
}

// At a tracepoint, a result of 0 would hide the event from the machine's other profilers.
void generate_return(struct generator *generator)
{
    emit_return(generator->code,
                generator->program->hook->program_type == BPF_PROG_TYPE_TRACEPOINT);
}

void generate_loss(struct generator *generator, enum loss loss)
{
    emit_map_value(generator->code, R1, generator->maps->shared_fd,
                   offsetof(struct control, losses) + loss * sizeof(uint64_t));
    emit_number(generator->code, R2, 1);
    emit_atomic(generator->code, BPF_ADD, R1, 0, R2);
}

void generate_look_up(struct generator *generator, int map_fd, int base, int offset)
{
    emit_map(generator->code, R1, map_fd);
    emit_address(generator->code, R2, base, offset);
    emit_call(generator->code, BPF_FUNC_map_lookup_elem);
}

void generate_look_up_or_add(struct generator *generator, int map_fd, uint32_t key)
{
    struct assembler *code = generator->code;
    label found = new_label(code);
    generate_look_up(generator, map_fd, FRAME, key);
    emit_jump_if_number(code, R0, BPF_JNE, 0, found);
    emit_map(code, R1, map_fd);
    emit_address(code, R2, FRAME, key);
    emit_map_value(code, R3, generator->maps->shared_fd, generator->maps->zeros_offset);
    emit_number(code, R4, BPF_NOEXIST);
    emit_call(code, BPF_FUNC_map_update_elem);
    generate_look_up(generator, map_fd, FRAME, key);
    put_label(code, found);
}

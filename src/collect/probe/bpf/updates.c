// Updates of aggregations. Each CPU has its own words, but the additions are atomic all the same:
// a program may be preempted, and run again on its CPU meanwhile.
#include "collect/probe/bpf/generating.h"

// Only a program that preempts this one can make a try fail.
#define EXTREME_TRIES 3

// The next functions find the entry's words at KEPT, and the value in R3.

static void add_to_word(struct assembler *code, unsigned word, int amount)
{
    emit_atomic(code, BPF_ADD, KEPT, 8 * word, amount);
}

static void keep_extreme(struct assembler *code, enum aggregating function)
{
    label done = new_label(code);
    emit_number(code, R1, extreme_code(function));
    emit_operation(code, BPF_XOR, R3, R1);
    for (int i = 0; i < EXTREME_TRIES; i++) {
        emit_load(code, 8, R0, KEPT, 8);
        emit_jump_if(code, R0, BPF_JGE, R3, done);
        emit_atomic(code, BPF_CMPXCHG, KEPT, 8, R3);
    }
    put_label(code, done);
}

// Adds the register to the low word of the squares, and counts the carry in R4.
static void add_with_carry(struct assembler *code, int amount)
{
    label done = new_label(code);
    emit_move(code, R0, amount);
    emit_atomic(code, BPF_ADD | BPF_FETCH, KEPT, 16, R0);
    emit_operation(code, BPF_ADD, R0, amount);
    emit_jump_if(code, R0, BPF_JGE, amount, done);
    emit_operation_with(code, BPF_ADD, R4, 1);
    put_label(code, done);
}

// With a magnitude of a * 2^32 + b, the square is a^2 * 2^64 + ab * 2^33 + b^2.
static void add_square(struct assembler *code)
{
    label is_positive = new_label(code);
    emit_jump_if_number(code, R3, BPF_JSGE, 0, is_positive);
    emit_operation_with(code, BPF_NEG, R3, 0);
    put_label(code, is_positive);
    emit_move(code, R4, R3);
    emit_operation_with(code, BPF_RSH, R4, 32);
    emit_low_half(code, R3);
    emit_move(code, R2, R3);
    emit_operation(code, BPF_MUL, R2, R4);
    emit_operation(code, BPF_MUL, R3, R3);
    emit_operation(code, BPF_MUL, R4, R4);
    emit_move(code, R1, R2);
    emit_operation_with(code, BPF_RSH, R1, 31);
    emit_operation(code, BPF_ADD, R4, R1);
    emit_operation_with(code, BPF_LSH, R2, 33);
    add_with_carry(code, R2);
    add_with_carry(code, R3);
    add_to_word(code, 3, R4);
}

static void add_to_bucket(struct assembler *code, uint32_t bucket_count, uint32_t increment)
{
    label done = new_label(code);
    emit_jump_if_number(code, R3, BPF_JGE, bucket_count, done);
    emit_operation_with(code, BPF_LSH, R3, 3);
    emit_operation(code, BPF_ADD, KEPT, R3);
    emit_load(code, 8, R1, FRAME, increment);
    add_to_word(code, 0, R1);
    put_label(code, done);
}

static void change_words(struct assembler *code, const struct aggregation *aggregation,
                         uint32_t increment)
{
    enum aggregating function = aggregation->function;
    if (function >= AGGREGATE_QUANTIZE)
        return add_to_bucket(code, aggregation->word_count, increment);
    if (function == AGGREGATE_MINIMUM || function == AGGREGATE_MAXIMUM)
        keep_extreme(code, function);
    else if (function != AGGREGATE_COUNT)
        add_to_word(code, 1, R3);
    if (function == AGGREGATE_DEVIATION)
        add_square(code);
    emit_number(code, R1, 1);
    add_to_word(code, 0, R1);
}

// The next three leave the words' address in R0, or 0 if there is no room.

static void find_cell(struct generator *generator, const struct action *update)
{
    int map_fd = maps_pool_of_update(generator->maps, update);
    emit_number(generator->code, R0, generator->maps->first_cells[update->id]);
    if (update->has_row)
        emit_operation(generator->code, BPF_ADD, R0, ROW);
    emit_store(generator->code, 4, R10, STACK_INDEX, R0);
    generate_look_up(generator, map_fd, R10, STACK_INDEX);
}

static void find_entry(struct generator *generator, const struct action *update, uint32_t key)
{
    struct assembler *code = generator->code;
    int map_fd = maps_pool_of_update(generator->maps, update);
    // The `struct key_header` is stored in one piece, which is how the hash will read it.
    if (update->epoch)
        generate_integer(generator, update->epoch);
    else
        emit_number(code, R0, 0);
    emit_move(code, KEPT, R0);
    emit_operation_with(code, BPF_LSH, KEPT, 8 * offsetof(struct key_header, epoch));
    emit_call(code, BPF_FUNC_get_smp_processor_id);
    emit_operation_with(code, BPF_LSH, R0, 8 * offsetof(struct key_header, cpu));
    emit_operation_with(code, BPF_OR, R0, update->id);
    emit_operation(code, BPF_OR, R0, KEPT);
    emit_store(code, 8, FRAME, key, R0);
    if (update->has_row)
        emit_store(code, 8, FRAME, key + sizeof(struct key_header), ROW);
    generate_look_up_or_add(generator, map_fd, key);
}

static void find_in_record(struct generator *generator, const struct action *update)
{
    generator->needs->scratch = true;
    generate_zeros(generator, generator->record + update->words_offset, update_value_size(update));
    emit_address(generator->code, R0, FRAME, generator->record + update->words_offset);
}

void generate_update(struct generator *generator, const struct action *update)
{
    struct assembler *code = generator->code;
    label is_full = new_label(code), done = new_label(code);
    uint32_t key = frame_take(generator, update->path == PATH_HASH ? update->key_size : 0);
    generate_fields(generator, update->fields, update->field_count,
                    update->path == PATH_RECORD ? generator->record : key);
    uint32_t value = update->value ? generate_temporary(generator, update->value) : 0;
    uint32_t increment = update->increment ? generate_temporary(generator, update->increment) : 0;
    if (update->path == PATH_CELL)
        find_cell(generator, update);
    else if (update->path == PATH_HASH)
        find_entry(generator, update, key);
    else
        find_in_record(generator, update);
    emit_jump_if_number(code, R0, BPF_JEQ, 0, is_full);
    emit_move(code, KEPT, R0);
    if (value)
        emit_load(code, 8, R3, FRAME, value);
    change_words(code, update->aggregations[0], increment);
    emit_jump(code, done);
    put_label(code, is_full);
    generate_loss(generator, LOSS_AGGREGATION);
    put_label(code, done);
    frame_release(generator, key);
}

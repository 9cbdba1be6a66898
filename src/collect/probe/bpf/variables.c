// Variables. What a thread or an array does not hold reads as zeros, and zeros take no room there.
#include "collect/probe/bpf/generating.h"

static uint32_t room_of(const struct variable *variable)
{
    return round_to_words(variable->type.size);
}

bool is_in_frame(struct generator *generator, const struct node *node)
{
    if (node->kind != NODE_VARIABLE || node->variable->scope != SCOPE_FIRING)
        return node->kind == NODE_VARIABLE && node->variable->scope == SCOPE_BOUND;
    FOR_EACH (local, &generator->needs->locals)
        if (*local == node->variable)
            return true;
    vector_push(&generator->needs->locals, node->variable);
    return true;
}

// A thread's arrays have the thread as one more key.
static uint32_t key_room(const struct variable *array, size_t index)
{
    return index < array->key_count ? round_to_words(array->keys[index].size) : 8;
}

// Returns the map.
static int generate_key(struct generator *generator, const struct node *element, uint32_t *key)
{
    const struct variable *array = element->variable;
    uint32_t size = 8;
    for (uint32_t i = 0; i < element->count; i++)
        size += key_room(array, i);
    *key = frame_take(generator, size);
    emit_store_number(generator->code, 8, FRAME, *key, array->id);
    for (uint32_t i = 0, at = *key + 8; i < element->count; at += key_room(array, i++))
        generate_into(generator, element->parts[i], at, key_room(array, i));
    return maps_pool(generator->maps, POOL_ARRAYS, size, room_of(array));
}

// R0 becomes the thread's variables, or 0. With KEPT at 1, they are made if they are missing.
static void generate_thread_storage(struct generator *generator)
{
    struct assembler *code = generator->code;
    uint32_t thread_offset = generator->program->hook->thread_offset;
    if (thread_offset)
        emit_load(code, 8, R0, CONTEXT, thread_offset);
    else
        emit_call(code, BPF_FUNC_get_current_task_btf);
    emit_map(code, R1, generator->maps->threads_fd);
    emit_move(code, R2, R0);
    emit_number(code, R3, 0);
    emit_move(code, R4, KEPT);
    emit_call(code, BPF_FUNC_task_storage_get);
}

static void generate_global_address(struct generator *generator, int to,
                                    const struct variable *variable)
{
    emit_map_value(generator->code, to, generator->maps->shared_fd,
                   sizeof(struct control) + variable->offset);
}

static void fetch(struct generator *generator, const struct node *node, int base, int from,
                  uint32_t offset)
{
    if (node->type.kind == TYPE_STRING)
        generate_copy(generator, FRAME, offset, base, from, node->type.size);
    else
        emit_load(generator->code, 8, R0, base, from);
}

static void fetch_if_present(struct generator *generator, const struct node *node, int from,
                             uint32_t offset)
{
    label absent = new_label(generator->code), done = new_label(generator->code);
    emit_jump_if_number(generator->code, R0, BPF_JEQ, 0, absent);
    fetch(generator, node, R0, from, offset);
    emit_jump(generator->code, done);
    put_label(generator->code, absent);
    if (node->type.kind == TYPE_STRING)
        generate_zeros(generator, offset, node->type.size);
    else
        emit_number(generator->code, R0, 0);
    put_label(generator->code, done);
}

void generate_variable(struct generator *generator, const struct node *node, uint32_t offset)
{
    const struct variable *variable = node->variable;
    if (variable->key_count) {
        uint32_t key;
        int map_fd = generate_key(generator, node, &key);
        generate_look_up(generator, map_fd, FRAME, key);
        frame_release(generator, key);
        fetch_if_present(generator, node, 0, offset);
    } else if (is_in_frame(generator, node)) {
        fetch(generator, node, FRAME, variable->offset, offset);
    } else if (variable->scope == SCOPE_THREAD) {
        emit_number(generator->code, KEPT, 0);
        generate_thread_storage(generator);
        fetch_if_present(generator, node, variable->offset, offset);
    } else {
        generate_global_address(generator, R0, variable);
        fetch(generator, node, R0, 0, offset);
    }
}

// An element that is there is changed in place. Were it replaced, the kernel would give its memory
// to another key at once, and another CPU might still be reading it.
static void store_element(struct generator *generator, const struct node *element, uint32_t value)
{
    struct assembler *code = generator->code;
    label is_zero = new_label(code), is_new = new_label(code), done = new_label(code);
    uint32_t key;
    int map_fd = generate_key(generator, element, &key);
    emit_load(code, 8, R0, FRAME, value);
    emit_jump_if_number(code, R0, BPF_JEQ, 0, is_zero);
    generate_look_up(generator, map_fd, FRAME, key);
    emit_jump_if_number(code, R0, BPF_JEQ, 0, is_new);
    generate_copy(generator, R0, 0, FRAME, value, room_of(element->variable));
    emit_jump(code, done);
    put_label(code, is_new);
    emit_map(code, R1, map_fd);
    emit_address(code, R2, FRAME, key);
    emit_address(code, R3, FRAME, value);
    emit_number(code, R4, BPF_ANY);
    emit_call(code, BPF_FUNC_map_update_elem);
    emit_jump_if_number(code, R0, BPF_JEQ, 0, done);
    generate_loss(generator, LOSS_VARIABLE);
    emit_jump(code, done);
    put_label(code, is_zero);
    emit_map(code, R1, map_fd);
    emit_address(code, R2, FRAME, key);
    emit_call(code, BPF_FUNC_map_delete_elem);
    put_label(code, done);
}

static void store_in_thread(struct generator *generator, const struct variable *variable,
                            uint32_t value)
{
    struct assembler *code = generator->code;
    label is_zero = new_label(code), absent = new_label(code), done = new_label(code);
    emit_load(code, 8, KEPT, FRAME, value);
    emit_jump_if_number(code, KEPT, BPF_JEQ, 0, is_zero);
    emit_number(code, KEPT, BPF_LOCAL_STORAGE_GET_F_CREATE);
    put_label(code, is_zero);
    generate_thread_storage(generator);
    emit_jump_if_number(code, R0, BPF_JEQ, 0, absent);
    generate_copy(generator, R0, variable->offset, FRAME, value, room_of(variable));
    emit_jump(code, done);
    put_label(code, absent);
    emit_jump_if_number(code, KEPT, BPF_JEQ, 0, done);
    generate_loss(generator, LOSS_VARIABLE);
    put_label(code, done);
}

void generate_assignment(struct generator *generator, const struct node *node, uint32_t offset)
{
    const struct node *target = node->parts[0];
    if (target->kind == NODE_CHARACTER)
        return generate_character(generator, target, node->parts[1]);
    if (target->kind == NODE_LOAD)
        return generate_store_in_copy(generator, target, node->parts[1]);
    const struct variable *variable = target->variable;
    uint32_t size = room_of(variable), value = frame_take(generator, size);
    generate_into(generator, node->parts[1], value, size);
    if (variable->key_count) {
        store_element(generator, target, value);
    } else if (is_in_frame(generator, target)) {
        generate_copy(generator, FRAME, variable->offset, FRAME, value, size);
        generator->keeps_copies |= variable->scope == SCOPE_FIRING && variable->type.target;
    } else if (variable->scope == SCOPE_THREAD) {
        store_in_thread(generator, variable, value);
    } else {
        generate_global_address(generator, R0, variable);
        generate_copy(generator, R0, 0, FRAME, value, size);
    }
    if (offset || node->type.kind != TYPE_STRING)
        fetch(generator, node, FRAME, value, offset);
    frame_release(generator, value);
}

// An element stays when it reaches zero, as another CPU may be about to add to it.
void generate_increase(struct generator *generator, const struct node *node)
{
    struct assembler *code = generator->code;
    const struct node *target = node->parts[0];
    label has_room = new_label(code), done = new_label(code);
    uint32_t key, amount = generate_temporary(generator, node->parts[1]);
    if (target->count) {
        int map_fd = generate_key(generator, target, &key);
        generate_look_up_or_add(generator, map_fd, key);
        emit_jump_if_number(code, R0, BPF_JNE, 0, has_room);
        generate_loss(generator, LOSS_VARIABLE);
        emit_number(code, R2, 0);
        emit_jump(code, done);
    } else {
        generate_global_address(generator, R0, target->variable);
    }
    put_label(code, has_room);
    emit_load(code, 8, R2, FRAME, amount);
    emit_atomic(code, BPF_ADD | BPF_FETCH, R0, 0, R2);
    put_label(code, done);
    frame_pop(generator, R0, amount);
    emit_operation(code, BPF_ADD, R0, R2);
}

// The shape of a program: choose the site, take a frame, and run each clause in turn.
#include "collect/probe/bpf/generating.h"

#define MAX_FRAME_ON_STACK 480
#define MAX_FRAME (32 * KIB) // of a per-CPU value

static void generator_deinit(struct generator *generator)
{
    FOR_EACH (function, &generator->functions) {
        assembler_deinit(*function);
        free(*function);
    }
    vector_deinit(&generator->functions);
    vector_deinit(&generator->copies);
}

static void needs_deinit(struct needs *needs)
{
    vector_deinit(&needs->locals);
}

void object_code_deinit(struct object_code *object)
{
    vector_deinit(object);
    vector_deinit(&object->function_starts);
}

// Programs preempt and interrupt each other, so each takes the first slot of its CPU that is free.
static void take_scratch(struct generator *generator, int map_fd)
{
    struct assembler *code = generator->code;
    label next = new_label(code), none = new_label(code), taken = new_label(code);
    emit_number(code, KEPT, 0);
    put_label(code, next);
    emit_store(code, 4, R10, STACK_INDEX, KEPT);
    generate_look_up(generator, map_fd, R10, STACK_INDEX);
    emit_jump_if_number(code, R0, BPF_JEQ, 0, none);
    emit_number(code, R1, true);
    emit_atomic(code, BPF_XCHG, R0, FRAME_IS_TAKEN, R1);
    emit_jump_if_number(code, R1, BPF_JEQ, false, taken);
    emit_operation_with(code, BPF_ADD, KEPT, 1);
    emit_jump_if_number(code, KEPT, BPF_JLT, SCRATCH_SLOTS, next);
    put_label(code, none);
    generate_loss(generator, LOSS_SCRATCH);
    generate_return(generator);
    put_label(code, taken);
    emit_move(code, FRAME, R0);
}

static void generate_leaving(struct generator *generator)
{
    if (generator->needs->scratch)
        emit_store_number(generator->code, 8, FRAME, FRAME_IS_TAKEN, false);
    generate_return(generator);
}

static void start_locals(struct generator *generator)
{
    generator->top = FRAME_VARIABLES;
    frame_take(generator, 0);
    FOR_EACH (local, &generator->needs->locals)
        (*local)->offset = frame_take(generator, (*local)->type.size);
    generate_zeros(generator, FRAME_VARIABLES, generator->top - FRAME_VARIABLES);
}

static void generate_gate(struct generator *generator)
{
    label fires = new_label(generator->code);
    generator->on_fault = new_label(generator->code);
    generate_jump_if(generator, generator->program->fires, true, fires);
    put_label(generator->code, generator->on_fault);
    generate_leaving(generator);
    put_label(generator->code, fires);
}

static bool has_guards(const struct routine *routine)
{
    for (size_t i = 0; i < routine->action_count; i++)
        if (routine->actions[i]->guard)
            return true;
    return false;
}

static void leave_if_exited(struct generator *generator)
{
    label goes_on = new_label(generator->code);
    emit_map_value(generator->code, R0, generator->maps->shared_fd, 0);
    emit_load(generator->code, 8, R0, R0, offsetof(struct control, has_exited));
    emit_jump_if_number(generator->code, R0, BPF_JEQ, false, goes_on);
    generate_leaving(generator);
    put_label(generator->code, goes_on);
}

static void generate_routine(struct generator *generator, const struct routine *routine, label done)
{
    struct assembler *code = generator->code;
    const struct program *on_error = &generator->maps->plan->on_error;
    uint32_t top = generator->floor = generator->top;
    generator->routine = routine;
    generator->keeps_copies = false;
    generator->on_fault = new_label(code);
    code->place = routine->body->place;
    if (routine->predicate)
        generate_jump_if(generator, routine->predicate, false, done);
    generator->record = frame_take(generator, routine->record_size);
    if (has_guards(routine))
        generate_zeros(generator, generator->record, routine->record_size);
    generate_effect(generator, routine->body);
    if (routine->record_size)
        generate_sending(generator);
    enum firing firing = generator->program->hook->firing;
    if (routine->exits && firing != FIRES_AT_BEGIN && firing != FIRES_AT_END)
        leave_if_exited(generator);
    generator->top = generator->floor = generator->keeps_copies ? generator->floor : top;
    while (generator->copies.count && vector_last(&generator->copies)->offset >= generator->top)
        generator->copies.count--;
    if (label_is_used(code, generator->on_fault)) {
        emit_jump(code, done);
        put_label(code, generator->on_fault);
        generate_fault_report(generator);
        for (size_t i = 0; routine->hook != on_error->hook && i < on_error->routine_count; i++)
            generate_routine(generator, on_error->routines[i], new_label(code));
    }
    put_label(code, done);
}

static uint32_t scratch_size(uint32_t frame_size)
{
    uint32_t size = KIB;
    while (size < frame_size)
        size *= 2;
    return size;
}

static void generate_main(struct generator *generator)
{
    const struct needs *needs = generator->needs;
    struct assembler *code = generator->code = NEW(struct assembler);
    vector_push(&generator->functions, code);
    code->place = generator->program->routines[0]->body->place;
    emit_move(code, CONTEXT, R1);
    generate_site_choice(generator);
    if (needs->scratch)
        take_scratch(generator, maps_pool(generator->maps, POOL_SCRATCH, sizeof(uint32_t),
                                          scratch_size(needs->frame_size)));
    else
        emit_address(code, FRAME, R10, STACK_INDEX - (int)needs->frame_size);
    start_locals(generator);
    generate_gate(generator);
    for (size_t i = 0; i < generator->program->routine_count; i++) {
        label done = new_label(code);
        generate_clause_test(generator, i, done);
        generate_routine(generator, generator->program->routines[i], done);
    }
    generate_leaving(generator);
}

static struct error *link_functions(const struct generator *generator, struct object_code *object)
{
    FOR_EACH (function, &generator->functions) {
        const struct instruction *too_long = assembler_resolve(*function);
        if (too_long)
            return error_at(too_long->place,
                            error_create("this clause is too long for BPF; split it into several"));
        vector_push(&object->function_starts, object->count);
        FOR_EACH (instruction, *function)
            vector_push(object, *instruction);
    }
    for (size_t i = 0; i < object->count; i++) {
        struct bpf_insn *code = &object->items[i].code;
        if (code->code == (BPF_LD | BPF_IMM | BPF_DW) && code->src_reg == BPF_PSEUDO_FUNC)
            code->imm = object->function_starts.items[code->imm] - (i + 1);
    }
    return NULL;
}

static void find_needs(struct generator generator)
{
    struct needs *needs = generator.needs;
    generate_main(&generator);
    generator_deinit(&generator);
    FOR_EACH (local, &needs->locals)
        needs->frame_size += round_to_words((*local)->type.size);
    needs->scratch |= needs->frame_size > MAX_FRAME_ON_STACK;
}

struct error *generate_program(const struct program *program, struct maps *maps, bool sleeps,
                               struct object_code *object)
{
    CLEANUP(needs_deinit) struct needs needs = {0};
    CLEANUP(generator_deinit) struct generator generator = {program, maps, sleeps, &needs};
    find_needs(generator);
    if (needs.frame_size > MAX_FRAME)
        return error_at(program->routines[0]->body->place,
                        error_create("the clauses of this probe need %u bytes at once, and at most "
                                     "%zu fit; use fewer strings, or a smaller strsize",
                                     needs.frame_size, MAX_FRAME));
    site_table_init(&generator);
    generate_main(&generator);
    object->reads_process = needs.reads_process;
    TRY(TAKE(maps->error));
    return link_functions(&generator, object);
}

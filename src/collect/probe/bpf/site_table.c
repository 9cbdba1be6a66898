// What differs between the sites of one program: their clauses, facts and names.
#include "collect/probe/bpf/generating.h"

static bool is_everywhere(const struct program *program, size_t routine)
{
    FOR_EACH (site, &program->hook->sites)
        if (!site->probe->has_clause[program->routines[routine]->clause])
            return false;
    return true;
}

static bool has_gaps(const struct hook *hook)
{
    return hook->sites.count > 1 && hook->sites.count < hook->row_count;
}

static void fill_row(const struct generator *generator, const struct probe_site *site, uint8_t *row)
{
    const struct site_table *table = &generator->table;
    const struct program *program = generator->program;
    row[0] = 1;
    for (size_t i = 0; table->clauses_offset && i < program->routine_count; i++)
        row[table->clauses_offset + i] = site->probe->has_clause[program->routines[i]->clause];
    if (generator->needs->facts)
        memcpy(row + table->facts_offset, site->facts, sizeof site->facts);
    for (int part = 0; part < PART_COUNT; part++)
        if (generator->needs->part_sizes[part])
            memcpy(row + table->part_offsets[part], site->probe->parts[part],
                   strnlen(site->probe->parts[part], generator->needs->part_sizes[part] - 1));
}

void site_table_init(struct generator *generator)
{
    const struct program *program = generator->program;
    struct site_table *table = &generator->table;
    for (size_t i = 0; i < program->routine_count; i++)
        table->clauses_offset |= !is_everywhere(program, i);
    table->facts_offset = round_to_words(1 + table->clauses_offset * program->routine_count);
    table->row_size = table->facts_offset + generator->needs->facts * SITE_FACTS * sizeof(uint32_t);
    for (int part = 0; part < PART_COUNT; part++) {
        table->part_offsets[part] = table->row_size;
        table->row_size += generator->needs->part_sizes[part];
    }
    if (!table->clauses_offset && table->row_size == table->facts_offset &&
        !has_gaps(program->hook))
        return;
    size_t size = (size_t)program->hook->row_count * table->row_size;
    AUTO_FREE uint8_t *rows = memory_allocate(size, 1);
    FOR_EACH (site, &program->hook->sites)
        fill_row(generator, site, rows + (size_t)site->row * table->row_size);
    table->fd = maps_constant(generator->maps, (struct bytes){rows, size});
}

static void generate_row_address(struct generator *generator)
{
    emit_map_value(generator->code, R0, generator->table.fd, 0);
    emit_move(generator->code, R1, ROW);
    emit_operation_with(generator->code, BPF_MUL, R1, generator->table.row_size);
    emit_operation(generator->code, BPF_ADD, R0, R1);
}

static void load_from_row(struct generator *generator, unsigned size, uint32_t offset)
{
    generate_row_address(generator);
    emit_load(generator->code, size, R0, R0, offset);
}

static void leave_unless(struct generator *generator, int left, int test, int32_t number)
{
    struct assembler *code = generator->code;
    label holds = new_label(code);
    emit_jump_if_number(code, left, test, number, holds);
    generate_return(generator);
    put_label(code, holds);
}

void generate_site_choice(struct generator *generator)
{
    const struct hook *hook = generator->program->hook;
    generate_integer(generator, generator->program->row);
    emit_move(generator->code, ROW, R0);
    if (hook->sites.count == 1)
        leave_unless(generator, ROW, BPF_JEQ, hook->sites.items->row);
    else
        leave_unless(generator, ROW, BPF_JLT, hook->row_count);
    if (has_gaps(hook)) {
        load_from_row(generator, 1, 0);
        leave_unless(generator, R0, BPF_JNE, 0);
    }
}

void generate_clause_test(struct generator *generator, size_t routine, label otherwise)
{
    if (is_everywhere(generator->program, routine))
        return;
    load_from_row(generator, 1, generator->table.clauses_offset + routine);
    emit_jump_if_number(generator->code, R0, BPF_JEQ, 0, otherwise);
}

void generate_site_fact(struct generator *generator, unsigned index)
{
    generator->needs->facts = true;
    load_from_row(generator, 4, generator->table.facts_offset + index * sizeof(uint32_t));
}

void generate_probe_part(struct generator *generator, const struct node *node, uint32_t offset)
{
    const struct hook *hook = generator->routine->hook;
    const char *first = hook->sites.items->probe->parts[node->number];
    FOR_EACH (site, &hook->sites) {
        if (!is_same(site->probe->parts[node->number], first)) {
            generator->needs->part_sizes[node->number] = node->type.size;
            generate_row_address(generator);
            generate_copy(generator, FRAME, offset, R0, generator->table.part_offsets[node->number],
                          node->type.size);
            return;
        }
    }
    generate_text(generator, first, offset, node->type.size);
}

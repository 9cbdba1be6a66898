#include "binary/jit_code.h"

#define MAX_UNINDEXED 512

void jit_code_deinit(struct jit_code *code)
{
    vector_deinit(&code->pieces);
    vector_deinit(&code->lines);
    vector_deinit(&code->index);
    string_table_deinit(&code->strings);
    *code = (struct jit_code){0};
}

const char *jit_code_string(struct jit_code *code, const char *text, size_t length)
{
    uint32_t index = string_table_intern(&code->strings, text, length);
    return code->strings.items[index].text;
}

static void update_index(struct jit_code *code)
{
    if (code->pieces.count - code->indexed <= MAX_UNINDEXED)
        return;
    for (; code->indexed < code->pieces.count; code->indexed++) {
        const struct jit_piece *piece = &code->pieces.items[code->indexed];
        range_index_add(&code->index, piece->start, piece->start + piece->size, code->indexed);
    }
    range_index_sort(&code->index);
}

// Among the pieces at an address: the last up to a time, and when the next came.
struct neighbours {
    const struct jit_piece *latest;
    uint64_t next_time;
};

static void consider(struct neighbours *found, const struct jit_piece *piece, uint64_t address,
                     uint64_t time)
{
    const struct jit_piece *best = found->latest;
    if (address < piece->start || address - piece->start >= piece->size)
        return;
    if (piece->time > time)
        found->next_time = MIN(found->next_time, piece->time);
    else if (!best || piece->time > best->time || (piece->time == best->time && piece > best))
        found->latest = piece;
}

static struct neighbours find_neighbours(struct jit_code *code, uint64_t address, uint64_t time)
{
    update_index(code);
    struct neighbours found = {.next_time = UINT64_MAX};
    for (const struct range *range = range_index_find(&code->index, address); range;
         range = range_find_previous(range, address))
        consider(&found, &code->pieces.items[range->value], address, time);
    for (size_t i = code->indexed; i < code->pieces.count; i++)
        consider(&found, &code->pieces.items[i], address, time);
    return found;
}

struct jit_tenancy jit_code_tenancy(struct jit_code *code, uint64_t address, uint64_t time)
{
    struct neighbours found = find_neighbours(code, address, time);
    return (struct jit_tenancy){found.latest ? found.latest->time : 0, found.next_time};
}

const struct jit_piece *jit_code_find(struct jit_code *code, uint64_t address, uint64_t time)
{
    const struct jit_piece *piece = find_neighbours(code, address, time).latest;
    return piece && piece->name ? piece : NULL;
}

const struct jit_line *jit_code_line(const struct jit_code *code, const struct jit_piece *piece,
                                     uint64_t address)
{
    const struct jit_line *best = NULL;
    for (size_t i = 0; i < piece->line_count; i++) {
        const struct jit_line *line = &code->lines.items[piece->first_line + i];
        if (line->offset <= address - piece->start && (!best || line->offset >= best->offset))
            best = line;
    }
    return best;
}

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

static const struct jit_piece *latest(const struct jit_piece *best, const struct jit_piece *piece,
                                      uint64_t address, uint64_t time)
{
    if (address < piece->start || address - piece->start >= piece->size || piece->time > time)
        return best;
    return !best || piece->time > best->time || (piece->time == best->time && piece > best) ? piece
                                                                                            : best;
}

const struct jit_piece *jit_code_find(struct jit_code *code, uint64_t address, uint64_t time)
{
    update_index(code);
    const struct jit_piece *best = NULL;
    for (const struct range *range = range_index_find(&code->index, address); range;
         range = range_find_previous(range, address))
        best = latest(best, &code->pieces.items[range->value], address, time);
    for (size_t i = code->indexed; i < code->pieces.count; i++)
        best = latest(best, &code->pieces.items[i], address, time);
    return best && best->name ? best : NULL;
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

#include "collect/translate/positions.h"

#include <fnmatch.h>

#include "collect/translate/records.h"

struct counted_mapping {
    struct code *code;
    uint64_t offset; // in the file
};

struct counted_address {
    struct counted_mapping where;
    uint64_t frame;
};

void positions_deinit(struct positions *positions)
{
    ID_MAP_FOR_EACH (entry, &positions->symbols)
        symbols_destroy(entry->object);
    id_map_deinit(&positions->symbols);
    vector_deinit(&positions->mappings);
    vector_deinit(&positions->is_chosen);
    table_deinit(&positions->addresses);
    location_deinit(&positions->location);
}

static void take_file(void *context, const struct mapped_file *file)
{
    struct positions *positions = context;
    struct machine *machine = positions->machine;
    if (!mapped_file_has_path(file))
        return;
    struct code *code = code_files_get(&machine->files, &machine->options, file, 0);
    code->unnamed_count++; // its frames come at the end, so the machine must keep it
    positions->mappings.items[positions->mappings.count - 1] =
        (struct counted_mapping){code, file->offset};
}

void positions_catch_up(struct positions *positions)
{
    struct translation_board *board = positions->board;
    for (size_t i;
         (i = positions->mappings.count) <= MIN(board->mapping_count, MAX_CODE_MAPPINGS - 1);) {
        const struct text_record *line = board_bytes(board, board->mappings[i].line, SLAB_SIZE);
        if (i && !line && i == board->mapping_count)
            return;
        vector_push(&positions->mappings, {positions->machine->generated});
        AUTO_FREE char *text = line ? string_format("%.*s", 2 * PATH_MAX, line->text) : NULL;
        mapped_files_parse(board->mappings[i].pid, text, take_file, positions);
    }
}

static bool is_in_function(struct positions *positions, struct code *code, uint64_t address)
{
    struct symbols *symbols = id_map_get(&positions->symbols, (uintptr_t)code);
    if (!symbols) {
        symbols = symbols_create(code->image, positions->machine->options.search);
        id_map_put(&positions->symbols, (uintptr_t)code, symbols);
    }
    symbols_locate_unchecked(symbols, address, &positions->location);
    FOR_EACH (call, &positions->location.calls) {
        AUTO_FREE char *bare =
            string_format("%.*s", (int)strcspn(call->function, "("), call->function);
        if (strcmp(positions->function, call->function) == 0 ||
            fnmatch(positions->function, bare, 0) == 0)
            return true;
    }
    return false;
}

frame_id position_frame(struct positions *positions, struct code_position position)
{
    struct counted_mapping where =
        positions->mappings
            .items[position.mapping < positions->mappings.count ? position.mapping : 0];
    struct code *code = where.code;
    where.offset = code->kind == CODE_FILE ? where.offset + position.offset : 0;
    uint32_t row = table_intern_by(&positions->addresses, where, {where});
    struct counted_address *known = &positions->addresses.items[row];
    if (known->frame)
        return known->frame;
    uint64_t address = 0;
    bool has_address =
        code->kind == CODE_FILE && image_address_of_offset(code->image, where.offset, &address);
    known->frame = namer_add_frame(positions->machine->namer, code, address);
    if (has_address && positions->function && is_in_function(positions, code, address)) {
        vector_extend(&positions->is_chosen, known->frame + 1);
        positions->is_chosen.items[known->frame] = true;
    }
    return known->frame;
}

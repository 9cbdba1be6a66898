#include "collect/calls/functions.h"

#include "binary/elf_symbols.h"

struct called_file {
    struct code *code;
    struct symbols *symbols; // not the code's own, which are the namer's
};

struct called_mapping {
    uint32_t line; // its offset on the board
    struct called_file *file;
    uint64_t offset; // in the file
};

void called_functions_deinit(struct called_functions *functions)
{
    ID_MAP_FOR_EACH (entry, &functions->files) {
        struct called_file *file = entry->object;
        symbols_destroy(file->symbols);
        free(file);
    }
    id_map_deinit(&functions->files);
    table_deinit(&functions->rows);
    table_deinit(&functions->mappings);
    location_deinit(&functions->location);
}

// The sampler has usually opened it, and in time if it is gone by now.
static struct code *find_code(struct machine *machine, const struct mapped_file *file)
{
    const struct process *process = machine_find_process(machine, file->pid);
    const struct mapping *known = process ? address_space_find(&process->space, file->start) : NULL;
    if (known && known->code->kind == CODE_FILE && strcmp(known->code->path, file->path) == 0)
        return known->code;
    return code_files_get(&machine->files, &machine->options, file,
                          process ? process->parent_pid : 0);
}

struct line_reading {
    struct called_functions *functions;
    struct called_mapping *mapping;
};

static void take_file(void *context, const struct mapped_file *mapped)
{
    const struct line_reading *reading = context;
    struct called_functions *functions = reading->functions;
    struct code *code = find_code(functions->machine, mapped);
    struct called_file *file = id_map_get(&functions->files, (uintptr_t)code);
    if (!file) {
        file = NEW(struct called_file);
        file->code = code;
        code->unnamed_count++; // more may come at any time, so the machine must keep it
        id_map_put(&functions->files, (uintptr_t)code, file);
    }
    reading->mapping->file = file;
    reading->mapping->offset = mapped->offset;
}

static struct called_mapping find_mapping(struct called_functions *functions, uint32_t line,
                                          pid_t pid)
{
    size_t known = functions->mappings.count;
    uint32_t row = table_intern_by(&functions->mappings, line, {line});
    struct called_mapping *mapping = &functions->mappings.items[row];
    if (row == known && line && line < MAPPINGS_SIZE) {
        AUTO_FREE char *text = string_format("%.*s", (int)MIN(MAPPINGS_SIZE - line, 2 * PATH_MAX),
                                             functions->board->mappings + line);
        mapped_files_parse(pid, text, take_file, &(struct line_reading){functions, mapping});
    }
    return *mapping;
}

uint32_t called_function_at(struct called_functions *functions, struct code_address where,
                            pid_t pid)
{
    uint32_t row = table_intern_by(&functions->rows, where, {where});
    struct called_function *function = &functions->rows.items[row];
    if (function->frame)
        return row;
    struct machine *machine = functions->machine;
    struct called_mapping mapping = find_mapping(functions, where.mapping, pid);
    struct code *code = mapping.file ? mapping.file->code : NULL;
    if (code && code->kind == CODE_FILE &&
        image_address_of_offset(code->image, mapping.offset + where.offset, &function->elf_address))
        function->file = mapping.file;
    struct frame unknown = {.site = code ? 0 : profile_unnamed_site(machine->profile, 0, 0)};
    function->frame = code ? code_place(code, machine->namer, function->elf_address, false).frame
                           : profile_frame(machine->profile, unknown);
    return row;
}

static struct location *locate(struct called_functions *functions,
                               const struct called_function *function)
{
    struct called_file *file = function->file;
    location_reset(&functions->location, 0);
    if (file && !file->symbols)
        file->symbols = symbols_create(file->code->image, functions->machine->options.search);
    if (file)
        symbols_locate(file->symbols, function->elf_address, &functions->location);
    return &functions->location;
}

bool called_function_count_inlined(struct called_functions *functions, uint32_t row, size_t *count)
{
    const struct location *location = locate(functions, &functions->rows.items[row]);
    *count = location->calls.count - 1;
    return location->calls.count && location->calls.items[0].function_file;
}

string_id called_function_name(struct called_functions *functions, uint32_t row)
{
    struct called_function *function = &functions->rows.items[row];
    if (function->name)
        return function->name;
    struct profile *profile = functions->machine->profile;
    struct called_file *file = function->file;
    struct location *location = locate(functions, function);
    location->calls.count = MIN(location->calls.count, 1);
    site_id site = location_site(location, profile, file ? file->code->module : 0);
    return function->name = profile->functions.items[profile->sites.items[site].function].name;
}

bool image_has_exit_hooks(const struct image *image)
{
    struct elf_symbols symbols = elf_symbols_of(image, SHT_DYNSYM);
    for (size_t i = 0; i < symbols.count; i++) {
        Elf64_Sym symbol = elf_symbols_get(&symbols, i);
        if (symbol.st_shndx == SHN_UNDEF &&
            strcmp(elf_symbols_name(&symbols, &symbol), "__cyg_profile_func_exit") == 0)
            return true;
    }
    return false;
}

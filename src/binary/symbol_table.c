#include "binary/symbol_table.h"

#include "binary/demangle.h"

// Aliases past this many are not compared: folding can give thousands of functions one address.
#define MAX_ALIASES 32

void symbol_table_deinit(struct symbol_table *table)
{
    vector_deinit(&table->sources);
    vector_deinit(&table->sized);
    vector_deinit(&table->labels);
}

// Arm and RISC-V mark code and data with `$x` and its kin.
static bool is_real_label(const char *name)
{
    return *name && *name != '$' && *name != '.';
}

static void add_symbol(struct symbol_table *table, const struct elf_symbols *source, size_t index)
{
    Elf64_Sym symbol = elf_symbols_get(source, index);
    int type = ELF64_ST_TYPE(symbol.st_info);
    size_t section_index = source->image->has_made_up_sections ? 0 : symbol.st_shndx;
    if ((type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE) || !symbol.st_name ||
        symbol.st_shndx == SHN_UNDEF || section_index >= source->image->sections.count)
        return;
    const struct section *section = &source->image->sections.items[section_index];
    uint64_t start = symbol.st_value & (source->image->machine == EM_ARM ? ~1ULL : ~0ULL);
    if (start - section->address >= section->size)
        return;
    if (symbol.st_size)
        range_index_add(&table->sized, start, start + symbol.st_size, table->entry_count + index);
    else if (section->flags & SHF_EXECINSTR && is_real_label(elf_symbols_name(source, &symbol)))
        range_index_add(&table->labels, start, section->address + section->size,
                        table->entry_count + index);
}

bool symbol_table_add(struct symbol_table *table, const struct image *image, uint32_t type)
{
    struct elf_symbols source = elf_symbols_of(image, type);
    if (!source.count)
        return false;
    vector_reserve(&table->sized, source.count);
    for (size_t i = 0; i < source.count; i++)
        add_symbol(table, &source, i);
    vector_push(&table->sources, source);
    table->entry_count += source.count;
    table->has_locals |= type == SHT_SYMTAB;
    range_index_sort(&table->sized);
    range_index_sort(&table->labels);
    return true;
}

struct alias {
    const char *name;
    uint64_t obscurity;
};

// In order of weight: it is local, it has leading underscores, it is an old version, it is long.
static struct alias read_alias(const struct symbol_table *table, size_t index)
{
    const struct elf_symbols *source = table->sources.items;
    for (; index >= source->count; source++)
        index -= source->count;
    Elf64_Sym symbol = elf_symbols_get(source, index);
    const char *name = elf_symbols_name(source, &symbol);
    uint64_t is_local = ELF64_ST_BIND(symbol.st_info) == STB_LOCAL;
    uint64_t underscores = MIN(strspn(name, "_"), 3), length = strcspn(name, "@");
    uint64_t is_old = name[length] == '@' && name[length + 1] != '@';
    return (struct alias){name, is_local << 43 | underscores << 41 | is_old << 40 | length};
}

static const char *best_alias(const struct symbol_table *table, const struct range_index *index,
                              const struct range *last, uint64_t address)
{
    struct alias best = {NULL, UINT64_MAX};
    ptrdiff_t count = MIN(last - index->items + 1, MAX_ALIASES);
    for (ptrdiff_t i = 0; i < count && last[-i].start == last->start; i++) {
        struct alias alias = read_alias(table, last[-i].value);
        if (*alias.name && address < last[-i].end && alias.obscurity <= best.obscurity)
            best = alias;
    }
    return best.name;
}

// `__libc_malloc.cold` belongs to the function that is called `malloc`.
static const char *whole_of_piece(const struct symbol_table *table, const char *piece)
{
    if (!piece || *piece != '_' || is_mangled(piece) || !strchr(piece, '.'))
        return piece;
    size_t length = symbol_stem_length(piece);
    const struct range *ranges = table->sized.items;
    for (size_t i = 0, count = table->sized.count; i < count; i++) {
        bool has_alias = (i > 0 && ranges[i - 1].start == ranges[i].start) ||
                         (i + 1 < count && ranges[i + 1].start == ranges[i].start);
        const char *name = has_alias ? read_alias(table, ranges[i].value).name : "";
        if (strncmp(name, piece, length) == 0 && !name[length])
            return best_alias(table, &table->sized,
                              range_index_floor(&table->sized, ranges[i].start), ranges[i].start);
    }
    return piece;
}

const char *symbol_table_starting_at(const struct symbol_table *table, uint64_t address)
{
    const struct range *range = range_index_floor(&table->sized, address);
    return range && range->start == address ? best_alias(table, &table->sized, range, address)
                                            : NULL;
}

bool find_unwind_entry(const struct image *image, uint64_t address, struct range *entry)
{
    return cfi_find_function(&image->eh_frame, address, &entry->start, &entry->end) ||
           cfi_find_function(&image->debug_frame, address, &entry->start, &entry->end);
}

static bool label_reaches(const struct symbol_table *table, const struct image *code,
                          const struct range *label, uint64_t address)
{
    const struct range *before = range_index_floor(&table->sized, address);
    if (before && before->end > label->start)
        return false;
    struct range entry;
    if (find_unwind_entry(code, address, &entry))
        return entry.start <= label->start;
    return table->has_locals && !find_unwind_entry(code, label->start, &entry);
}

const char *symbol_table_find(struct symbol_table *table, const struct image *code,
                              uint64_t address)
{
    const struct range *range = range_index_find(&table->sized, address);
    if (range) {
        const char *piece = best_alias(table, &table->sized, range, address);
        if (piece != table->last_piece)
            table->last_whole = whole_of_piece(table, table->last_piece = piece);
        return table->last_whole;
    }
    range = range_index_find(&table->labels, address);
    if (range && label_reaches(table, code, range, address))
        return best_alias(table, &table->labels, range, address);
    return NULL;
}

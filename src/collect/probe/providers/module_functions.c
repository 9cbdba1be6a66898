// The functions of a module, from its symbols and those of its debug file.
#include "analyse/names.h"
#include "binary/debug_file.h"
#include "binary/demangle.h"
#include "binary/symbol_table.h"
#include "collect/probe/providers/modules.h"

// A compiler's specialised copies count for the function. But a part that was split off is called
// by the rest, so with the same name it would count each call twice.
static const char *name_of(const char *symbol, struct arena *arena, struct buffer *scratch)
{
    if (strstr(symbol, ".part.") || (!is_mangled(symbol) && !strpbrk(symbol, ".@")))
        return symbol;
    CLEANUP(buffer_deinit) struct buffer shortened = {0};
    const char *name = demangle(symbol, scratch);
    name_shorten(&shortened, name, strlen(name));
    return keep_format(arena, "%s", buffer_string(&shortened));
}

static bool add_symbols(struct module_file *file, const struct image *image, uint32_t table,
                        struct arena *arena)
{
    CLEANUP(buffer_deinit) struct buffer scratch = {0};
    struct elf_symbols symbols = elf_symbols_of(image, table);
    for (size_t i = 0; i < symbols.count; i++) {
        Elf64_Sym symbol = elf_symbols_get(&symbols, i);
        unsigned type = ELF64_ST_TYPE(symbol.st_info);
        const char *name = elf_symbols_name(&symbols, &symbol);
        if ((type != STT_FUNC && type != STT_GNU_IFUNC) || symbol.st_shndx == SHN_UNDEF || !*name)
            continue;
        vector_push(&file->functions,
                    {name, name_of(name, arena, &scratch), symbol.st_value, symbol.st_size,
                     ELF64_ST_BIND(symbol.st_info) != STB_LOCAL, type == STT_GNU_IFUNC,
                     strstr(name + symbol_stem_length(name), ".cold")});
    }
    return symbols.count;
}

static int compare_functions(const void *left, const void *right)
{
    const struct module_function *a = left, *b = right;
    return COMPARE(a->address, b->address)
               ?: COMPARE(b->is_global, a->is_global)
                      ?: COMPARE(strspn(a->name, "_"), strspn(b->name, "_"))
                             ?: COMPARE(strlen(a->name), strlen(b->name)) ?: strcmp(a->name, b->name);
}

void module_functions_sort(struct module_functions *functions)
{
    vector_sort(functions, compare_functions);
}

void module_functions(struct module_file *file, struct arena *arena)
{
    if (file->has_functions)
        return;
    file->has_functions = true;
    if (!add_symbols(file, file->image, SHT_SYMTAB, arena)) {
        file->debug_file = debug_file_find(file->image, &(struct debug_search){0});
        if (!file->debug_file || !add_symbols(file, file->debug_file, SHT_SYMTAB, arena))
            add_symbols(file, file->image, SHT_DYNSYM, arena);
    }
    module_functions_sort(&file->functions);
}

const struct module_function *module_function_at(const struct module_file *file, uint64_t address)
{
    const struct module_function *functions = file->functions.items;
    size_t index = 0;
    for (size_t left = file->functions.count; left > 1; left -= left / 2)
        index += functions[index + left / 2].address <= address ? left / 2 : 0;
    while (index && functions[index - 1].address == functions[index].address)
        index--;
    return file->functions.count && address - functions[index].address < functions[index].size
               ? &functions[index]
               : NULL;
}

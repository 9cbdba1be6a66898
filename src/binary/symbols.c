#include "binary/symbols.h"

#include "binary/demangle.h"
#include "binary/symbol_table.h"

struct symbols {
    const struct image *image;
    bool loaded;
    struct symbol_table table;
    struct demangler demangler;
};

struct symbols *symbols_create(const struct image *image, const struct debug_search *search)
{
    struct symbols *symbols = NEW(struct symbols);
    symbols->image = image;
    return symbols;
}

void symbols_destroy(struct symbols *symbols)
{
    if (!symbols)
        return;
    symbol_table_deinit(&symbols->table);
    demangler_deinit(&symbols->demangler);
    free(symbols);
}

void symbols_locate(struct symbols *symbols, uint64_t address, struct location *location)
{
    location_reset(location, address);
    if (!symbols->loaded && !symbol_table_add(&symbols->table, symbols->image, SHT_SYMTAB))
        symbol_table_add(&symbols->table, symbols->image, SHT_DYNSYM);
    symbols->loaded = true;
    const char *name = symbol_table_find(&symbols->table, symbols->image, address);
    struct range entry;
    if (name)
        vector_push(&location->calls, {demangler_name(&symbols->demangler, name)});
    else if (find_unwind_entry(symbols->image, address, &entry))
        location->function_start = entry.start;
    if (image_has_changed(symbols->image))
        location_reset(location, address);
}

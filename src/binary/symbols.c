#include "binary/symbols.h"

#include <fnmatch.h>

#include "base/text.h"
#include "binary/debug_file.h"
#include "binary/debug_info.h"
#include "binary/go_table.h"
#include "binary/plt.h"

struct symbols {
    const struct image *image;
    const struct debug_search *search;
    bool is_loaded, has_sought_debug_info, spares_start_up;
    bool is_stale; // a file was overwritten

    struct image *debug_file, *shared_file, *embedded_file; // or NULL
    struct symbol_table table;
    struct debug_info *debug_info; // or NULL
    struct go_table go_table;
    struct demangler demangler;
    struct buffer stub_name;
};

struct symbols *symbols_create(const struct image *image, const struct debug_search *search)
{
    static const struct debug_search usual_places;
    struct symbols *symbols = NEW(struct symbols);
    symbols->image = image;
    symbols->search = search ?: &usual_places;
    return symbols;
}

void symbols_destroy(struct symbols *symbols)
{
    if (!symbols)
        return;
    debug_info_destroy(symbols->debug_info);
    symbol_table_deinit(&symbols->table);
    demangler_deinit(&symbols->demangler);
    buffer_deinit(&symbols->stub_name);
    image_destroy(symbols->debug_file);
    image_destroy(symbols->shared_file);
    image_destroy(symbols->embedded_file);
    free(symbols);
}

void symbols_spare_start_up(struct symbols *symbols)
{
    symbols->spares_start_up = true;
}

static void load_symbol_table(struct symbols *symbols)
{
    struct symbol_table *table = &symbols->table;
    if ((symbols->debug_file && symbol_table_add(table, symbols->debug_file, SHT_SYMTAB)) ||
        symbol_table_add(table, symbols->image, SHT_SYMTAB))
        return;
    symbol_table_add(table, symbols->image, SHT_DYNSYM);
    symbols->embedded_file = debug_file_embedded(symbols->image);
    if (symbols->embedded_file)
        symbol_table_add(table, symbols->embedded_file, SHT_SYMTAB);
}

static void load(struct symbols *symbols)
{
    symbols->is_loaded = true;
    symbols->debug_file = debug_file_find(symbols->image, symbols->search);
    load_symbol_table(symbols);
    go_table_init(&symbols->go_table, symbols->image);
}

static void load_debug_info(struct symbols *symbols)
{
    symbols->has_sought_debug_info = true;
    const struct image *debug = symbols->debug_file ?: symbols->image;
    if (symbols->search->skips_dwarf || !image_has_dwarf(debug))
        return;
    symbols->shared_file = debug_file_find_shared(debug, symbols->image->root_fd, symbols->search);
    symbols->debug_info =
        debug_info_create(debug, symbols->shared_file, &symbols->table, &symbols->demangler);
}

static bool locate_stub(struct symbols *symbols, uint64_t address, struct location *location)
{
    const char *target = plt_target(symbols->image, &symbols->table, address);
    if (target) {
        demangle(target, &symbols->stub_name);
        buffer_add_string(&symbols->stub_name, "@plt");
        vector_push(&location->calls, {buffer_string(&symbols->stub_name)});
    }
    return target;
}

// Names the real function where DWARF has not.
static bool locate_function(struct symbols *symbols, uint64_t address, struct call *call)
{
    struct call go_call;
    if (go_table_find(&symbols->go_table, address, &go_call)) {
        *call = go_call;
        return true;
    }
    const char *symbol = symbol_table_find(&symbols->table, symbols->image, address);
    call->function = symbol ? demangler_name(&symbols->demangler, symbol) : NULL;
    return symbol;
}

static bool is_start_up(struct symbols *symbols, uint64_t address)
{
    const char *symbol = symbol_table_find(&symbols->table, symbols->image, address);
    return symbol && text_starts_with(path_base_name(symbols->image->path), "libc.so") &&
           fnmatch("@(__libc_start_*|start_thread|*clone?(3))", symbol, FNM_EXTMATCH) == 0;
}

static void locate(struct symbols *symbols, uint64_t address, struct location *location)
{
    if (locate_stub(symbols, address, location))
        return;
    bool wants_lines = !symbols->spares_start_up || !is_start_up(symbols, address);
    if (wants_lines && !symbols->has_sought_debug_info)
        load_debug_info(symbols);
    if (wants_lines && symbols->debug_info)
        debug_info_locate(symbols->debug_info, address, location);
    vector_extend(&location->calls, 1);
    if (location->calls.items->function || locate_function(symbols, address, location->calls.items))
        return;
    struct range entry;
    location_reset(location,
                   find_unwind_entry(symbols->image, address, &entry) ? entry.start : address);
}

static bool has_changed(const struct symbols *symbols)
{
    return image_has_changed(symbols->image) ||
           (symbols->debug_file && image_has_changed(symbols->debug_file)) ||
           (symbols->shared_file && image_has_changed(symbols->shared_file));
}

bool symbols_are_stale(struct symbols *symbols)
{
    return symbols->is_stale = symbols->is_stale || has_changed(symbols);
}

void symbols_locate_unchecked(struct symbols *symbols, uint64_t address, struct location *location)
{
    location_reset(location, address);
    if (symbols->is_stale)
        return;
    if (!symbols->is_loaded)
        load(symbols);
    locate(symbols, address, location);
}

void symbols_locate(struct symbols *symbols, uint64_t address, struct location *location)
{
    symbols_locate_unchecked(symbols, address, location);
    if (symbols_are_stale(symbols))
        location_reset(location, address);
}

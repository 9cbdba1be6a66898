#include "binary/dwarf_function.h"

#include <dwarf.h>

#include "base/text.h"

// Only damage makes longer chains, and it can make loops.
#define MAX_REFERENCES 16
#define MAX_QUALIFIERS 64

void function_names_deinit(struct function_names *names)
{
    id_map_deinit(&names->by_entry);
    id_map_deinit(&names->symbol_by_entry);
    arena_deinit(&names->storage);
}

static bool follow(Dwarf_Die *entry, unsigned reference)
{
    Dwarf_Die target;
    if (!dwarf_formref_die(dwarf_attr(entry, reference, &(Dwarf_Attribute){0}), &target))
        return false;
    *entry = target;
    return true;
}

// The entry that all copies of a function refer to.
static Dwarf_Die origin_of(Dwarf_Die entry)
{
    for (int i = 0; i < MAX_REFERENCES && follow(&entry, DW_AT_abstract_origin);)
        i++;
    return entry;
}

// The entry that stands inside the function's class or namespace.
static Dwarf_Die declaration_of(Dwarf_Die entry)
{
    entry = origin_of(entry);
    follow(&entry, DW_AT_specification);
    return entry;
}

static const char *linkage_name(Dwarf_Die *entry)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(
        dwarf_attr_integrate(entry, DW_AT_linkage_name, &attribute)
            ?: dwarf_attr_integrate(entry, DW_AT_MIPS_linkage_name, &attribute));
}

static bool is_cplusplus(struct function_names *names, const Dwarf_Die *entry, struct unit *user)
{
    // The units that dwz shares between others have no language.
    struct unit *unit = units_get(names->units, entry->cu);
    int language = unit ? dwarf_srclang(&unit->root) : -1;
    if (language < 0)
        language = dwarf_srclang(&user->root);
    return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
           language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14;
}

// Notes the symbol of each function that the unit has out of line: the whole before a piece.
static void learn_symbols(struct function_names *names, struct unit *unit)
{
    unit->has_known_symbols = true;
    FOR_EACH (range, &unit->code) {
        const struct scope *scope = &unit->scopes.items[range->value];
        if (scope->tag != DW_TAG_subprogram)
            continue;
        uintptr_t origin = (uintptr_t)origin_of(unit_entry(unit, scope)).addr;
        const char *symbol = symbol_table_starting_at(names->symbols, range->start);
        if (symbol && (!strchr(symbol, '.') || !id_map_get(&names->symbol_by_entry, origin)))
            id_map_put(&names->symbol_by_entry, origin, (void *)symbol);
    }
}

static const char *find_symbol(struct function_names *names, struct unit *unit, Dwarf_Die *origin)
{
    if (!unit->has_known_symbols)
        learn_symbols(names, unit);
    return id_map_get(&names->symbol_by_entry, (uintptr_t)origin->addr);
}

static bool step_outward(struct function_names *names, Dwarf_Die *entry)
{
    struct unit *unit = units_get(names->units, entry->cu);
    const struct scope *parent = unit ? unit_parent_of(names->units, unit, entry) : NULL;
    if (parent)
        *entry = declaration_of(unit_entry(unit, parent));
    return parent;
}

static char *qualify(char *inner, Dwarf_Die *outer)
{
    const char *name = dwarf_diename(outer);
    if (name)
        return string_format("%s::%s", name, inner);
    if (dwarf_tag(outer) == DW_TAG_namespace)
        return string_format("(anonymous namespace)::%s", inner);
    return string_format(
        "%s::%s", text_starts_with(inner, "operator()") ? "{lambda}" : "{unnamed type}", inner);
}

static const char *qualified_name(struct function_names *names, Dwarf_Die entry, const char *plain)
{
    AUTO_FREE char *name = string_copy(plain);
    entry = declaration_of(entry);
    for (int i = 0; i < MAX_QUALIFIERS && step_outward(names, &entry); i++) {
        AUTO_FREE char *inner = name;
        name = qualify(inner, &entry);
    }
    return arena_copy_text(&names->storage, name, strlen(name));
}

static const char *choose_name(struct function_names *names, struct unit *unit, Dwarf_Die *origin)
{
    const char *linkage = linkage_name(origin), *plain = dwarf_diename(origin);
    if (linkage && is_mangled(linkage))
        return demangler_name(names->demangler, linkage);
    if (!plain || !*plain)
        return NULL;
    // A symbol has the parameters that a C++ name lacks here, and C libraries export
    // `__libc_malloc` under the name that their users know.
    bool needs_qualifiers = is_cplusplus(names, origin, unit);
    const char *symbol =
        needs_qualifiers || *plain == '_' ? find_symbol(names, unit, origin) : NULL;
    if (symbol)
        return demangler_name(names->demangler, symbol);
    return needs_qualifiers ? qualified_name(names, *origin, plain) : plain;
}

const struct function_name *function_names_get(struct function_names *names, struct unit *unit,
                                               const struct scope *scope)
{
    Dwarf_Die origin = origin_of(unit_entry(unit, scope));
    struct function_name *function = id_map_get(&names->by_entry, (uintptr_t)origin.addr);
    if (function)
        return function;
    function = arena_allocate(&names->storage, sizeof *function);
    function->name = choose_name(names, unit, &origin);
    function->file = units_path_in(
        names->units, dwarf_attr_integrate(&origin, DW_AT_decl_file, &(Dwarf_Attribute){0}));
    id_map_put(&names->by_entry, (uintptr_t)origin.addr, function);
    return function;
}

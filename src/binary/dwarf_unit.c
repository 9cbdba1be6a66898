#include "binary/dwarf_unit.h"

#include <dwarf.h>
#include <sys/stat.h>

#include "binary/source_path.h"

// Entries can share one long list of ranges, so a small damaged file could list billions.
#define MAX_RANGES_IN_UNIT (1 << 24)

void units_deinit(struct units *units)
{
    FOR_EACH (unit, &units->all) {
        vector_deinit(&(*unit)->scopes);
        vector_deinit(&(*unit)->code);
        vector_deinit(&(*unit)->paths);
        free(*unit);
    }
    vector_deinit(&units->all);
    id_map_deinit(&units->by_handle);
    arena_deinit(&units->storage);
}

static const char *text_of(Dwarf_Die *entry, unsigned name)
{
    return dwarf_formstring(dwarf_attr(entry, name, &(Dwarf_Attribute){0}));
}

// libdw opens the .dwo file itself, and would wait for ever on a FIFO.
static bool has_regular_split_file(Dwarf_Die *skeleton)
{
    const char *name = text_of(skeleton, DW_AT_dwo_name) ?: text_of(skeleton, DW_AT_GNU_dwo_name);
    const char *directory = text_of(skeleton, DW_AT_comp_dir);
    if (!name || (*name != '/' && !directory))
        return false;
    AUTO_FREE char *path =
        *name == '/' ? string_copy(name) : string_format("%s/%s", directory, name);
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

struct unit *units_get(struct units *units, Dwarf_CU *handle)
{
    struct unit *unit = id_map_get(&units->by_handle, (uintptr_t)handle);
    Dwarf_Die root, split;
    uint8_t type;
    if (unit || dwarf_cu_info(handle, NULL, &type, &root, NULL, NULL, NULL, NULL) != 0)
        return unit;
    unit = NEW(struct unit);
    unit->root = unit->skeleton = root;
    if (type == DW_UT_skeleton && has_regular_split_file(&root) &&
        dwarf_cu_info(handle, NULL, NULL, NULL, &split, NULL, NULL, NULL) == 0 && split.cu) {
        unit->root = split;
        id_map_put(&units->by_handle, (uintptr_t)split.cu, unit);
    }
    id_map_put(&units->by_handle, (uintptr_t)handle, unit);
    vector_push(&units->all, unit);
    return unit;
}

bool units_add_ranges(const struct units *units, Dwarf_Die *entry, struct range_index *index,
                      uint32_t value)
{
    size_t before = index->count;
    Dwarf_Addr base, start, end;
    for (ptrdiff_t next = 0; index->count < MAX_RANGES_IN_UNIT &&
                             (next = dwarf_ranges(entry, next, &base, &start, &end)) > 0;)
        if (start >= units->code_start)
            range_index_add(index, start, end, value);
    return index->count > before;
}

static bool add_function(struct units *units, struct unit *unit, Dwarf_Die *entry)
{
    if (!dwarf_hasattr(entry, DW_AT_low_pc) && !dwarf_hasattr(entry, DW_AT_ranges))
        return false;
    Dwarf_Addr start, end;
    if (dwarf_lowpc(entry, &start) == 0 && start == 0 && dwarf_highpc(entry, &end) == 0)
        unit->discarded_end = MAX(unit->discarded_end, end);
    return units_add_ranges(units, entry, &unit->code, unit->scopes.count);
}

// Where the walk stands among the children of one entry.
struct level {
    uint32_t scope;
    bool has_code;
};

// Records the entry, and says whether anything of interest can lie inside it.
static bool visit(struct units *units, struct unit *unit, Dwarf_Die *entry, struct level *level)
{
    int tag = dwarf_tag(entry);
    switch (tag) {
    case DW_TAG_inlined_subroutine:
        if (!level->has_code || !units_add_ranges(units, entry, &unit->code, unit->scopes.count))
            return false;
        break;
    case DW_TAG_subprogram:
        level->has_code = add_function(units, unit, entry);
        break;
    case DW_TAG_namespace:
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
        break;
    case DW_TAG_lexical_block:
    case DW_TAG_try_block:
    case DW_TAG_catch_block:
    case DW_TAG_module:
    case DW_TAG_enumeration_type: // Rust's have methods
        return true;
    default:
        return false;
    }
    vector_push(&unit->scopes, {entry->addr, level->scope, tag});
    level->scope = unit->scopes.count - 1;
    return true;
}

// Moves to the next sibling, or to that of an ancestor, and returns how many levels ended; -1 at
// the unit's end. Asking libdw for an ancestor's sibling would read its children over again.
static ptrdiff_t step_over(Dwarf_Die *entry, const uint8_t *unit_end)
{
    Dwarf_Die next;
    int status = dwarf_siblingof(entry, &next);
    if (status < 0 || (uint8_t *)next.addr <= (uint8_t *)entry->addr)
        return -1;
    uint8_t *at = next.addr;
    while (at < unit_end && !*at)
        at++;
    *entry = (Dwarf_Die){.addr = at, .cu = entry->cu};
    return at < unit_end ? at - (uint8_t *)next.addr : -1;
}

static const uint8_t *find_end(Dwarf_Die *root)
{
    Dwarf_Off offset = dwarf_dieoffset(root), next;
    Dwarf *dwarf = dwarf_cu_getdwarf(root->cu);
    if (dwarf_nextcu(dwarf, offset - dwarf_cuoffset(root), &next, NULL, NULL, NULL, NULL) != 0)
        return root->addr;
    // The last unit of a damaged file may claim more than there is.
    Dwarf_Die last;
    if (!dwarf_offdie(dwarf, next - 1, &last) || last.cu != root->cu)
        return root->addr;
    return (uint8_t *)last.addr + 1;
}

void unit_walk(struct units *units, struct unit *unit)
{
    if (unit->is_walked)
        return;
    unit->is_walked = true;
    vector_extend(&unit->scopes, 1);
    const uint8_t *end = find_end(&unit->root);
    AUTO_VECTOR(struct level) levels = {0};
    Dwarf_Die entry, child;
    if (dwarf_child(&unit->root, &entry) == 0)
        vector_extend(&levels, 1);
    while (levels.count) {
        struct level level = *vector_last(&levels);
        if (visit(units, unit, &entry, &level) && dwarf_child(&entry, &child) == 0) {
            vector_push(&levels, level);
            entry = child;
        } else {
            size_t ended = step_over(&entry, end);
            levels.count -= MIN(ended, levels.count);
        }
    }
    range_index_sort(&unit->code);
}

static int compare_entries(const void *entry, const void *scope)
{
    return COMPARE((uintptr_t)entry, (uintptr_t)((const struct scope *)scope)->entry);
}

const struct scope *unit_parent_of(struct units *units, struct unit *unit, const Dwarf_Die *entry)
{
    unit_walk(units, unit);
    const struct scope *scope = bsearch(entry->addr, unit->scopes.items, unit->scopes.count,
                                        sizeof *scope, compare_entries);
    return scope && scope->parent ? &unit->scopes.items[scope->parent] : NULL;
}

const char *unit_path(struct units *units, struct unit *unit, uint64_t number)
{
    if (number < unit->paths.count && unit->paths.items[number])
        return unit->paths.items[number];
    Dwarf_Files *files;
    size_t count;
    if (dwarf_getsrcfiles(&unit->skeleton, &files, &count) != 0 || number >= count)
        return NULL;
    const char *name = dwarf_filesrc(files, number, NULL, NULL);
    if (!name || strcmp(name, "???") == 0)
        return NULL;
    AUTO_FREE char *path = source_path(text_of(&unit->skeleton, DW_AT_comp_dir), name);
    vector_extend(&unit->paths, number + 1);
    return unit->paths.items[number] = arena_copy_text(&units->storage, path, strlen(path));
}

const char *units_path_in(struct units *units, Dwarf_Attribute *attribute)
{
    Dwarf_Word number;
    struct unit *unit =
        dwarf_formudata(attribute, &number) == 0 ? units_get(units, attribute->cu) : NULL;
    return unit ? unit_path(units, unit, number) : NULL;
}

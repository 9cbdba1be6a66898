#include "binary/debug_info.h"

#include <dwarf.h>

#include "base/cursor.h"
#include "binary/debug_section.h"
#include "binary/dwarf_file.h"
#include "binary/dwarf_function.h"

struct debug_info {
    struct dwarf_file file, shared;
    struct units units;
    struct function_names names;

    // Values index `unit_offsets`.
    struct range_index unit_ranges;
    VECTOR(uint64_t) unit_offsets;
    bool has_every_unit;
};

static uint64_t read_number(struct cursor *cursor, size_t size)
{
    return size == sizeof(uint64_t) ? cursor_u64(cursor) : cursor_u32(cursor);
}

// libdw's reader of .debug_aranges would open every unit.
static void read_listed_unit(struct debug_info *info, struct cursor *list)
{
    const uint8_t *first = list->at;
    uint32_t length = cursor_u32(list);
    size_t offset_size = length == UINT32_MAX ? 8 : 4;
    struct cursor set = cursor_split(list, offset_size == 8 ? cursor_u64(list) : length);
    cursor_skip(&set, sizeof(uint16_t));
    uint64_t offset = read_number(&set, offset_size);
    size_t address_size = cursor_u16(&set);
    if (address_size != 4 && address_size != 8)
        return;
    cursor_skip(&set, (first - set.at) & (2 * address_size - 1));
    while (cursor_left(&set)) {
        uint64_t start = read_number(&set, address_size), size = read_number(&set, address_size);
        if (start >= info->units.code_start)
            range_index_add(&info->unit_ranges, start, start + size, info->unit_offsets.count);
    }
    vector_push(&info->unit_offsets, offset);
}

static void read_listed_units(struct debug_info *info, const struct image *image)
{
    CLEANUP(arena_deinit) struct arena storage = {0};
    struct cursor list = cursor_over(debug_section_load(image, "aranges", &storage));
    while (cursor_left(&list))
        read_listed_unit(info, &list);
    range_index_sort(&info->unit_ranges);
}

static int compare_offsets(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

// clang lists no unit in .debug_aranges, and a program may mix compilers.
static void read_unlisted_units(struct debug_info *info)
{
    info->has_every_unit = true;
    size_t listed = info->unit_offsets.count, header_size;
    Dwarf_Die root;
    for (Dwarf_Off offset = 0, next;
         dwarf_nextcu(info->file.dwarf, offset, &next, &header_size, NULL, NULL, NULL) == 0;
         offset = next) {
        if (listed &&
            bsearch(&offset, info->unit_offsets.items, listed, sizeof offset, compare_offsets))
            continue;
        if (dwarf_offdie(info->file.dwarf, offset + header_size, &root) &&
            units_add_ranges(&info->units, &root, &info->unit_ranges, info->unit_offsets.count))
            vector_push(&info->unit_offsets, offset);
    }
    range_index_sort(&info->unit_ranges);
}

static struct unit *find_unit(struct debug_info *info, uint64_t address)
{
    if (!info->has_every_unit && !range_index_find(&info->unit_ranges, address))
        read_unlisted_units(info);
    const struct range *range = range_index_find(&info->unit_ranges, address);
    Dwarf_Die any;
    return range && dwarf_offdie(info->file.dwarf, info->unit_offsets.items[range->value], &any)
               ? units_get(&info->units, any.cu)
               : NULL;
}

static uint64_t find_code_start(const struct image *image)
{
    uint64_t start = UINT64_MAX;
    FOR_EACH (section, &image->sections)
        if (section->flags & SHF_EXECINSTR)
            start = MIN(start, section->address);
    return start;
}

struct debug_info *debug_info_create(const struct image *image, const struct image *shared,
                                     const struct symbol_table *symbols,
                                     struct demangler *demangler)
{
    struct debug_info *info = NEW(struct debug_info);
    info->units.code_start = find_code_start(image);
    info->names = (struct function_names){&info->units, symbols, demangler};
    dwarf_file_init(&info->file, image);
    if (shared)
        dwarf_file_init(&info->shared, shared);
    if (info->file.dwarf && info->shared.dwarf)
        dwarf_setalt(info->file.dwarf, info->shared.dwarf);
    read_listed_units(info, image);
    return info;
}

void debug_info_destroy(struct debug_info *info)
{
    if (!info)
        return;
    function_names_deinit(&info->names);
    units_deinit(&info->units);
    dwarf_file_deinit(&info->file);
    dwarf_file_deinit(&info->shared);
    vector_deinit(&info->unit_ranges);
    vector_deinit(&info->unit_offsets);
    free(info);
}

static struct call line_at(struct debug_info *info, struct unit *unit, uint64_t address)
{
    Dwarf_Line *row =
        address > unit->discarded_end ? dwarf_getsrc_die(&unit->skeleton, address) : NULL;
    Dwarf_Files *files;
    size_t file;
    int line;
    if (dwarf_lineno(row, &line) != 0 || dwarf_line_file(row, &files, &file) != 0)
        return (struct call){0};
    return (struct call){.file = unit_path(&info->units, unit, file), .line = line};
}

static struct call line_that_inlined(struct debug_info *info, Dwarf_Die entry)
{
    Dwarf_Attribute attribute;
    Dwarf_Word line = 0;
    dwarf_formudata(dwarf_attr(&entry, DW_AT_call_line, &attribute), &line);
    return (struct call){
        .file = units_path_in(&info->units, dwarf_attr(&entry, DW_AT_call_file, &attribute)),
        .line = line};
}

static void reverse_calls(struct location *location)
{
    for (struct call *a = location->calls.items, *b = vector_last(&location->calls); a < b;
         a++, b--) {
        struct call swapped = *a;
        *a = *b;
        *b = swapped;
    }
}

void debug_info_locate(struct debug_info *info, uint64_t address, struct location *location)
{
    struct unit *unit = info->file.dwarf ? find_unit(info, address) : NULL;
    if (!unit)
        return;
    unit_walk(&info->units, unit);
    struct call call = line_at(info, unit, address);
    const struct range *range = range_index_find(&unit->code, address);
    for (uint32_t i = range ? range->value : 0; i; i = unit->scopes.items[i].parent) {
        const struct scope *scope = &unit->scopes.items[i];
        const struct function_name *function = function_names_get(&info->names, unit, scope);
        call.function = function->name;
        call.function_file = function->file;
        if (scope->tag != DW_TAG_inlined_subroutine)
            break;
        if (call.function && location->calls.count + 1 < PROFILE_MAX_INLINE_DEPTH)
            vector_push(&location->calls, call);
        call = line_that_inlined(info, unit_entry(unit, scope));
    }
    vector_push(&location->calls, call);
    reverse_calls(location);
}

// Finds entries. The layouts are those of DWARF 5, section 6.4.1, and of the Linux Standard Base.
#include <dwarf.h>

#include "unwind/cfi_entry.h"

// What every linker writes, and the only kind of table that can be searched in place.
#define SEARCH_TABLE_ENCODING (DW_EH_PE_datarel | DW_EH_PE_sdata4)
#define SEARCH_TABLE_ROW_SIZE 8

static uint64_t read_number(struct cursor *cursor, uint8_t encoding)
{
    switch (encoding & 0x0f) {
    case DW_EH_PE_absptr:
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
        return cursor_u64(cursor);
    case DW_EH_PE_udata4:
        return cursor_u32(cursor);
    case DW_EH_PE_sdata4:
        return (int32_t)cursor_u32(cursor);
    case DW_EH_PE_udata2:
        return cursor_u16(cursor);
    case DW_EH_PE_sdata2:
        return (int16_t)cursor_u16(cursor);
    case DW_EH_PE_uleb128:
        return cursor_uleb(cursor);
    case DW_EH_PE_sleb128:
        return cursor_sleb(cursor);
    default:
        cursor_fail(cursor);
        return 0;
    }
}

uint64_t cfi_read_pointer(struct cursor *cursor, const struct cfi_section *section,
                          uint8_t encoding)
{
    uint64_t here = section->address + (cursor->at - section->bytes.data);
    uint64_t number = read_number(cursor, encoding);
    switch (encoding & 0x70) {
    case DW_EH_PE_absptr:
        return number;
    case DW_EH_PE_pcrel:
        return here + number;
    case DW_EH_PE_datarel:
        return section->address + number;
    default:
        cursor_fail(cursor);
        return 0;
    }
}

// What starts both a CIE and an FDE.
struct record {
    struct cursor body;
    bool is_cie;
    uint64_t cie_offset, next_offset;
};

static bool read_record(const struct cfi *cfi, uint64_t offset, struct record *record)
{
    const uint8_t *section = cfi->frames.bytes.data;
    struct cursor cursor = cursor_at(cfi->frames.bytes, offset);
    uint64_t size = cursor_u32(&cursor);
    bool is_wide = size == UINT32_MAX;
    record->body = cursor_split(&cursor, is_wide ? cursor_u64(&cursor) : size);
    record->next_offset = cursor.at - section;
    uint64_t id_offset = record->body.at - section;
    if (cfi->is_debug_frame) {
        record->cie_offset = is_wide ? cursor_u64(&record->body) : cursor_u32(&record->body);
        record->is_cie = record->cie_offset == (is_wide ? UINT64_MAX : UINT32_MAX);
    } else {
        uint32_t distance = cursor_u32(&record->body);
        record->cie_offset = id_offset - distance;
        record->is_cie = distance == 0;
    }
    return !record->body.failed;
}

static bool read_augmentation(const char *letters, struct cursor *body, struct cfi_entry *entry)
{
    entry->has_augmentation_data = *letters == 'z';
    if (!entry->has_augmentation_data)
        return *letters == '\0';
    struct cursor data = cursor_split(body, cursor_uleb(body));
    for (const char *letter = letters + 1; *letter; letter++) {
        if (*letter == 'R')
            entry->pointer_encoding = cursor_u8(&data);
        else if (*letter == 'P')
            read_number(&data, cursor_u8(&data));
        else if (*letter == 'L')
            cursor_u8(&data);
        else if (*letter == 'S')
            entry->is_signal_frame = true;
        else
            break;
    }
    return !data.failed;
}

static bool read_cie(const struct cfi *cfi, uint64_t offset, struct cfi_entry *entry)
{
    struct record cie;
    if (!read_record(cfi, offset, &cie) || !cie.is_cie)
        return false;
    struct cursor *body = &cie.body;
    uint8_t version = cursor_u8(body);
    const char *augmentation = cursor_string(body);
    if (version >= 4)
        cursor_skip(body, 2); // the sizes of an address and of a segment selector
    *entry = (struct cfi_entry){.pointer_encoding = DW_EH_PE_absptr};
    entry->code_alignment = cursor_uleb(body);
    entry->data_alignment = cursor_sleb(body);
    entry->return_column = version == 1 ? cursor_u8(body) : cursor_uleb(body);
    bool understood = read_augmentation(augmentation, body, entry);
    entry->shared_program = cursor_bytes(body, cursor_left(body));
    return understood && !body->failed;
}

static bool read_fde(const struct cfi *cfi, struct record *fde, struct cfi_entry *entry)
{
    if (fde->is_cie || !read_cie(cfi, fde->cie_offset, entry))
        return false;
    struct cursor *body = &fde->body;
    entry->start = cfi_read_pointer(body, &cfi->frames, entry->pointer_encoding);
    entry->end = entry->start + read_number(body, entry->pointer_encoding);
    if (entry->has_augmentation_data)
        cursor_skip(body, cursor_uleb(body));
    entry->program = cursor_bytes(body, cursor_left(body));
    return !body->failed;
}

bool cfi_next_entry(const struct cfi *cfi, uint64_t *offset, struct cfi_index_entry *listed)
{
    for (struct record record; read_record(cfi, *offset, &record);) {
        listed->offset = *offset;
        *offset = record.next_offset;
        // The linker leaves the entries of discarded functions at address 0.
        struct cfi_entry entry;
        if (read_fde(cfi, &record, &entry) && entry.start && entry.start < entry.end) {
            listed->start = entry.start;
            return true;
        }
    }
    return false;
}

// The rows of the search table, or none.
static struct bytes read_header(const struct cfi_section *header, uint64_t *frames_address)
{
    struct cursor cursor = cursor_over(header->bytes);
    uint8_t version = cursor_u8(&cursor), frames_encoding = cursor_u8(&cursor);
    uint8_t count_encoding = cursor_u8(&cursor), table_encoding = cursor_u8(&cursor);
    *frames_address = cfi_read_pointer(&cursor, header, frames_encoding);
    uint64_t count = read_number(&cursor, count_encoding);
    if (version != 1 || table_encoding != SEARCH_TABLE_ENCODING || count > UINT32_MAX)
        return (struct bytes){0};
    return cursor_bytes(&cursor, count * SEARCH_TABLE_ROW_SIZE);
}

uint64_t cfi_frames_address(struct cfi_section header)
{
    uint64_t address;
    return read_header(&header, &address).size ? address : 0;
}

static struct cfi_index_entry listed_entry(const struct cfi *cfi, struct bytes table, size_t index)
{
    if (cfi->index)
        return cfi->index[index];
    struct cursor row = cursor_at(table, index * SEARCH_TABLE_ROW_SIZE);
    uint64_t start = cfi->header.address + (int32_t)cursor_u32(&row);
    uint64_t fde = cfi->header.address + (int32_t)cursor_u32(&row);
    return (struct cfi_index_entry){start, fde - cfi->frames.address};
}

bool cfi_find_entry(const struct cfi *cfi, uint64_t address, struct cfi_entry *entry)
{
    uint64_t unused;
    struct bytes table = read_header(&cfi->header, &unused);
    size_t low = 0, high = cfi->index ? cfi->index_count : table.size / SEARCH_TABLE_ROW_SIZE;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (listed_entry(cfi, table, middle).start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    struct record fde;
    return low && read_record(cfi, listed_entry(cfi, table, low - 1).offset, &fde) &&
           read_fde(cfi, &fde, entry) && entry->start <= address && address < entry->end;
}

bool cfi_find_function(const struct cfi *cfi, uint64_t address, uint64_t *start, uint64_t *end)
{
    struct cfi_entry entry;
    if (!cfi_find_entry(cfi, address, &entry))
        return false;
    *start = entry.start;
    *end = entry.end;
    return true;
}

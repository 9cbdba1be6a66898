#include "binary/dynamic_sections.h"

#include <elf.h>

#include "base/cursor.h"

enum {
    CODE_SECTION,
    NAMES_SECTION
};

// What the file holds from the address that this tag gives.
static struct bytes bytes_of(const struct image *image, struct bytes dynamic, int64_t tag)
{
    for (struct cursor list = cursor_over(dynamic); cursor_left(&list);) {
        Elf64_Dyn entry;
        cursor_copy(&list, &entry, sizeof entry);
        if (entry.d_tag == DT_NULL)
            break;
        if (entry.d_tag == tag)
            return image_bytes_at(image, entry.d_un.d_ptr);
    }
    return (struct bytes){0};
}

// The last symbol ends the chain of the highest bucket.
static uint64_t count_in_gnu_hash(struct cursor table)
{
    uint32_t bucket_count = cursor_u32(&table), first = cursor_u32(&table), last = 0;
    uint64_t filter_words = cursor_u32(&table);
    cursor_skip(&table, sizeof(uint32_t) + filter_words * sizeof(uint64_t));
    for (uint32_t i = 0; i < bucket_count && !table.failed; i++) {
        uint32_t bucket = cursor_u32(&table);
        last = MAX(last, bucket);
    }
    if (last < first)
        return 0;
    cursor_skip(&table, (uint64_t)(last - first) * sizeof(uint32_t));
    while (!table.failed && !(cursor_u32(&table) & 1))
        last++;
    return table.failed ? 0 : (uint64_t)last + 1;
}

static uint64_t count_symbols(const struct image *image, struct bytes dynamic)
{
    struct cursor chain_count = cursor_at(bytes_of(image, dynamic, DT_HASH), sizeof(uint32_t));
    return cursor_u32(&chain_count)
               ?: count_in_gnu_hash(cursor_over(bytes_of(image, dynamic, DT_GNU_HASH)));
}

static struct section span_of_code(const struct image *image)
{
    struct section code = {"", SHT_PROGBITS, .flags = SHF_ALLOC | SHF_EXECINSTR};
    FOR_EACH (segment, &image->segments) {
        if (segment->executable) {
            code.address = code.size ? code.address : segment->address;
            code.size = segment->address + segment->file_size - code.address;
        }
    }
    return code;
}

void add_dynamic_sections(struct image *image, struct bytes dynamic)
{
    struct bytes symbols = bytes_of(image, dynamic, DT_SYMTAB);
    uint64_t size = count_symbols(image, dynamic) * sizeof(Elf64_Sym);
    symbols.size = MIN(symbols.size, size);
    image->has_made_up_sections = true;
    vector_push(&image->sections, span_of_code(image));
    vector_push(&image->sections,
                {".dynstr", SHT_STRTAB, .bytes = bytes_of(image, dynamic, DT_STRTAB)});
    vector_push(&image->sections, {".dynsym", SHT_DYNSYM, NAMES_SECTION, .bytes = symbols});
}

#include "binary/debug_section.h"

#include <elf.h>
#include <libdeflate.h>
#include <stdio.h>
#include <sys/mman.h>
#include <zstd.h>

#include "base/cursor.h"
#include "base/text.h"

#define COMPRESSION_ZSTD 2
// The most that deflate can do. A claim of more is damage.
#define MAX_COMPRESSION_RATIO 1032
#define USUAL_COMPRESSION_RATIO 8 // memory for so much is taken on trust

struct packed {
    uint32_t method;
    uint64_t plain_size;
    struct bytes bytes;
};

const struct section *debug_section_find(const struct image *image, const char *name)
{
    char full_name[32];
    snprintf(full_name, sizeof full_name, ".debug_%s", name);
    const struct section *section = image_section(image, full_name);
    snprintf(full_name, sizeof full_name, ".zdebug_%s", name);
    return section ? section : image_section(image, full_name);
}

static struct packed read_packed(const struct image *image, const struct section *section)
{
    struct cursor cursor = cursor_over(section->bytes);
    struct packed packed = {.method = cursor_u32(&cursor)};
    if (!(section->flags & SHF_COMPRESSED)) {
        packed = (struct packed){ELFCOMPRESS_ZLIB, __builtin_bswap64(cursor_u64(&cursor))};
    } else if (image->is_32_bit) {
        packed.plain_size = cursor_u32(&cursor);
        cursor_skip(&cursor, sizeof(Elf32_Word));
    } else {
        cursor_skip(&cursor, sizeof(Elf64_Word));
        packed.plain_size = cursor_u64(&cursor);
        cursor_skip(&cursor, sizeof(Elf64_Xword));
    }
    packed.bytes = cursor_bytes(&cursor, cursor_left(&cursor));
    return packed;
}

static bool is_plausible(struct packed packed)
{
    return packed.plain_size / MAX_COMPRESSION_RATIO < packed.bytes.size &&
           packed.plain_size / getpagesize() < (uint64_t)sysconf(_SC_PHYS_PAGES) / 2;
}

static bool unpack(struct packed packed, uint8_t *into)
{
    if (packed.method == COMPRESSION_ZSTD)
        return ZSTD_decompress(into, packed.plain_size, packed.bytes.data, packed.bytes.size) ==
               packed.plain_size;
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    bool done = decompressor &&
                libdeflate_zlib_decompress(decompressor, packed.bytes.data, packed.bytes.size, into,
                                           packed.plain_size, NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(decompressor);
    return done;
}

// A fault for each page would cost half as much again as inflating into it. Huge pages are no
// cure: in a virtual machine, fresh ones take several times as long.
static uint8_t *allocate_plain(struct arena *storage, struct packed packed)
{
    uint8_t *plain = arena_allocate(storage, packed.plain_size);
    size_t size = MIN(packed.plain_size, USUAL_COMPRESSION_RATIO * packed.bytes.size);
    size_t into_page = (uintptr_t)plain % getpagesize();
    madvise(plain - into_page, size + into_page, MADV_POPULATE_WRITE);
    return plain;
}

bool debug_section_is_packed(const struct section *section)
{
    return section->flags & SHF_COMPRESSED || text_starts_with(section->name, ".z");
}

struct bytes debug_section_load(const struct image *image, const char *name, struct arena *storage)
{
    const struct section *section = debug_section_find(image, name);
    if (!section)
        return (struct bytes){0};
    if (!debug_section_is_packed(section))
        return section->bytes;
    struct packed packed = read_packed(image, section);
    if (!is_plausible(packed))
        return (struct bytes){0};
    uint8_t *plain = allocate_plain(storage, packed);
    return (struct bytes){plain, unpack(packed, plain) ? packed.plain_size : 0};
}

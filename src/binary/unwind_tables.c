#include "binary/unwind_tables.h"

#include "binary/debug_section.h"

static int compare_entries(const void *a, const void *b)
{
    const struct cfi_index_entry *left = a, *right = b;
    return COMPARE(left->start, right->start);
}

static void build_index(struct cfi *cfi, struct arena *storage)
{
    AUTO_VECTOR(struct cfi_index_entry) entries = {0};
    struct cfi_index_entry entry;
    for (uint64_t offset = 0; cfi_next_entry(cfi, &offset, &entry);)
        vector_push(&entries, entry);
    if (!entries.count)
        return;
    vector_sort(&entries, compare_entries);
    size_t size = entries.count * sizeof entry;
    cfi->index = memcpy(arena_allocate(storage, size), entries.items, size);
    cfi->index_count = entries.count;
}

static void find_eh_frame(struct image *image)
{
    struct cfi *cfi = &image->eh_frame;
    uint64_t address = cfi_frames_address(cfi->header);
    if (address) {
        cfi->frames = (struct cfi_section){image_bytes_at(image, address), address};
        return;
    }
    *cfi = (struct cfi){0};
    const struct section *section = image_section(image, ".eh_frame");
    if (section) {
        cfi->frames = (struct cfi_section){section->bytes, section->address};
        build_index(cfi, &image->storage);
    }
}

void find_unwind_tables(struct image *image)
{
    if (image->is_32_bit) {
        image->eh_frame = (struct cfi){0};
        return;
    }
    find_eh_frame(image);
    image->debug_frame.frames.bytes = debug_section_load(image, "frame", &image->storage);
    image->debug_frame.is_debug_frame = true;
    build_index(&image->debug_frame, &image->storage);
}

#include "formats/gperftools.h"

#include "formats/lines.h"

void gperftools_process_deinit(struct gperftools_process *process)
{
    mappings_deinit(&process->mappings);
    table_deinit(&process->known);
}

// `START-END PERMISSIONS OFFSET DEVICE INODE PATH`, or `START-END: PATH`.
static bool parse_mapping(struct profile *profile, struct slice line,
                          struct foreign_mapping *mapping)
{
    if (!slice_take_number(&line, 16, &mapping->start) || !slice_take(&line, "-") ||
        !slice_take_number(&line, 16, &mapping->end))
        return false;
    if (!slice_take(&line, ":")) {
        if (!slice_find(slice_take_word(&line), "x") ||
            !slice_to_number(slice_take_word(&line), 16, &mapping->offset))
            return false;
        slice_take_word(&line);
        slice_to_number(slice_take_word(&line), 10, &mapping->inode);
    }
    slice_drop(&line, " (deleted)");
    mapping->path = line_string(profile, slice_trim(line));
    return mapping->path;
}

static int compare_starts(const void *left, const void *right)
{
    const struct foreign_mapping *a = left, *b = right;
    return COMPARE(a->start, b->start);
}

struct error *gperftools_process_open(struct gperftools_process *process, struct slice map,
                                      const char *binary)
{
    struct lines lines = {.rest = map};
    for (struct slice line; lines_next_data(&lines, &line);) {
        struct foreign_mapping mapping = {0};
        if (parse_mapping(process->mappings.profile, line, &mapping))
            vector_push(&process->mappings.list, mapping);
    }
    vector_sort(&process->mappings.list, compare_starts);
    return mappings_open(&process->mappings, binary);
}

const struct foreign_mapping *gperftools_mapping_at(const struct gperftools_process *process,
                                                    uint64_t address)
{
    const struct foreign_mapping *list = process->mappings.list.items;
    size_t low = 0;
    for (size_t high = process->mappings.list.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (list[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low && address < list[low - 1].end ? &list[low - 1] : NULL;
}

static frame_id frame_at(struct gperftools_process *process, uint64_t address)
{
    uint32_t row = table_intern_by(&process->known, address, {address});
    frame_id *frame = &process->known.items[row].frame;
    if (!*frame)
        *frame =
            mappings_frame(&process->mappings, gperftools_mapping_at(process, address), address);
    return *frame;
}

struct error *gperftools_stack(struct gperftools_process *process, const uint64_t *addresses,
                               size_t count, stack_id *stack)
{
    if (count > PROFILE_MAX_STACK_DEPTH)
        return error_create("a stack is deeper than the limit of %d frames",
                            PROFILE_MAX_STACK_DEPTH);
    for (*stack = 0; count--;)
        *stack =
            profile_stack(process->mappings.profile, *stack, frame_at(process, addresses[count]));
    return NULL;
}

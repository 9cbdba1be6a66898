#include "binary/go_table.h"

#include "base/cursor.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1
#define FLAG_TOP_FRAME 1
#define FLAG_WRITES_SP 2

struct function_slot {
    uint32_t start, offset;
};

struct function_record {
    uint32_t start, name, argument_size, defer_return;
    uint32_t stack_program, file_program, line_program;
    uint32_t program_count, first_file;
};

static uint64_t read_word(struct cursor *header, const struct image *image)
{
    return image->is_32_bit ? cursor_u32(header) : cursor_u64(header);
}

// The system's linker merges it into the other data of a position-independent program.
static struct bytes find_merged_table(const struct image *image)
{
    static const uint8_t after_version[] = {0xff, 0xff, 0xff, 0, 0, 1, sizeof(uint64_t)};
    const struct section *data = image_section(image, ".data.rel.ro");
    if (!data || !image_section(image, ".go.buildinfo"))
        return (struct bytes){0};
    for (struct cursor rest = cursor_over(data->bytes); cursor_left(&rest) > sizeof after_version;
         cursor_skip(&rest, sizeof(uint64_t)))
        if (memcmp(rest.at + 1, after_version, sizeof after_version) == 0)
            return cursor_bytes(&rest, cursor_left(&rest));
    return (struct bytes){0};
}

static struct bytes find_table(const struct image *image)
{
    const struct section *section =
        image_section(image, ".gopclntab") ?: image_section(image, ".data.rel.ro.gopclntab");
    return section ? section->bytes : find_merged_table(image);
}

void go_table_init(struct go_table *table, const struct image *image)
{
    *table = (struct go_table){0};
    struct bytes bytes = find_table(image);
    struct cursor header = cursor_over(bytes);
    uint32_t magic = cursor_u32(&header);
    if (magic != MAGIC_1_18 && magic != MAGIC_1_20)
        return;
    table->has_start_lines = magic == MAGIC_1_20;
    table->instruction_size = cursor_u32(&header) >> 16;
    uint64_t function_count = read_word(&header, image);
    read_word(&header, image); // the number of files
    table->text_start = read_word(&header, image);
    struct bytes *parts[] = {&table->names, &table->unit_files, &table->files, &table->programs,
                             &table->functions};
    for (size_t i = 0; i < ARRAY_LENGTH(parts); i++) {
        struct cursor part = cursor_at(bytes, read_word(&header, image));
        *parts[i] = cursor_bytes(&part, cursor_left(&part));
    }
    // With no start, which a relocation may have been left to fill in, every name would be wrong.
    if (table->text_start && function_count < table->functions.size / sizeof(struct function_slot))
        table->function_count = function_count;
}

static struct function_slot slot_at(const struct go_table *table, size_t index)
{
    struct function_slot slot;
    struct cursor slots = cursor_at(table->functions, index * sizeof slot);
    cursor_copy(&slots, &slot, sizeof slot);
    return slot;
}

// A program is pairs of a change of value and the length of code that the value then holds for.
static bool run_program(const struct go_table *table, uint32_t offset, uint64_t distance,
                        uint32_t *value)
{
    struct cursor program = cursor_at(table->programs, offset);
    *value = -1;
    for (uint64_t covered = 0; offset && covered <= distance;) {
        uint32_t change = cursor_uleb(&program);
        if (program.failed || (!change && covered))
            return false;
        *value += (change >> 1) ^ -(change & 1);
        covered += cursor_uleb(&program) * table->instruction_size;
    }
    return offset;
}

static const char *string_at(struct bytes strings, uint32_t offset)
{
    struct cursor cursor = cursor_at(strings, offset);
    const char *string = cursor_string(&cursor);
    return *string ? string : NULL;
}

static const char *file_at(const struct go_table *table, const struct function_record *function,
                           uint64_t distance)
{
    uint32_t number;
    if (!run_program(table, function->file_program, distance, &number))
        return NULL;
    struct cursor slot =
        cursor_at(table->unit_files, ((uint64_t)function->first_file + number) * sizeof(uint32_t));
    uint32_t offset = cursor_u32(&slot);
    return slot.failed ? NULL : string_at(table->files, offset);
}

// Gives the function's record, how far into it the address lies, and its flags.
static bool find_function(const struct go_table *table, uint64_t address,
                          struct function_record *function, uint64_t *distance, uint8_t *flags)
{
    uint64_t offset = address - table->text_start;
    if (!table->function_count || offset < slot_at(table, 0).start ||
        offset >= slot_at(table, table->function_count).start)
        return false;
    size_t index = 0;
    for (size_t left = table->function_count; left > 1; left -= left / 2)
        index += slot_at(table, index + left / 2).start <= offset ? left / 2 : 0;

    struct cursor record = cursor_at(table->functions, slot_at(table, index).offset);
    cursor_copy(&record, function, sizeof *function);
    cursor_skip(&record, table->has_start_lines * sizeof(uint32_t) + 1); // and the function's kind
    *flags = cursor_u8(&record);
    *distance = offset - function->start;
    return !record.failed && string_at(table->names, function->name);
}

bool go_table_find(const struct go_table *table, uint64_t address, struct call *call)
{
    struct function_record function;
    uint64_t distance;
    uint8_t flags;
    if (!find_function(table, address, &function, &distance, &flags))
        return false;
    *call = (struct call){string_at(table->names, function.name), file_at(table, &function, 0),
                          file_at(table, &function, distance)};
    return run_program(table, function.line_program, distance, &call->line);
}

bool go_table_frame(const struct go_table *table, uint64_t address, struct go_frame *frame)
{
    struct function_record function;
    uint64_t distance;
    uint8_t flags;
    uint32_t size;
    if (!find_function(table, address, &function, &distance, &flags) ||
        !run_program(table, function.stack_program, distance, &size) || size > INT32_MAX / 2)
        return false;
    *frame = (struct go_frame){string_at(table->names, function.name), (int32_t)size,
                               flags & FLAG_TOP_FRAME, flags & FLAG_WRITES_SP};
    return true;
}

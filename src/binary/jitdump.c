#include "binary/jitdump.h"

#include "base/cursor.h"

#define MAGIC 0x4a695444
#define RECORD_ALIGNMENT 8
#define FLAG_CPU_TIMESTAMPS 1
// V8 adds to each line's address the size of the ELF header that `perf inject` will put in front.
#define V8_PADDING 0xdeadbeef
#define V8_LINE_BIAS 0x40

enum record_type {
    CODE_LOAD,
    CODE_MOVE,
    CODE_LINES,
};

struct file_header {
    uint32_t magic, version, size, machine, padding, pid;
    uint64_t time, flags;
};

struct record_header {
    uint32_t type, size;
    uint64_t time;
};

struct code_load {
    uint32_t pid, tid;
    uint64_t mapped_at, address, size, number;
};

struct code_move {
    uint32_t pid, tid;
    uint64_t mapped_at, old_address, address, size, number;
};

void jitdump_deinit(struct jitdump *dump)
{
    id_map_deinit(&dump->piece_by_number);
    *dump = (struct jitdump){0};
}

bool jitdump_recognises(struct bytes start)
{
    struct cursor cursor = cursor_over(start);
    return cursor_u32(&cursor) == MAGIC;
}

static void read_load(struct jitdump *dump, struct cursor *record, uint64_t time,
                      struct jit_code *code)
{
    struct code_load load;
    cursor_copy(record, &load, sizeof load);
    const char *name = cursor_string(record);
    if (!*name)
        return;
    vector_push(&code->pieces,
                {load.address, load.size, time, jit_code_string(code, name, strlen(name)),
                 dump->lines.first, dump->lines.address == load.address ? dump->lines.count : 0});
    id_map_put(&dump->piece_by_number, load.number, (void *)code->pieces.count);
    dump->lines.count = 0;
}

static void read_move(struct jitdump *dump, struct cursor *record, uint64_t time,
                      struct jit_code *code)
{
    struct code_move move;
    cursor_copy(record, &move, sizeof move);
    size_t found = (size_t)id_map_get(&dump->piece_by_number, move.number);
    if (record->failed || !found)
        return;
    struct jit_piece piece = code->pieces.items[found - 1];
    vector_push(&code->pieces, {move.old_address, move.size, time});
    vector_push(&code->pieces,
                {move.address, move.size, time, piece.name, piece.first_line, piece.line_count});
}

static bool is_text(const char *name)
{
    while ((unsigned char)*name >= ' ')
        name++;
    return !*name;
}

// Node 20 writes freed memory in place of some file names. Such a table is dropped whole.
static void read_lines(struct jitdump *dump, struct cursor *record, struct jit_code *code)
{
    dump->lines.address = cursor_u64(record);
    dump->lines.first = code->lines.count;
    const char *file = NULL;
    for (uint64_t left = cursor_u64(record); left; left--) {
        uint64_t offset = cursor_u64(record) - dump->lines.address - dump->line_bias;
        uint32_t line = cursor_u32(record);
        cursor_skip(record, sizeof(uint32_t)); // the column
        const char *name = cursor_string(record);
        if (record->failed || offset > UINT32_MAX || !is_text(name))
            break;
        if (strcmp(name, "\xff") != 0) // which stands for the same file again
            file = jit_code_string(code, name, strlen(name));
        vector_push(&code->lines, {offset, line, file});
    }
    if (record->failed || cursor_left(record) >= RECORD_ALIGNMENT)
        code->lines.count = dump->lines.first;
    dump->lines.count = code->lines.count - dump->lines.first;
}

static bool read_header(struct jitdump *dump, struct cursor *file)
{
    struct file_header header;
    cursor_copy(file, &header, sizeof header);
    cursor_skip(file, MAX(header.size, sizeof header) - sizeof header);
    dump->has_times = !(header.flags & FLAG_CPU_TIMESTAMPS);
    dump->line_bias = header.padding == V8_PADDING ? V8_LINE_BIAS : 0;
    return dump->has_header = !file->failed;
}

static bool read_record(struct jitdump *dump, struct cursor *file, struct jit_code *code)
{
    struct record_header header;
    cursor_copy(file, &header, sizeof header);
    struct cursor record = cursor_split(file, header.size - sizeof header);
    uint64_t time = dump->has_times ? header.time : 0;
    if (record.failed)
        return false;
    if (header.type == CODE_LOAD)
        read_load(dump, &record, time, code);
    else if (header.type == CODE_MOVE)
        read_move(dump, &record, time, code);
    else if (header.type == CODE_LINES)
        read_lines(dump, &record, code);
    return true;
}

size_t jitdump_read(struct jitdump *dump, struct bytes bytes, struct jit_code *code)
{
    struct cursor file = cursor_over(bytes);
    size_t taken = 0;
    while (dump->has_header ? read_record(dump, &file, code) : read_header(dump, &file))
        taken = bytes.size - cursor_left(&file);
    return taken;
}

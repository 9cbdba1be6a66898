#include "binary/jit_symbols.h"

#include <ctype.h>
#include <errno.h>

#include "binary/demangle.h"
#include "binary/jitdump.h"

#define READ_SIZE (64 * KIB)
// A longer record or line is damage, and ends the reading.
#define RECORD_MAX_SIZE (64 * MIB)
#define OVERLAP_SIZE 64

struct jit_symbols {
    int fd;
    uint64_t line_time;
    uint64_t offset; // up to which the file was read
    // The bytes before `offset`. If the file no longer has them, it was written anew.
    uint8_t overlap[OVERLAP_SIZE];
    struct buffer chunk, pending, name;
    struct jitdump dump;
    struct jit_code code;
};

struct jit_symbols *jit_symbols_create(int fd)
{
    struct jit_symbols *symbols = NEW(struct jit_symbols);
    symbols->fd = fd;
    return symbols;
}

static void forget_file(struct jit_symbols *symbols)
{
    symbols->offset = 0;
    buffer_deinit(&symbols->pending);
    jitdump_deinit(&symbols->dump);
    jit_code_deinit(&symbols->code);
}

void jit_symbols_destroy(struct jit_symbols *symbols)
{
    if (!symbols)
        return;
    forget_file(symbols);
    buffer_deinit(&symbols->chunk);
    buffer_deinit(&symbols->name);
    close_at(&symbols->fd);
    free(symbols);
}

// "START SIZE name", with the numbers in hex.
static void read_map_line(const char *line, uint64_t time, struct jit_code *code)
{
    char *after_start, *name;
    uint64_t start = strtoull(line, &after_start, 16), size = strtoull(after_start, &name, 16);
    if (name == after_start || !isblank((unsigned char)*name))
        return;
    name += strspn(name, " \t");
    size_t length = strcspn(name, "\r");
    if (length)
        vector_push(&code->pieces, {start, size, time, jit_code_string(code, name, length)});
}

static size_t read_map_lines(struct buffer *text, uint64_t time, struct jit_code *code)
{
    size_t taken = 0;
    for (uint8_t *end; (end = memchr(text->items + taken, '\n', text->count - taken));
         taken = end + 1 - text->items) {
        *end = '\0';
        read_map_line((char *)text->items + taken, time, code);
    }
    return taken;
}

static void take_records(struct jit_symbols *symbols)
{
    struct buffer *pending = &symbols->pending;
    size_t taken = symbols->dump.has_header || jitdump_recognises(buffer_bytes(pending))
                       ? jitdump_read(&symbols->dump, buffer_bytes(pending), &symbols->code)
                       : read_map_lines(pending, symbols->line_time, &symbols->code);
    pending->count -= taken;
    if (taken)
        memmove(pending->items, pending->items + taken, pending->count);
}

// False at the end of the file.
static bool read_more(struct jit_symbols *symbols)
{
    vector_reserve(&symbols->chunk, READ_SIZE);
    uint8_t *chunk = symbols->chunk.items;
    size_t known = MIN(symbols->offset, OVERLAP_SIZE);
    ssize_t size =
        TEMP_FAILURE_RETRY(pread(symbols->fd, chunk, READ_SIZE, symbols->offset - known));
    if (size < 0)
        return false;
    if ((size_t)size < known || memcmp(chunk, symbols->overlap, known) != 0) {
        forget_file(symbols);
        return true;
    }
    if ((size_t)size == known || symbols->pending.count > RECORD_MAX_SIZE)
        return false;
    buffer_add(&symbols->pending, chunk + known, size - known);
    symbols->offset += size - known;
    known = MIN(symbols->offset, OVERLAP_SIZE);
    memcpy(symbols->overlap, chunk + size - known, known);
    take_records(symbols);
    return size == READ_SIZE;
}

void jit_symbols_update(struct jit_symbols *symbols, uint64_t since)
{
    symbols->line_time = since;
    while (read_more(symbols))
        continue;
}

void jit_symbols_disregard(struct jit_symbols *symbols)
{
    jit_symbols_update(symbols, 0);
    symbols->pending.count = 0;
    jitdump_deinit(&symbols->dump);
    jit_code_deinit(&symbols->code);
}

size_t jit_symbols_count(const struct jit_symbols *symbols)
{
    return symbols->code.pieces.count;
}

struct jit_tenancy jit_symbols_tenancy(struct jit_symbols *symbols, uint64_t address, uint64_t time)
{
    return jit_code_tenancy(&symbols->code, address, time);
}

bool jit_symbols_locate(struct jit_symbols *symbols, uint64_t address, uint64_t time,
                        struct location *location)
{
    location_reset(location, address);
    const struct jit_piece *piece = jit_code_find(&symbols->code, address, time);
    if (!piece)
        return false;
    const struct jit_line *line = jit_code_line(&symbols->code, piece, address);
    vector_push(&location->calls,
                {is_mangled(piece->name) ? demangle(piece->name, &symbols->name) : piece->name,
                 .file = line ? line->file : NULL, .line = line ? line->line : 0});
    return true;
}

#include "profile/chunk.h"

#include <assert.h>
#include <xxhash.h>

#define COMPRESSION_LEVEL 1
#define LEAST_COLUMN_APART (4 * KIB)
#define ZSTD_BLOCK_OVERHEAD 3

struct chunk_header {
    uint64_t checksum; // of all that follows it in the chunk
    uint32_t kind;
    uint32_t summary_size, packed_size, unpacked_size;
};

static uint64_t checksum(const uint8_t *chunk, const struct chunk_header *header)
{
    size_t size = sizeof *header + header->summary_size + header->packed_size;
    return XXH3_64bits(chunk + sizeof header->checksum, size - sizeof header->checksum);
}

struct bytes chunk_pack(ZSTD_CCtx *compressor, struct bytes body, struct buffer *scratch)
{
    scratch->count = 0;
    vector_reserve(scratch, ZSTD_compressBound(body.size));
    scratch->count = ZSTD_compressCCtx(compressor, scratch->items, scratch->capacity, body.data,
                                       body.size, COMPRESSION_LEVEL);
    assert(!ZSTD_isError(scratch->count));
    return buffer_bytes(scratch);
}

// zstd chooses codes for each of its blocks, so a column that is large enough gets its own.
struct bytes chunk_pack_columns(ZSTD_CCtx *compressor, struct bytes body, struct buffer *scratch)
{
    scratch->count = 0;
    vector_reserve(scratch, ZSTD_compressBound(body.size) +
                                body.size / LEAST_COLUMN_APART * ZSTD_BLOCK_OVERHEAD);
    ZSTD_CCtx_reset(compressor, ZSTD_reset_session_only);
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
    ZSTD_CCtx_setPledgedSrcSize(compressor, body.size);
    ZSTD_outBuffer packed = {scratch->items, scratch->capacity};
    ZSTD_inBuffer taken = {body.data};
    for (struct cursor columns = cursor_over(body); cursor_left(&columns);) {
        cursor_skip(&columns, cursor_uleb(&columns));
        taken.size = columns.at - body.data;
        bool is_last = !cursor_left(&columns);
        if (is_last || taken.size - taken.pos >= LEAST_COLUMN_APART) {
            size_t left = ZSTD_compressStream2(compressor, &packed, &taken,
                                               is_last ? ZSTD_e_end : ZSTD_e_flush);
            assert(!left);
        }
    }
    scratch->count = packed.pos;
    return buffer_bytes(scratch);
}

void chunk_encode(struct buffer *into, const struct chunk *chunk)
{
    struct chunk_header header = {0, chunk->kind, chunk->summary.size, chunk->packed.size,
                                  chunk->unpacked_size};
    size_t start = into->count;
    buffer_add(into, &header, sizeof header);
    buffer_add(into, chunk->summary.data, chunk->summary.size);
    buffer_add(into, chunk->packed.data, chunk->packed.size);
    header.checksum = checksum(into->items + start, &header);
    memcpy(into->items + start, &header, sizeof header);
}

static bool closes_with_end_chunk(struct bytes rest)
{
    struct chunk_header header;
    struct cursor last = cursor_at(rest, rest.size - sizeof header);
    const uint8_t *start = last.at;
    cursor_copy(&last, &header, sizeof header);
    return header.kind == CHUNK_END && !header.summary_size && !header.packed_size &&
           checksum(start, &header) == header.checksum;
}

enum chunk_state chunk_decode(struct cursor *file, struct chunk *chunk)
{
    struct bytes rest = {file->at, cursor_left(file)};
    struct chunk_header header;
    cursor_copy(file, &header, sizeof header);
    chunk->kind = header.kind;
    chunk->unpacked_size = header.unpacked_size;
    chunk->summary = cursor_bytes(file, header.summary_size);
    chunk->packed = cursor_bytes(file, header.packed_size);
    if (header.unpacked_size > CHUNK_MAX_UNPACKED)
        return CHUNK_DAMAGED;
    // In a file that was finished, a chunk can run past the end only if its sizes are wrong.
    if (file->failed)
        return closes_with_end_chunk(rest) ? CHUNK_DAMAGED : CHUNK_CUT_SHORT;
    return checksum(rest.data, &header) == header.checksum ? CHUNK_WHOLE : CHUNK_DAMAGED;
}

bool chunk_unpack(ZSTD_DCtx *decompressor, struct bytes packed, size_t unpacked_size,
                  struct buffer *into)
{
    into->count = 0;
    vector_reserve(into, unpacked_size);
    into->count = unpacked_size;
    return ZSTD_decompressDCtx(decompressor, into->items, unpacked_size, packed.data,
                               packed.size) == unpacked_size;
}

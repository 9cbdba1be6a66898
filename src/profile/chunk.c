#include "profile/chunk.h"

#include <assert.h>
#include <xxhash.h>

#define COMPRESSION_LEVEL 3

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

void chunk_encode(struct buffer *into, ZSTD_CCtx *compressor, enum chunk_kind kind,
                  struct bytes summary, struct bytes body)
{
    struct chunk_header header = {
        .kind = kind, .summary_size = summary.size, .unpacked_size = body.size};
    size_t start = into->count;
    buffer_add(into, &header, sizeof header);
    buffer_add(into, summary.data, summary.size);
    if (body.size) {
        size_t room = ZSTD_compressBound(body.size);
        vector_reserve(into, room);
        size_t size = ZSTD_compressCCtx(compressor, into->items + into->count, room, body.data,
                                        body.size, COMPRESSION_LEVEL);
        assert(!ZSTD_isError(size));
        header.packed_size = size;
        into->count += size;
    }
    memcpy(into->items + start, &header, sizeof header);
    header.checksum = checksum(into->items + start, &header);
    memcpy(into->items + start, &header, sizeof header);
}

enum chunk_state chunk_decode(struct cursor *file, struct chunk *chunk)
{
    const uint8_t *start = file->at;
    struct chunk_header header;
    cursor_copy(file, &header, sizeof header);
    chunk->kind = header.kind;
    chunk->unpacked_size = header.unpacked_size;
    chunk->summary = cursor_bytes(file, header.summary_size);
    chunk->packed = cursor_bytes(file, header.packed_size);
    if (header.unpacked_size > CHUNK_MAX_UNPACKED)
        return CHUNK_DAMAGED;
    if (file->failed)
        return CHUNK_CUT_SHORT;
    return checksum(start, &header) == header.checksum ? CHUNK_WHOLE : CHUNK_DAMAGED;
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

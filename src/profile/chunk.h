// The framing of a recording: a signature, then checksummed, compressed chunks.
#pragma once

#include <zstd.h>

#include "base/buffer.h"
#include "base/cursor.h"

#define RECORDING_MAGIC "\x89SONDE\r\n"
#define RECORDING_VERSION 1
#define CHUNK_MAX_UNPACKED (64 * MIB)

struct recording_header {
    char magic[sizeof RECORDING_MAGIC - 1];
    uint32_t version;
};

enum chunk_kind {
    CHUNK_ROWS = 1,
    CHUNK_FACTS,
    CHUNK_END,
};

struct chunk {
    uint32_t kind;
    struct bytes summary; // not compressed, so that a reader can pass the chunk by
    struct bytes packed;
    size_t unpacked_size;
};

enum chunk_state {
    CHUNK_WHOLE,
    CHUNK_CUT_SHORT,
    CHUNK_DAMAGED,
};

// The result lies in `scratch`.
struct bytes chunk_pack(ZSTD_CCtx *compressor, struct bytes body, struct buffer *scratch);
// The same for a body of facts.
struct bytes chunk_pack_columns(ZSTD_CCtx *compressor, struct bytes body, struct buffer *scratch);
void chunk_encode(struct buffer *into, const struct chunk *chunk);
enum chunk_state chunk_decode(struct cursor *file, struct chunk *chunk);
// Replaces what the buffer holds. False if the bytes are damaged.
bool chunk_unpack(ZSTD_DCtx *decompressor, struct bytes packed, size_t unpacked_size,
                  struct buffer *into);

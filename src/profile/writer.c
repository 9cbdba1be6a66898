#include "profile/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/worker.h"
#include "profile/chunk.h"
#include "profile/rows.h"

#define FLUSH_INTERVAL (500 * MILLISECOND)

struct writer {
    struct profile *profile;
    char *path, *earlier_path;
    int fd;
    bool created;       // the file is a new one, not a device or a pipe
    atomic_int failure; // the errno of the first write that failed
    _Atomic uint64_t size;
    struct row_counts stored;
    struct buffer packed, chunk;
    ZSTD_CCtx *compressor;
    struct worker flusher;
};

static void write_bytes(struct writer *writer, struct bytes bytes)
{
    if (writer->failure)
        return;
    if (file_write_all(writer->fd, bytes))
        writer->size += bytes.size;
    else
        writer->failure = errno;
}

static struct error *outcome(const struct writer *writer)
{
    errno = writer->failure;
    return writer->failure ? error_from_errno("cannot write %s", writer->path) : NULL;
}

static struct error *open_file(struct writer *writer)
{
    if (file_is_stream(writer->path)) {
        writer->fd = open(writer->path, O_WRONLY | O_APPEND | O_CLOEXEC);
    } else {
        TRY(file_move_aside(writer->path, &writer->earlier_path));
        writer->fd = file_create(writer->path, 0600);
        writer->created = writer->fd >= 0;
    }
    if (writer->fd < 0)
        writer->failure = errno;
    struct recording_header header = {.version = RECORDING_VERSION};
    memcpy(header.magic, RECORDING_MAGIC, sizeof header.magic);
    write_bytes(writer, (struct bytes){(const uint8_t *)&header, sizeof header});
    return outcome(writer);
}

struct error *writer_create(const char *path, struct profile *profile, struct writer **result)
{
    OWNED(writer) *writer = NEW(struct writer);
    writer->profile = profile;
    writer->path = string_copy(path);
    writer->fd = -1;
    writer->stored = row_counts_of_empty_profile();
    writer->compressor = ZSTD_createCCtx();
    struct error *error = open_file(writer);
    if (error) {
        writer_abandon(writer);
        return error_advise(error, "choose another place with -o FILE");
    }
    *result = TAKE(writer);
    return NULL;
}

void writer_destroy(struct writer *writer)
{
    if (!writer)
        return;
    worker_stop(&writer->flusher);
    close_at(&writer->fd);
    ZSTD_freeCCtx(writer->compressor);
    buffer_deinit(&writer->packed);
    buffer_deinit(&writer->chunk);
    free(writer->path);
    free(writer->earlier_path);
    free(writer);
}

static void write_chunk(struct writer *writer, const struct chunk *chunk)
{
    writer->chunk.count = 0;
    chunk_encode(&writer->chunk, chunk);
    write_bytes(writer, buffer_bytes(&writer->chunk));
}

static struct chunk pack(struct writer *writer, enum chunk_kind kind, struct bytes body)
{
    return (struct chunk){.kind = kind,
                          .packed = chunk_pack(writer->compressor, body, &writer->packed),
                          .unpacked_size = body.size};
}

static void write_block(struct writer *writer, const struct block *block)
{
    CLEANUP(buffer_deinit) struct buffer summary = {0};
    const uint64_t numbers[] = {block->clock,      block->fact_count, block->kinds,
                                block->first_time, block->last_time,  block->tracks.size};
    for (size_t i = 0; i < ARRAY_LENGTH(numbers); i++)
        buffer_add_uleb(&summary, numbers[i]);
    buffer_add(&summary, block->tracks.data, block->tracks.size);
    struct chunk chunk = {CHUNK_FACTS, .packed = block->columns,
                          .unpacked_size = block->unpacked_size};
    if (!block->unpacked_size)
        chunk = pack(writer, CHUNK_FACTS, block->columns);
    chunk.summary = buffer_bytes(&summary);
    write_chunk(writer, &chunk);
}

// A frame that is not stored yet will be stored with its name. Namings that are stored already
// would only take up memory.
static void drop_needless_namings(struct writer *writer)
{
    __auto_type namings = &writer->profile->frame_namings;
    size_t *stored = writer->stored.of, kept = 1;
    for (size_t i = stored[TABLE_FRAME_NAMINGS]; i < namings->count; i++)
        if (namings->items[i].frame < stored[TABLE_FRAMES])
            namings->items[kept++] = namings->items[i];
    namings->count = kept;
    stored[TABLE_FRAME_NAMINGS] = 1;
}

// Holds the lock only to encode: compressing and writing must not delay the collector. Rows are
// taken all at once, since those of a later moment could refer to ones that were passed over.
static void flush(void *context)
{
    struct writer *writer = context;
    struct profile *profile = writer->profile;
    AUTO_VECTOR(struct buffer) bodies = {0};
    profile_lock(profile);
    drop_needless_namings(writer);
    for (struct buffer body = {0}; rows_encode(profile, &writer->stored, &body);
         body = (struct buffer){0})
        vector_push(&bodies, body);
    profile_seal(profile);
    CLEANUP(blocks_deinit) struct blocks blocks = profile->blocks;
    profile->blocks = (struct blocks){0};
    profile_unlock(profile);

    FOR_EACH (body, &bodies) {
        struct chunk chunk = pack(writer, CHUNK_ROWS, buffer_bytes(body));
        write_chunk(writer, &chunk);
        buffer_deinit(body);
    }
    FOR_EACH (block, &blocks)
        write_block(writer, block);
}

struct error *writer_start(struct writer *writer)
{
    return worker_start(&writer->flusher, flush, writer, FLUSH_INTERVAL);
}

bool writer_has_failed(const struct writer *writer)
{
    return writer->failure;
}

struct error *writer_finish(struct writer *writer)
{
    worker_stop(&writer->flusher);
    flush(writer);
    write_chunk(writer, &(struct chunk){.kind = CHUNK_END});
    if (close(take_fd(&writer->fd)) != 0 && !writer->failure)
        writer->failure = errno;
    return writer->created ? error_advise(outcome(writer), "what was written before can be read")
                           : outcome(writer);
}

void writer_abandon(struct writer *writer)
{
    worker_stop(&writer->flusher);
    if (writer->created)
        unlink(writer->path);
    writer->created = false;
    if (writer->earlier_path && rename(writer->earlier_path, writer->path) == 0)
        free(TAKE(writer->earlier_path));
}

const char *writer_earlier_path(const struct writer *writer)
{
    return writer->earlier_path;
}

uint64_t writer_size(const struct writer *writer)
{
    return writer->size;
}

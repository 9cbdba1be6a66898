#include "profile/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/worker.h"
#include "profile/chunk.h"
#include "profile/rows.h"

#define FLUSH_INTERVAL (500 * MILLISECOND)

struct writer {
    struct profile *profile;
    char *path, *earlier_path;
    int fd;
    int file;           // a copy of `fd` that outlasts it; -1 for a device or a pipe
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

static struct error *create_file(struct writer *writer)
{
    // Another sonde may take the name between the two steps.
    do {
        AUTO_FREE char *moved_to = NULL;
        TRY(file_move_aside(writer->path, &moved_to));
        writer->earlier_path = writer->earlier_path ?: TAKE(moved_to);
        writer->fd = file_create(writer->path, 0600);
    } while (writer->fd < 0 && errno == EEXIST);
    if (writer->fd < 0 || (writer->file = fcntl(writer->fd, F_DUPFD_CLOEXEC, 0)) < 0)
        writer->failure = errno;
    return NULL;
}

static struct error *open_file(struct writer *writer)
{
    if (!file_is_stream(writer->path))
        TRY(create_file(writer));
    else if ((writer->fd = open(writer->path, O_WRONLY | O_APPEND | O_CLOEXEC)) < 0)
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
    writer->fd = writer->file = -1;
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
    close_at(&writer->file);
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
                          .packed = (kind == CHUNK_FACTS ? chunk_pack_columns : chunk_pack)(
                              writer->compressor, body, &writer->packed),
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

static bool is_at(int fd, const char *path)
{
    struct stat opened, named;
    return fstat(fd, &opened) == 0 && stat(path, &named) == 0 && opened.st_dev == named.st_dev &&
           opened.st_ino == named.st_ino;
}

// Brings the path up to date. False if the file no longer has one.
static bool follow_file(struct writer *writer)
{
    if (is_at(writer->file, writer->path))
        return true;
    AUTO_FREE char *link = file_name_of_descriptor(writer->file);
    char *present = realpath(link, NULL);
    if (!present)
        return false;
    free(writer->path);
    writer->path = present;
    return true;
}

// The target may well be `make clean` or `git clean`.
static struct error *write_again(struct writer *writer)
{
    CLEANUP(file_contents_deinit) struct file_contents contents = {0};
    AUTO_CLOSE int deleted = take_fd(&writer->file);
    close_at(&writer->fd);
    lseek(deleted, 0, SEEK_SET);
    TRY(file_load_fd(deleted, writer->path, &contents));
    TRY(create_file(writer));
    writer->size = 0;
    write_bytes(writer, contents.bytes);
    return outcome(writer);
}

struct error *writer_finish(struct writer *writer)
{
    worker_stop(&writer->flusher);
    flush(writer);
    write_chunk(writer, &(struct chunk){.kind = CHUNK_END});
    if (writer->file >= 0 && !follow_file(writer))
        TRY(error_wrap(write_again(writer), "the recording was deleted while it grew"));
    if (close(take_fd(&writer->fd)) != 0 && !writer->failure)
        writer->failure = errno;
    return writer->file >= 0 ? error_advise(outcome(writer), "what was written before can be read")
                             : outcome(writer);
}

void writer_abandon(struct writer *writer)
{
    worker_stop(&writer->flusher);
    if (writer->file >= 0 && follow_file(writer))
        unlink(writer->path);
    close_at(&writer->file);
    if (writer->earlier_path && rename(writer->earlier_path, writer->path) == 0)
        free(TAKE(writer->earlier_path));
}

const char *writer_path(const struct writer *writer)
{
    return writer->path;
}

int writer_take_file(struct writer *writer)
{
    return take_fd(&writer->file);
}

const char *writer_earlier_path(const struct writer *writer)
{
    return writer->earlier_path;
}

uint64_t writer_size(const struct writer *writer)
{
    return writer->size;
}

#include "profile/reader.h"

#include "profile/chunk.h"
#include "profile/rows.h"

// Real tables unpack to between 3 and 20 times their size on disk.
#define TABLE_MEMORY_ALLOWED (256 * MIB)
#define TABLE_MEMORY_PER_FILE_BYTE 200
// A string, a function and a site, with their places in the indexes.
#define NAME_MEMORY 128

struct reader {
    struct row_decoder rows;
    struct buffer unpacked;
    ZSTD_DCtx *decompressor;
};

static void reader_deinit(struct reader *reader)
{
    row_decoder_deinit(&reader->rows);
    buffer_deinit(&reader->unpacked);
    ZSTD_freeDCtx(reader->decompressor);
}

bool reader_recognises(struct bytes file)
{
    size_t size = strlen(RECORDING_MAGIC);
    return file.size >= size && memcmp(file.data, RECORDING_MAGIC, size) == 0;
}

static struct error *read_header(struct cursor *file)
{
    struct recording_header header;
    cursor_copy(file, &header, sizeof header);
    if (file->failed || memcmp(header.magic, RECORDING_MAGIC, sizeof header.magic) != 0)
        return error_create("it does not start as a sonde recording does");
    if (header.version != RECORDING_VERSION)
        return error_create("it has format version %u, and this sonde reads version %u; "
                            "use a later sonde",
                            header.version, RECORDING_VERSION);
    return NULL;
}

static struct error *add_block(struct profile *profile, const struct chunk *chunk)
{
    struct cursor summary = cursor_over(chunk->summary);
    struct block block = {.columns = chunk->packed, .unpacked_size = chunk->unpacked_size};
    uint64_t clock = cursor_uleb(&summary), fact_count = cursor_uleb(&summary);
    block.clock = clock;
    block.fact_count = fact_count;
    block.kinds = cursor_uleb(&summary);
    block.first_time = cursor_uleb(&summary);
    block.last_time = cursor_uleb(&summary);
    block.tracks = cursor_bytes(&summary, cursor_uleb(&summary));
    if (summary.failed || clock > UINT32_MAX || !fact_count || fact_count > BLOCK_MAX_FACTS ||
        block.first_time > block.last_time || !block.unpacked_size)
        return error_create("a chunk of its facts is damaged");
    vector_push(&profile->blocks, block);
    return NULL;
}

static struct error *add_rows(struct reader *reader, const struct chunk *chunk)
{
    if (!chunk_unpack(reader->decompressor, chunk->packed, chunk->unpacked_size, &reader->unpacked))
        return error_create("a chunk of its tables does not unpack");
    return rows_decode(&reader->rows, buffer_bytes(&reader->unpacked));
}

static void note_early_end(struct profile *profile, enum chunk_state state, size_t offset)
{
    AUTO_FREE char *damage =
        string_format("the recording is damaged at byte %zu of %zu; only what precedes is shown",
                      offset, profile->file.bytes.size);
    if (state == CHUNK_DAMAGED)
        profile_add_note(profile, damage, "copy or record it again");
    else
        profile_add_note(profile,
                         "the recording is cut short or still being written; "
                         "it is shown up to its last whole chunk",
                         NULL);
}

static void apply_namings(struct profile *profile)
{
    FOR_EACH (naming, &profile->frame_namings)
        if (naming->frame)
            profile->frames.items[naming->frame].site = naming->site;
    FOR_EACH (naming, &profile->track_namings)
        if (naming->track)
            profile->tracks.items[naming->track].name = naming->name;
    profile->frame_namings.count = profile->track_namings.count = 1;
}

// For a recorder that was ended before it had named these.
static struct error *name_the_rest(struct row_decoder *rows)
{
    struct profile *profile = rows->profile;
    for (frame_id id = 1; id < profile->frames.count; id++) {
        struct frame *frame = &profile->frames.items[id];
        if (frame->site)
            continue;
        string_id path = profile->modules.items[frame->module].path;
        TRY(row_decoder_spend(rows, NAME_MEMORY + profile->strings.items[path].length));
        frame->site = profile_unnamed_site(profile, frame->module, frame->address);
    }
    return NULL;
}

struct error *reader_load(struct profile *profile, struct file_contents *contents)
{
    profile->file = *contents;
    *contents = (struct file_contents){0};
    struct bytes bytes = profile->file.bytes;
    struct cursor file = cursor_over(bytes);
    TRY(read_header(&file));
    CLEANUP(reader_deinit)
    struct reader reader = {
        .rows = {profile,
                 .memory_left = TABLE_MEMORY_ALLOWED + TABLE_MEMORY_PER_FILE_BYTE * bytes.size},
        .decompressor = ZSTD_createDCtx(),
    };
    for (struct chunk chunk = {0}; chunk.kind != CHUNK_END;) {
        size_t offset = file.at - bytes.data;
        enum chunk_state state = chunk_decode(&file, &chunk);
        if (state == CHUNK_DAMAGED && !profile->blocks.count)
            return error_create("it is damaged at byte %zu, before its first sample", offset);
        if (state != CHUNK_WHOLE) {
            note_early_end(profile, state, offset);
            break;
        }
        if (chunk.kind == CHUNK_ROWS)
            TRY(add_rows(&reader, &chunk));
        else if (chunk.kind == CHUNK_FACTS)
            TRY(add_block(profile, &chunk));
        else if (chunk.kind == CHUNK_END && cursor_left(&file))
            profile_add_note(profile, "data follows the end of the recording, and is not shown",
                             "keep each recording in a file of its own");
    }
    apply_namings(profile);
    return name_the_rest(&reader.rows);
}

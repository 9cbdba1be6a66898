#include "perf/stream.h"

#include <zstd.h>

#include "base/cursor.h"

#define UNPACKING_STEP (256 * KIB)

void stream_deinit(struct stream *stream)
{
    rounds_deinit(&stream->rounds);
    ZSTD_freeDCtx(stream->zstd);
    buffer_deinit(&stream->unpacked);
}

static void deliver(void *context, struct bytes bytes)
{
    struct stream *stream = context;
    struct record record;
    const struct perf_event *event = layout_decode(stream->layout, bytes, &record);
    if (event)
        stream->deliver(stream->context, event, &record);
    else
        stream->damaged++;
}

static bool is_wanted(uint32_t type)
{
    return type == PERF_RECORD_SAMPLE || type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2 ||
           type == PERF_RECORD_COMM || type == PERF_RECORD_FORK || type == PERF_RECORD_EXIT ||
           type == PERF_RECORD_LOST || type == PERF_RECORD_LOST_SAMPLES;
}

static void take_kernels_record(struct stream *stream, struct bytes bytes, bool stays)
{
    if (!is_wanted(record_type(bytes)))
        return;
    struct record record;
    const struct perf_event *event = layout_decode(stream->layout, bytes, &record);
    if (!event)
        stream->damaged++;
    else if (record.time && event->attributes.sample_id_all &&
             event->attributes.sample_type & PERF_SAMPLE_TIME)
        rounds_add(&stream->rounds, bytes, record.time, stays);
    else
        stream->deliver(stream->context, event, &record);
}

// False if `records` does not start with a whole one.
static bool next_record(struct stream *stream, struct cursor *records, struct bytes *record)
{
    struct cursor ahead = *records;
    struct perf_event_header header;
    cursor_copy(&ahead, &header, sizeof header);
    stream->is_broken |= !ahead.failed && header.size < sizeof header;
    if (ahead.failed || stream->is_broken || header.size > cursor_left(records))
        return false;
    *record = cursor_bytes(records, header.size);
    return true;
}

// A record may begin in one compressed piece and end in the next.
static void take_unpacked(struct stream *stream)
{
    struct cursor records = cursor_over(buffer_bytes(&stream->unpacked));
    for (struct bytes record; next_record(stream, &records, &record); stream->unpacked_records++)
        take_kernels_record(stream, record, false);
    stream->unpacked.count = cursor_left(&records);
    memmove(stream->unpacked.items, records.at, stream->unpacked.count);
}

static struct error *check_ratio(const struct stream *stream)
{
    if (stream->unpacked_size <= STREAM_FREELY_UNPACKED ||
        (stream->unpacked_size / STREAM_MAX_RATIO <= stream->packed_size &&
         stream->unpacked_records / STREAM_MAX_RECORDS_PER_BYTE <= stream->packed_size))
        return NULL;
    return error_create("it unpacks to more than the limit of %d times its size, or of %d records "
                        "a byte; if you trust it, unpack it with `perf inject`",
                        STREAM_MAX_RATIO, STREAM_MAX_RECORDS_PER_BYTE);
}

static struct error *unpack(struct stream *stream, struct bytes packed)
{
    if (!stream->zstd && !(stream->zstd = ZSTD_createDCtx()))
        return error_create("there is no memory to unpack it");
    ZSTD_inBuffer in = {packed.data, packed.size};
    ZSTD_outBuffer out;
    stream->packed_size += packed.size;
    do {
        vector_reserve(&stream->unpacked, UNPACKING_STEP);
        out = (ZSTD_outBuffer){stream->unpacked.items + stream->unpacked.count, UNPACKING_STEP};
        bool has_failed = ZSTD_isError(ZSTD_decompressStream(stream->zstd, &out, &in));
        stream->unpacked.count += out.pos;
        stream->unpacked_size += out.pos;
        take_unpacked(stream);
        stream->is_broken |= has_failed;
        TRY(check_ratio(stream));
    } while (!stream->is_broken && (in.pos < in.size || out.pos == out.size));
    return NULL;
}

static struct error *take_perfs_record(struct stream *stream, struct bytes record)
{
    struct cursor body = cursor_at(record, sizeof(struct perf_event_header));
    switch (record_type(record)) {
    case RECORD_FINISHED_ROUND:
        rounds_end(&stream->rounds);
        return NULL;
    case RECORD_COMPRESSED:
        return unpack(stream, cursor_bytes(&body, cursor_left(&body)));
    case RECORD_COMPRESSED_PADDED:
        return unpack(stream, cursor_bytes(&body, cursor_u64(&body)));
    // These two are followed by data that their size does not count.
    case RECORD_TRACING_DATA:
        stream->to_skip = cursor_u32(&body);
        return NULL;
    case RECORD_AUXTRACE:
        stream->to_skip = cursor_u64(&body);
        stream->has_trace_data = true;
        return NULL;
    default:
        return layout_read_record(stream->layout, record);
    }
}

static void skip_data(struct stream *stream, struct cursor *records)
{
    stream->to_skip -= cursor_bytes(records, MIN(stream->to_skip, cursor_left(records))).size;
}

struct error *stream_feed(struct stream *stream, struct bytes *bytes, bool stays)
{
    stream->rounds.deliver = deliver;
    stream->rounds.context = stream;
    struct cursor records = cursor_over(*bytes);
    for (struct bytes record;
         skip_data(stream, &records), next_record(stream, &records, &record);) {
        if (record_type(record) < RECORD_FIRST_OF_PERF)
            take_kernels_record(stream, record, stays);
        else
            TRY(take_perfs_record(stream, record));
    }
    *bytes = (struct bytes){records.at, cursor_left(&records)};
    return NULL;
}

bool stream_finish(struct stream *stream)
{
    rounds_end(&stream->rounds);
    rounds_end(&stream->rounds);
    return !stream->to_skip && !stream->unpacked.count;
}

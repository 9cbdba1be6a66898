// From the bytes of perf.data's records to the kernel's records, unpacked and in time order.
#pragma once

#include "perf/layout.h"
#include "perf/rounds.h"

// Past their first STREAM_FREELY_UNPACKED bytes, compressed records may grow by this factor, and
// be this many to a byte, at most. Copies of stacks that hardly change reach a quarter of it.
#define STREAM_MAX_RATIO 8000
#define STREAM_MAX_RECORDS_PER_BYTE 2
#define STREAM_FREELY_UNPACKED (64 * MIB)

struct stream {
    struct layout *layout; // learns from perf's own records
    void (*deliver)(void *context, const struct perf_event *event, const struct record *record);
    void *context;

    uint64_t damaged;    // records that were passed over
    bool is_broken;      // at a record after which no other can be found
    bool has_trace_data; // such as Intel PT's, which is passed over

    struct rounds rounds;
    uint64_t to_skip;
    struct ZSTD_DCtx_s *zstd;
    struct buffer unpacked;
    uint64_t packed_size, unpacked_size, unpacked_records;
};

// Set the first three members of a zeroed stream, and do not move it.
void stream_deinit(struct stream *stream);

// Takes the whole records at the start of `*bytes`, and leaves the rest there. With `stays`, they
// are in place until stream_finish().
MUST_USE struct error *stream_feed(struct stream *stream, struct bytes *bytes, bool stays);
// Delivers what is still held. False if the stream ends inside something.
bool stream_finish(struct stream *stream);

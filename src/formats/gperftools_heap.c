// The heap and growth profiles of gperftools, which Go also writes with `debug=1`.
//
//     heap profile: LIVE: BYTES [ALLOCATED: BYTES] @ KIND/RATE
//     LIVE: BYTES [ALLOCATED: BYTES] @ 0xADDRESS...
//     MAPPED_LIBRARIES:
#include <math.h>

#include "formats/format.h"
#include "formats/gperftools.h"
#include "formats/lines.h"
#include "formats/snapshot.h"

// How many lines of something else may stand above the header.
#define MAX_HEADING_LINES 20

struct blocks_seen {
    uint64_t count, bytes;
};

struct usage {
    struct blocks_seen live, allocated;
};

struct header {
    bool has_live, has_allocated;
    uint64_t rate; // a block is sampled every so many bytes, or 0 if all are listed
};

struct importer {
    struct header header;
    struct gperftools_process process;
    struct snapshot snapshot;
    metric_id live_bytes, live_count, alloc_bytes, alloc_count;
    VECTOR(uint64_t) addresses;
};

static void importer_deinit(struct importer *importer)
{
    gperftools_process_deinit(&importer->process);
    snapshot_deinit(&importer->snapshot);
    vector_deinit(&importer->addresses);
}

static bool take_field(struct slice *line, uint64_t *number, const char *separator)
{
    slice_take_spaces(line);
    if (!slice_take_number(line, 10, number))
        return false;
    slice_take_spaces(line);
    bool found = slice_take(line, separator);
    slice_take_spaces(line);
    return found;
}

static bool take_usage(struct slice *line, struct usage *usage)
{
    return take_field(line, &usage->live.count, ":") && take_field(line, &usage->live.bytes, "[") &&
           take_field(line, &usage->allocated.count, ":") &&
           take_field(line, &usage->allocated.bytes, "]") && slice_take(line, "@");
}

static bool parse_header(struct slice line, struct header *header)
{
    struct usage total;
    if (!slice_take(&line, "heap profile:") || !take_usage(&line, &total))
        return false;
    struct slice kind = slice_take_word(&line);
    bool is_growth = slice_starts_with(kind, "growth");
    bool is_sampled = slice_take(&kind, "heap_v2/") || slice_take(&kind, "heapz_v2/");
    bool is_doubled = slice_take(&kind, "heap/");
    *header = (struct header){.has_live = !is_growth, .has_allocated = true};
    if ((is_sampled || is_doubled) && slice_to_number(kind, 10, &header->rate) && is_doubled)
        header->rate /= 2;
    // A sampler that knows only the live blocks repeats them in the second pair.
    if (is_sampled && (!total.allocated.count || total.allocated.count == total.live.count))
        header->has_allocated = false;
    return true;
}

static bool take_header(struct lines *lines, struct header *header)
{
    struct slice line;
    for (size_t i = 0; i < MAX_HEADING_LINES && lines_next_data(lines, &line); i++)
        if (parse_header(line, header))
            return true;
    return false;
}

static bool recognises(struct bytes input)
{
    struct lines lines = lines_over(input);
    return take_header(&lines, &(struct header){0});
}

// A block of S bytes is sampled with a chance of 1 - exp(-S / rate).
static int64_t estimate(uint64_t sampled, struct blocks_seen blocks, uint64_t rate)
{
    if (rate <= 1 || !blocks.count || !blocks.bytes)
        return (int64_t)sampled;
    double size = (double)blocks.bytes / (double)blocks.count;
    return (int64_t)fmin((double)sampled / -expm1(-size / (double)rate), 0x1p62);
}

static bool parse_addresses(struct importer *importer, struct slice words)
{
    for (importer->addresses.count = 0; !slice_is_empty(words);) {
        struct slice word = slice_take_word(&words);
        uint64_t address;
        if (!slice_take(&word, "0x") || !slice_to_number(word, 16, &address))
            return false;
        vector_push(&importer->addresses, address - 1);
    }
    return true;
}

static struct error *add_sample(struct importer *importer, struct usage usage)
{
    const struct header *header = &importer->header;
    struct blocks_seen live = header->has_live ? usage.live : (struct blocks_seen){0};
    struct blocks_seen allocated = !header->has_live       ? usage.live
                                   : header->has_allocated ? usage.allocated
                                                           : (struct blocks_seen){0};
    const struct weight weights[] = {
        {importer->live_bytes, estimate(live.bytes, live, header->rate)},
        {importer->live_count, estimate(live.count, live, header->rate)},
        {importer->alloc_bytes, estimate(allocated.bytes, allocated, header->rate)},
        {importer->alloc_count, estimate(allocated.count, allocated, header->rate)},
    };
    struct fact sample = {FACT_SAMPLE, .weights = weights, .weight_count = ARRAY_LENGTH(weights)};
    TRY(gperftools_stack(&importer->process, importer->addresses.items, importer->addresses.count,
                         &sample.stack));
    snapshot_add_sample(&importer->snapshot, importer->process.mappings.profile, sample);
    return NULL;
}

static void define_metrics(struct importer *importer, struct profile *profile)
{
    if (importer->header.has_live) {
        importer->live_bytes = profile_metric(profile, "live-bytes");
        importer->live_count = profile_metric(profile, "live-count");
    }
    if (importer->header.has_allocated) {
        importer->alloc_bytes = profile_metric(profile, "alloc-bytes");
        importer->alloc_count = profile_metric(profile, "alloc-count");
    }
}

// Removes the memory map from the end of the text.
static struct slice drop_map(struct slice *text)
{
    const char *map = slice_find(*text, "MAPPED_LIBRARIES:") ?: slice_find(*text, "--- Memory map");
    struct slice dropped = {map ?: text->end, text->end};
    text->end = dropped.start;
    return dropped;
}

static struct error *import(struct profile *profile, struct bytes input,
                            const struct import_options *options)
{
    CLEANUP(importer_deinit) struct importer importer = {.process = {{profile}}};
    CLEANUP(lines_deinit) struct lines lines = lines_over(input);
    take_header(&lines, &importer.header);
    define_metrics(&importer, profile);
    TRY(gperftools_process_open(&importer.process, drop_map(&lines.rest), options->binary));
    for (struct slice line; lines_next_data(&lines, &line);) {
        struct slice rest = line;
        struct usage usage;
        if (take_usage(&rest, &usage) && parse_addresses(&importer, rest))
            TRY(add_sample(&importer, usage));
        else
            lines_reject(&lines, line);
    }
    snapshot_finish(&importer.snapshot, profile);
    mappings_finish(&importer.process.mappings);
    return lines_finish(&lines, profile);
}

const struct format gperftools_heap_format = {
    .name = "gperftools-heap",
    .summary = "a gperftools heap profile",
    .recognises = recognises,
    .import = import,
};

// The CPU profile of gperftools: machine words, then the memory map as text.
//
//     header:  0, 3, 0, period in microseconds, 0
//     record:  samples, depth, address...
//     trailer: 0, 1, 0
#include "base/clock.h"
#include "base/text.h"
#include "formats/format.h"
#include "formats/gperftools.h"

struct records {
    struct cursor cursor;
    size_t word_size;
    uint64_t period;
};

struct record {
    uint64_t samples, depth;
    struct records addresses;
};

static uint64_t next_word(struct records *records)
{
    return records->word_size == 8 ? cursor_u64(&records->cursor) : cursor_u32(&records->cursor);
}

static bool open_records(struct bytes input, struct records *records)
{
    for (size_t word_size = 8; word_size >= 4; word_size /= 2) {
        *records = (struct records){cursor_over(input), word_size};
        uint64_t header[5];
        for (size_t i = 0; i < ARRAY_LENGTH(header); i++)
            header[i] = next_word(records);
        records->period = header[3] * MICROSECOND;
        if (!records->cursor.failed && !header[0] && header[1] == 3 && !header[2] && header[3])
            return true;
    }
    return false;
}

// False at the trailer, and where the file is cut short.
static bool next_record(struct records *records, struct record *record)
{
    record->samples = next_word(records);
    record->depth = next_word(records);
    record->addresses = *records;
    record->addresses.cursor =
        cursor_split(&records->cursor, MIN(record->depth, UINT32_MAX) * records->word_size);
    return record->samples && !records->cursor.failed;
}

static bool recognises(struct bytes input)
{
    return open_records(input, &(struct records){0});
}

// Early releases left the C library's return from the signal handler second in every stack. Unlike
// a real caller there, it is the aligned start of a function, and all kinds of callers follow it.
static uint64_t find_signal_return(const struct gperftools_process *process, struct records records)
{
    uint64_t second = 0, third = 0;
    bool callers_vary = false;
    for (struct record record; next_record(&records, &record);) {
        if (record.depth < 3)
            continue;
        next_word(&record.addresses);
        uint64_t own_second = next_word(&record.addresses);
        uint64_t own_third = next_word(&record.addresses);
        if (second && own_second != second)
            return 0;
        callers_vary |= second && own_third != third;
        second = own_second;
        third = own_third;
    }
    const struct foreign_mapping *mapping = gperftools_mapping_at(process, second);
    if (!mapping || !callers_vary || second % 16)
        return 0;
    const char *library = path_base_name(profile_text(process->mappings.profile, mapping->path));
    bool is_libc = text_starts_with(library, "libpthread") || text_starts_with(library, "libc.") ||
                   text_starts_with(library, "libc-");
    return is_libc ? second : 0;
}

static struct error *add_samples(struct gperftools_process *process, struct records records)
{
    struct profile *profile = process->mappings.profile;
    struct weight weights[2] = {{profile_metric(profile, "samples")}};
    weights[1].metric = profile_metric(profile, "cpu");
    struct fact sample = {.kind = FACT_SAMPLE, .weights = weights, .weight_count = 2};
    uint64_t signal_return = find_signal_return(process, records);
    AUTO_VECTOR(uint64_t) addresses = {0};
    for (struct record record; next_record(&records, &record);) {
        addresses.count = 0;
        for (uint64_t i = 0; i < record.depth; i++) {
            uint64_t address = next_word(&record.addresses);
            // The unwinder may report the interrupted address a second time.
            if (addresses.count != 1 || (address != signal_return && address != addresses.items[0]))
                vector_push(&addresses, address - (i > 0));
        }
        TRY(gperftools_stack(process, addresses.items, addresses.count, &sample.stack));
        weights[0].value = (int64_t)record.samples;
        weights[1].value = (int64_t)(record.samples * records.period);
        profile_add(profile, &sample);
    }
    return NULL;
}

static struct error *import(struct profile *profile, struct bytes input,
                            const struct import_options *options)
{
    struct records records;
    open_records(input, &records);
    struct records rest = records;
    for (struct record record; next_record(&rest, &record);)
        continue;
    if (rest.cursor.failed)
        profile_add_note(profile, "the file is cut short, and lacks the map that names addresses",
                         "let the program exit normally, or call ProfilerStop()");

    CLEANUP(gperftools_process_deinit) struct gperftools_process process = {{profile}};
    struct slice map = {(const char *)rest.cursor.at, (const char *)rest.cursor.end};
    TRY(gperftools_process_open(&process, map, options->binary));
    TRY(add_samples(&process, records));
    mappings_finish(&process.mappings);
    AUTO_FREE char *method =
        string_format("gperftools at %.0f Hz", (double)SECOND / (double)records.period);
    profile_set_text(profile, PROPERTY_METHOD, method);
    profile_set_text(profile, PROPERTY_DEFAULT_METRIC, "cpu");
    return NULL;
}

const struct format gperftools_cpu_format = {
    .name = "gperftools-cpu",
    .summary = "a gperftools CPU profile",
    .recognises = recognises,
    .import = import,
};

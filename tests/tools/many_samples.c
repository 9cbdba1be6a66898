// Writes or scans a recording of many samples, to time the file layer alone.
//
//     many_samples write FILE COUNT
//     many_samples scan|scan-in-order FILE       prints the number of samples and their weight
#include <inttypes.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/text.h"
#include "profile/reader.h"
#include "profile/scan.h"
#include "profile/writer.h"

#define FRAMES 5000
#define STACKS 100000
#define THREADS 8

static uint64_t random_below(uint64_t limit)
{
    static uint64_t calls;
    return hash_mix(hash_mix(++calls)) % limit;
}

static void add_tables(struct profile *profile)
{
    while (profile->frames.count <= FRAMES) {
        AUTO_FREE char *name = string_format("function_%zu", profile->frames.count);
        profile_plain_frame(profile, (struct function){.name = profile_string(profile, name)});
    }
    while (profile->stacks.count <= STACKS)
        profile_stack(profile, random_below(profile->stacks.count), 1 + random_below(FRAMES));
    for (uint32_t number = 1; number <= THREADS; number++)
        profile_add_track(profile, (struct track){.kind = TRACK_THREAD, .number = number});
}

// Like a real run: times jitter, some stacks are hot, and a few facts come late.
static struct error *write_samples(struct profile *profile, const char *path, uint64_t count)
{
    add_tables(profile);
    struct weight weights[] = {{profile_metric(profile, "samples"), 1},
                               {profile_metric(profile, "cpu"), MILLISECOND}};
    for (uint64_t i = 0; i < count; i++) {
        uint64_t lateness = random_below(20) ? random_below(5000) : random_below(SECOND);
        profile_add(profile, &(struct fact){.time = 2 * SECOND + i * MILLISECOND - lateness,
                                            .track = 1 + random_below(THREADS),
                                            .stack = 1 + random_below(STACKS >> random_below(16)),
                                            .weights = weights,
                                            .weight_count = ARRAY_LENGTH(weights)});
    }
    OWNED(writer) *writer = NULL;
    TRY(writer_create(path, profile, &writer));
    return writer_finish(writer);
}

static struct error *scan_samples(struct profile *profile, const char *path, bool in_time_order)
{
    struct file_contents file;
    TRY(file_load(path, &file));
    TRY(reader_load(profile, &file));
    metric_id cpu = profile_find_metric(profile, "cpu");
    int64_t count = 0, weight = 0;
    OWNED(scan) *scan = scan_create(
        profile, (struct scan_options){.kinds = SCAN(FACT_SAMPLE), .in_time_order = in_time_order});
    for (const struct fact *fact; (fact = scan_next(scan)); count++)
        weight += fact_weight(profile, fact, cpu);
    printf("%" PRId64 " %" PRId64 "\n", count, weight);
    return scan_outcome(scan);
}

int main(int count, char **arguments)
{
    if (count < 3)
        return 2;
    OWNED(profile) *profile = profile_create();
    OWNED(error) *error =
        count == 4 && strcmp(arguments[1], "write") == 0
            ? write_samples(profile, arguments[2], strtoull(arguments[3], NULL, 10))
            : scan_samples(profile, arguments[2], strcmp(arguments[1], "scan-in-order") == 0);
    if (error)
        say("%s", error->message);
    return error != NULL;
}

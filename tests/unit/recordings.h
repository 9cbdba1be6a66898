// Random profiles, and recordings in memory, for the tests of src/profile.
#pragma once

#include "profile/chunk.h"
#include "profile/scan.h"
#include "support.h"

// Facts as they were given, to compare a scan with.
struct known_facts {
    VECTOR_FIELDS(struct fact);
    struct arena weights;
};

void known_facts_deinit(struct known_facts *known);
void known_facts_add(struct known_facts *known, struct profile *profile, struct fact fact);

// Adds up to `count` rows to every table, and names some earlier rows anew.
void grow_tables(struct profile *profile, uint64_t *seed, size_t count);
// Of any kind, with any fields, at a time before `time_limit`.
void add_random_fact(struct known_facts *known, struct profile *profile, uint64_t *seed,
                     uint64_t time_limit);

void assert_same_fact(const struct fact *actual, const struct fact *expected);
void assert_scan_gives(struct profile *profile, struct scan_options options,
                       const struct known_facts *expected);

// Takes the profile's facts away, as a writer does.
struct buffer recording_of(struct profile *profile);
MUST_USE struct error *load_recording(struct profile *empty, struct bytes recording);

// A loose recording has no header, checksums or compression, so that damage to it reaches the
// parsers. Each chunk is its kind, then its summary and its body, both after their sizes.
void loose_add_chunk(struct buffer *loose, uint32_t kind, struct bytes summary, struct bytes body);
struct buffer loose_from_recording(struct bytes recording);
struct buffer recording_from_loose(struct bytes loose);

// Reads it in every way, and asserts all that views take on trust. False if it was refused.
bool survey_recording(struct bytes recording);

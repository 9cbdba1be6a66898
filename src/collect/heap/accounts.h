// What each stack of one process has allocated, holds, and held when the process held the most.
#pragma once

#include "collect/heap/blocks.h"
#include "profile/profile.h"

#define SIZE_CLASSES 46 // 0, and then one for each power of two

// With sampling, a count is an estimate that need not be whole.
struct holding {
    int64_t bytes;
    double count;
};

struct heap_site {
    struct {
        track_id track;
        stack_id stack;
    } key;
    struct holding allocated, live;
    double short_lived;
    // `live.bytes` at the peak of that serial. It is noted at the site's first change after the
    // peak, so a new peak costs nothing. See heap_site_peak().
    int64_t at_peak;
    uint64_t peak_serial;
};

// What a sampled site has besides.
struct site_sampling {
    int64_t samples;
    double count_variance;
};

// `allocated`, `short_lived` and the sampling are since heap_accounts_write() last ran.
struct heap_accounts {
    uint64_t sample_interval;
    TABLE(struct heap_site) sites;
    VECTOR(struct site_sampling) samplings;
    VECTOR(struct written_site) written;
    struct holding sizes[SIZE_CLASSES];
    struct heap_blocks blocks;
    VECTOR(struct heap_block) mappings; // sorted, and never overlapping
    int64_t live, peak;
    int64_t recent_peak; // for its owner to read and lower
    uint64_t peak_serial;
};

void heap_accounts_deinit(struct heap_accounts *accounts);
uint32_t heap_accounts_site(struct heap_accounts *accounts, track_id track, stack_id stack);

static inline int64_t heap_site_peak(const struct heap_accounts *accounts,
                                     const struct heap_site *site)
{
    return site->peak_serial == accounts->peak_serial ? site->at_peak : site->live.bytes;
}

void heap_accounts_allocate(struct heap_accounts *accounts, const struct heap_block *block);
// Gives the block, which has no address if it is not known.
void heap_accounts_free(struct heap_accounts *accounts, uint64_t address, bool is_short_lived,
                        struct heap_block *freed);
void heap_accounts_undo_free(struct heap_accounts *accounts, struct heap_block block,
                             bool was_short_lived);

// Mappings are never sampled, and may be given up in part. Sizes are rounded up to pages.
void heap_accounts_map(struct heap_accounts *accounts, struct heap_block mapping);
// Returns the range, with the site that held its start; it has no address if none did.
struct heap_block heap_accounts_unmap(struct heap_accounts *accounts, uint64_t start,
                                      uint64_t size);
void heap_accounts_undo_unmap(struct heap_accounts *accounts, struct heap_block range);

// What the profile has been told of a site.
struct written_site {
    int64_t live_bytes, live_count, peak;
};

// Adds a sample for each site that has changed, and the sizes, which go on `track`.
void heap_accounts_write(struct heap_accounts *accounts, struct profile *profile, track_id track,
                         uint64_t time);

#include "collect/heap/accounts.h"

#include <math.h>

#include "wire/heap.h"

#define PAGE_MASK (4 * KIB - 1)

void heap_accounts_deinit(struct heap_accounts *accounts)
{
    table_deinit(&accounts->sites);
    vector_deinit(&accounts->samplings);
    vector_deinit(&accounts->written);
    vector_deinit(&accounts->mappings);
    heap_blocks_deinit(&accounts->blocks);
}

uint32_t heap_accounts_site(struct heap_accounts *accounts, track_id track, stack_id stack)
{
    uint32_t site = table_intern_by(&accounts->sites, key, {{track, stack}});
    if (accounts->sample_interval)
        vector_extend(&accounts->samplings, accounts->sites.count);
    return site;
}

// A sampled block stands for as many as the inverse of its chance.
static inline struct holding weigh(const struct heap_accounts *accounts, uint64_t size)
{
    if (LIKELY(!accounts->sample_interval))
        return (struct holding){(int64_t)size, 1};
    double count = 1 / heap_chance(size, accounts->sample_interval);
    return (struct holding){llround(count * (double)size), count};
}

static inline void add(struct holding *sum, struct holding part)
{
    sum->bytes += part.bytes;
    sum->count += part.count;
}

static inline void hold(struct heap_accounts *accounts, uint32_t index, struct holding change)
{
    struct heap_site *site = &accounts->sites.items[index];
    site->at_peak = heap_site_peak(accounts, site);
    site->peak_serial = accounts->peak_serial;
    add(&site->live, change);
    accounts->live += change.bytes;
    accounts->recent_peak = MAX(accounts->recent_peak, accounts->live);
    accounts->peak_serial += accounts->live > accounts->peak;
    accounts->peak = MAX(accounts->peak, accounts->live);
}

static inline void count_allocation(struct heap_accounts *accounts, struct heap_block block,
                                    struct holding weight)
{
    uint64_t size = block.size;
    add(&accounts->sites.items[block.site].allocated, weight);
    add(&accounts->sizes[size ? 64 - __builtin_clzll(size) : 0], weight);
    if (accounts->sample_interval) {
        struct site_sampling *sampling = &accounts->samplings.items[block.site];
        sampling->samples++;
        sampling->count_variance += weight.count * (weight.count - 1);
    }
}

static inline void release(struct heap_accounts *accounts, struct heap_block block,
                           bool is_short_lived)
{
    struct holding weight = weigh(accounts, block.size);
    hold(accounts, block.site, (struct holding){-weight.bytes, -weight.count});
    accounts->sites.items[block.site].short_lived += is_short_lived * weight.count;
}

// An address that comes again was freed in some way that the runtime does not see.
static inline struct holding keep(struct heap_accounts *accounts, const struct heap_block *block)
{
    struct heap_block before;
    heap_blocks_put(&accounts->blocks, block, &before);
    if (UNLIKELY(before.address))
        release(accounts, before, false);
    struct holding weight = weigh(accounts, block->size);
    hold(accounts, block->site, weight);
    return weight;
}

void heap_accounts_allocate(struct heap_accounts *accounts, const struct heap_block *block)
{
    count_allocation(accounts, *block, keep(accounts, block));
}

void heap_accounts_free(struct heap_accounts *accounts, uint64_t address, bool is_short_lived,
                        struct heap_block *freed)
{
    heap_blocks_take(&accounts->blocks, address, freed);
    if (LIKELY(freed->address))
        release(accounts, *freed, is_short_lived);
}

void heap_accounts_undo_free(struct heap_accounts *accounts, struct heap_block block,
                             bool was_short_lived)
{
    accounts->sites.items[block.site].short_lived -= was_short_lived * keep(accounts, &block).count;
}

static uint64_t end_of(struct heap_block mapping)
{
    return mapping.address + mapping.size;
}

static size_t first_mapping_after(const struct heap_accounts *accounts, uint64_t address)
{
    size_t low = 0;
    for (size_t high = accounts->mappings.count, middle; middle = (low + high) / 2, low < high;)
        if (end_of(accounts->mappings.items[middle]) > address)
            high = middle;
        else
            low = middle + 1;
    return low;
}

static void add_mapping(struct heap_accounts *accounts, struct heap_block mapping)
{
    if (!mapping.size)
        return;
    size_t at = first_mapping_after(accounts, mapping.address);
    vector_push(&accounts->mappings, mapping);
    struct heap_block *place = &accounts->mappings.items[at];
    memmove(place + 1, place, (accounts->mappings.count - 1 - at) * sizeof *place);
    *place = mapping;
    hold(accounts, mapping.site, (struct holding){(int64_t)mapping.size, 1});
}

struct heap_block heap_accounts_unmap(struct heap_accounts *accounts, uint64_t start, uint64_t size)
{
    struct heap_block range = {0, (size + PAGE_MASK) & ~PAGE_MASK};
    uint64_t end = start + range.size;
    // The kernel refuses any other.
    for (size_t at; size && !(start & PAGE_MASK) &&
                    (at = first_mapping_after(accounts, start)) < accounts->mappings.count;) {
        struct heap_block *place = &accounts->mappings.items[at], old = *place;
        if (old.address >= end)
            break;
        memmove(place, place + 1, (--accounts->mappings.count - at) * sizeof *place);
        hold(accounts, old.site, (struct holding){-(int64_t)old.size, -1});
        add_mapping(accounts,
                    (struct heap_block){old.address, start - MIN(old.address, start), old.site});
        add_mapping(accounts, (struct heap_block){end, MAX(end_of(old), end) - end, old.site});
        if (old.address <= start)
            range = (struct heap_block){start, range.size, old.site};
    }
    return range;
}

void heap_accounts_undo_unmap(struct heap_accounts *accounts, struct heap_block range)
{
    range.size = heap_accounts_unmap(accounts, range.address, range.size).size;
    add_mapping(accounts, range);
}

void heap_accounts_map(struct heap_accounts *accounts, struct heap_block mapping)
{
    mapping.size = heap_accounts_unmap(accounts, mapping.address, mapping.size).size;
    add_mapping(accounts, mapping);
    count_allocation(accounts, mapping, (struct holding){(int64_t)mapping.size, 1});
}

#include "collect/probe/consumer/harvest.h"

#include <errno.h>
#include <linux/membarrier.h>
#include <sys/syscall.h>

#include "base/text.h"
#include "collect/probe/libbpf.h"

#define BATCH_BYTES (64 * KIB)
#define SMALLEST_BATCH 64 // more than one bucket of a hash map ever holds

void harvest_init(struct harvest *harvest, struct maps *maps, struct stacks *stacks,
                  struct saving *saving)
{
    const struct plan *plan = maps->plan;
    *harvest = (struct harvest){maps, stacks, saving,
                                NEW_ARRAY(struct aggregate, plan->aggregations.count)};
    FOR_EACH (aggregation, &plan->aggregations)
        harvest->aggregates[(*aggregation)->id] = (struct aggregate){*aggregation, .divisor = 1};
}

void harvest_deinit(struct harvest *harvest)
{
    for (size_t i = 0; harvest->maps && i < harvest->maps->plan->aggregations.count; i++)
        aggregate_deinit(&harvest->aggregates[i]);
    free(harvest->aggregates);
    vector_deinit(&harvest->keys);
}

void harvest_entry(struct harvest *harvest, const struct action *update,
                   const struct origin *origin, const uint64_t *words)
{
    const struct aggregation *aggregation = update->aggregations[0];
    harvest->keys.count = 0;
    for (size_t i = 0; i < update->field_count; i++)
        vector_push(&harvest->keys, value_read(update->fields[i], origin, harvest->stacks));
    aggregate_add(&harvest->aggregates[aggregation->id], harvest->keys.items, words);
    if (harvest->saving)
        saving_add(harvest->saving, aggregation, harvest->keys.items, words,
                   origin->user ? origin->user->time : 0);
}

static bool is_zero(const uint64_t *words, size_t count)
{
    return !words[0] && memcmp(words, words + 1, (count - 1) * sizeof *words) == 0;
}

static void harvest_cells(struct harvest *harvest, const struct action *update)
{
    struct maps *maps = harvest->maps;
    size_t count = update->aggregations[0]->word_count;
    int fd = maps_pool_of_update(maps, update);
    AUTO_FREE uint64_t *words = NEW_ARRAY(uint64_t, count * maps->cpu_count);
    FOR_EACH (site, &update->routine->hook->sites) {
        uint32_t cell = maps->first_cells[update->id] + (update->has_row ? site->row : 0);
        libbpf.bpf_map_lookup_elem(fd, &cell, words);
        for (const uint64_t *own = words; own < words + count * maps->cpu_count; own += count)
            if (!is_zero(own, count))
                harvest_entry(harvest, update, &(struct origin){(const uint8_t *)"", site->probe},
                              own);
        if (!update->has_row)
            break;
    }
}

// For `wanted`, or if that is NULL for the aggregations without epochs.
static void take_entry(struct harvest *harvest, int fd, const uint8_t *key, const uint64_t *words,
                       const struct aggregate *wanted)
{
    struct key_header header;
    memcpy(&header, key, sizeof header);
    const struct action *update = harvest->maps->plan->updates.items[header.update];
    const struct aggregation *aggregation = update->aggregations[0];
    if (wanted ? aggregation != wanted->aggregation || (int32_t)(wanted->cut - header.epoch) <= 0
               : aggregation->epoch != NULL)
        return;
    uint32_t row = update->has_row ? word_at(key, sizeof header) : 0;
    harvest_entry(harvest, update, &(struct origin){key, probe_at(update->routine->hook, row)},
                  words);
    if (wanted)
        libbpf.bpf_map_delete_elem(fd, key);
}

static void harvest_pool(struct harvest *harvest, struct pool pool, const struct aggregate *wanted)
{
    uint32_t most = MAX(BATCH_BYTES / (pool.key_size + pool.value_size), SMALLEST_BATCH), bucket;
    AUTO_FREE uint8_t *keys = memory_allocate(most, pool.key_size);
    AUTO_FREE uint64_t *words = memory_allocate(most, pool.value_size);
    for (bool is_first = true, has_more = true; has_more; is_first = false) {
        uint32_t count = most;
        int failure = -libbpf.bpf_map_lookup_batch(pool.fd, is_first ? NULL : &bucket, &bucket,
                                                   keys, words, &count, NULL);
        has_more = !failure;
        if (failure && failure != ENOENT)
            return say("cannot read all of an aggregation: %s", strerror(failure));
        for (size_t i = 0; i < count; i++)
            take_entry(harvest, pool.fd, keys + i * pool.key_size,
                       words + i * pool.value_size / sizeof *words, wanted);
    }
}

static bool is_in_pool(struct maps *maps, struct pool pool, const struct aggregate *wanted)
{
    FOR_EACH (update, &maps->plan->updates) {
        const struct aggregation *aggregation = (*update)->aggregations[0];
        if ((wanted ? aggregation == wanted->aggregation : !aggregation->epoch) &&
            maps_pool_of_update(maps, *update) == pool.fd)
            return true;
    }
    return false;
}

static void harvest_pools(struct harvest *harvest, const struct aggregate *wanted)
{
    for (size_t i = 0; i < harvest->maps->pools.count; i++) {
        struct pool pool = harvest->maps->pools.items[i];
        if (pool.kind != POOL_ENTRIES || !is_in_pool(harvest->maps, pool, wanted))
            continue;
        // This returns when the programs that were under way have ended.
        if (!harvest->is_settled)
            syscall(SYS_membarrier, MEMBARRIER_CMD_GLOBAL, 0, 0);
        harvest->is_settled = true;
        harvest_pool(harvest, pool, wanted);
    }
}

struct aggregate *harvest_until(struct harvest *harvest, const struct aggregation *aggregation,
                                uint32_t cut)
{
    struct aggregate *aggregate = &harvest->aggregates[aggregation->id];
    if (aggregation->epoch && (int32_t)(cut - aggregate->cut) > 0) {
        aggregate->cut = cut;
        harvest_pools(harvest, aggregate);
    }
    return aggregate;
}

void harvest_plain(struct harvest *harvest)
{
    FOR_EACH (update, &harvest->maps->plan->updates)
        if ((*update)->path == PATH_CELL)
            harvest_cells(harvest, *update);
    harvest_pools(harvest, NULL);
}

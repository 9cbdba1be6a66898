#include "collect/sample/overlaps.h"

#include "base/table.h"

struct source {
    uint64_t cpu_and_channel;
    uint64_t event_id;
};

struct sources {
    TABLE(struct source) chosen;
};

static void sources_destroy(struct sources *sources)
{
    if (sources)
        table_deinit(&sources->chosen);
    free(sources);
}

void overlaps_deinit(struct overlaps *overlaps)
{
    ID_MAP_FOR_EACH (entry, &overlaps->threads)
        sources_destroy(entry->object);
    id_map_deinit(&overlaps->threads);
}

bool overlaps_is_repeat(struct overlaps *overlaps, const struct record *record, int cpu,
                        size_t channel)
{
    struct sources *sources = id_map_get(&overlaps->threads, record->tid);
    if (!sources) {
        sources = NEW(struct sources);
        id_map_put(&overlaps->threads, record->tid, sources);
    }
    uint32_t index = table_intern_by(&sources->chosen, cpu_and_channel,
                                     {(uint64_t)cpu << 32 | channel, record->id});
    return sources->chosen.items[index].event_id != record->id;
}

void overlaps_forget(struct overlaps *overlaps, pid_t tid)
{
    sources_destroy(id_map_remove(&overlaps->threads, tid));
}

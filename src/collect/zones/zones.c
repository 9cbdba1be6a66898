#include "collect/zones/zones.h"

#include <sys/stat.h>

#include "collect/zones/client.h"
#include "collect/zones/door.h"
#include "collect/zones/placement.h"

// A thread that does nothing but mark zones fills its ring in some 6 ms.
#define SHORTEST_INTERVAL (250 * MICROSECOND)
#define LONGEST_INTERVAL (4 * MILLISECOND)
#define WORDS_WORTH_A_ROUND (RING_WORDS / 32)
#define FLUSH_INTERVAL (200 * MILLISECOND)

// A process that does not knock is searched at this age, and ever more seldom after that, in case
// it loads a library with zones.
#define FIRST_SEARCH_AGE (50 * MILLISECOND)
#define MOST_SEARCHES_IN_A_ROUND 64

struct suspect {
    uint64_t first_seen, last_seen, next_search;
};

struct zone_collector {
    const struct sampling *sampling;
    struct zone_sink sink;
    struct door door;
    struct placement placement;
    VECTOR(struct zone_client *) clients;
    struct id_map suspects; // by PID
    uint64_t looked_at, interval, next_flush, next_search;
};

struct zone_collector *zone_collector_create(const struct sampling *sampling,
                                             struct profile *profile)
{
    if (sampling->scope->kind == SCOPE_CPUS && !sampling->target)
        return NULL;
    struct zone_collector *collector = NEW(struct zone_collector);
    collector->sampling = sampling;
    zone_sink_init(&collector->sink, sampling->machine, profile);
    placement_init(&collector->placement);
    door_init(&collector->door, collector->sink.ticks.uses_tsc);
    return collector;
}

void zone_collector_destroy(struct zone_collector *collector)
{
    if (!collector)
        return;
    FOR_EACH (client, &collector->clients)
        zone_client_destroy(*client);
    vector_deinit(&collector->clients);
    ID_MAP_FOR_EACH (entry, &collector->suspects)
        free(entry->object);
    id_map_deinit(&collector->suspects);
    placement_deinit(&collector->placement);
    door_deinit(&collector->door);
    zone_sink_deinit(&collector->sink);
    free(collector);
}

char *const *zone_collector_environment(struct zone_collector *collector, char *const *base,
                                        bool is_paused)
{
    if (!collector || collector->sampling->scope->kind == SCOPE_TASKS)
        return base;
    return door_environment(&collector->door, base ?: environ, is_paused);
}

static void adopt(void *context, pid_t pid, int fd)
{
    struct zone_collector *collector = context;
    const struct scope *scope = collector->sampling->scope;
    // Marks are switched on for a whole process.
    if (scope->kind == SCOPE_TASKS && !scope->pids.count)
        return profile_add_note(collector->sink.profile,
                                "the program has zones, which -t leaves out",
                                "record it with -p, and narrow the report with --thread");
    struct stat status;
    if (fstat(fd, &status) != 0)
        return;
    FOR_EACH (client, &collector->clients)
        if ((*client)->inode == status.st_ino)
            return;
    struct zone_client *client =
        zone_client_create(&collector->sink, pid, fd, &collector->door.invitation);
    if (!client)
        return;
    vector_push(&collector->clients, client);
    collector->interval = 0;
}

static void forget_ended_suspects(struct zone_collector *collector, uint64_t now)
{
    AUTO_VECTOR(uint64_t) ended = {0};
    ID_MAP_FOR_EACH (entry, &collector->suspects)
        if (((struct suspect *)entry->object)->last_seen != now)
            vector_push(&ended, entry->id);
    FOR_EACH (pid, &ended)
        free(id_map_remove(&collector->suspects, *pid));
}

static void search_processes(struct zone_collector *collector, uint64_t now)
{
    bool were_running = !collector->next_search && collector->sampling->scope->kind == SCOPE_TASKS;
    size_t searches = 0;
    ID_MAP_FOR_EACH (entry, &collector->sink.machine->processes) {
        const struct process *process = entry->object;
        if (process->exited_count == process->thread_count)
            continue;
        struct suspect *suspect = id_map_get(&collector->suspects, entry->id);
        if (!suspect) {
            suspect = NEW(struct suspect);
            *suspect = (struct suspect){now, now, were_running ? now : now + FIRST_SEARCH_AGE};
            id_map_put(&collector->suspects, entry->id, suspect);
        }
        suspect->last_seen = now;
        if (now >= suspect->next_search && searches++ < MOST_SEARCHES_IN_A_ROUND) {
            door_search(process->pid, adopt, collector);
            suspect->next_search = now + FIRST_SEARCH_AGE + (now - suspect->first_seen);
        }
    }
    forget_ended_suspects(collector, now);
    collector->next_search = now + FIRST_SEARCH_AGE;
}

void zone_collector_look(struct zone_collector *collector)
{
    if (!collector)
        return;
    uint64_t now = collector->looked_at = clock_now();
    door_answer(&collector->door, adopt, collector);
    if (now >= collector->next_search && collector->sampling->scope->kind != SCOPE_CPUS)
        search_processes(collector, now);
    cpu_set_t busy = {0};
    FOR_EACH (client, &collector->clients)
        zone_client_look(*client, now, &busy);
    placement_avoid(&collector->placement, &busy);
}

// Returns the most words that a ring had.
static uint64_t drain_clients(struct zone_collector *collector, bool is_last)
{
    uint64_t most = 0;
    size_t kept = 0;
    ticks_update(&collector->sink.ticks);
    FOR_EACH (each, &collector->clients) {
        struct zone_client *client = *each;
        uint64_t count = zone_client_drain(client, collector->looked_at);
        most = MAX(most, count);
        // The sampler learns of a program's own pauses too late to pass them back to it.
        if (!client->page->pauses_itself)
            zone_client_set_paused(client, collector->sampling->is_paused);
        if (client->has_ended || is_last) {
            zone_client_finish(client);
            zone_client_destroy(client);
        } else {
            collector->clients.items[kept++] = client;
        }
    }
    collector->clients.count = kept;
    return most;
}

uint64_t zone_collector_drain(struct zone_collector *collector)
{
    if (!collector || !collector->clients.count)
        return SECOND;
    uint64_t most = drain_clients(collector, false);
    if (collector->looked_at >= collector->next_flush) {
        FOR_EACH (client, &collector->clients)
            zone_client_flush(*client);
        zone_sink_store_mishaps(&collector->sink);
        collector->next_flush = collector->looked_at + FLUSH_INTERVAL;
    }
    uint64_t interval = most > WORDS_WORTH_A_ROUND ? 0 : collector->interval * 5 / 4;
    return collector->interval = MIN(MAX(interval, SHORTEST_INTERVAL), LONGEST_INTERVAL);
}

void zone_collector_set_paused(struct zone_collector *collector, bool is_paused)
{
    if (collector)
        FOR_EACH (client, &collector->clients)
            zone_client_set_paused(*client, is_paused);
}

void zone_collector_finish(struct zone_collector *collector)
{
    if (!collector)
        return;
    drain_clients(collector, true);
    zone_sink_finish(&collector->sink);
}

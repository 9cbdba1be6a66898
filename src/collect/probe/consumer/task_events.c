#include "collect/probe/consumer/task_events.h"

#include <errno.h>
#include <sys/ioctl.h>

#include "collect/perf_open.h"
#include "perf/replay.h"

#define RING_SIZE (512 * KIB)

struct error *task_events_init(struct task_events *events, struct machine *machine,
                               bool of_everything)
{
    *events = (struct task_events){machine, of_everything,
                                   .attributes = {PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY,
                                                  .mmap = 1, .mmap2 = 1, .build_id = 1, .comm = 1,
                                                  .comm_exec = 1, .task = 1}};
    rings_prepare_event(&events->attributes);
    CLEANUP(numbers_deinit) struct numbers cpus = {0};
    procfs_online_cpus(&cpus);
    TRY(rings_init(&events->rings, &cpus, RING_SIZE, false));
    // Nobody waits on these rings, so the events go to those that wake a reader least often.
    FOR_EACH (ring, &events->rings) {
        if (ring->role != RING_SAMPLES)
            continue;
        struct perf_place place = {-1, ring->cpu};
        int fd = perf_open(&events->attributes, place, -1);
        if (fd < 0)
            return perf_explain(errno, "for mappings", &events->attributes, place);
        vector_push(&events->fds, fd);
        if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) != 0)
            return error_from_errno("cannot follow what processes map");
    }
    return NULL;
}

void task_events_deinit(struct task_events *events)
{
    FOR_EACH (fd, &events->fds)
        close(*fd);
    numbers_deinit(&events->fds);
    rings_deinit(&events->rings);
    buffer_deinit(&events->waiting);
}

static void keep(void *context, const struct ring *ring, struct bytes record)
{
    buffer_add(context, record.data, record.size);
}

void task_events_gather(struct task_events *events)
{
    struct buffer *waiting = &events->waiting;
    waiting->count -= events->applied;
    if (waiting->count)
        memmove(waiting->items, waiting->items + events->applied, waiting->count);
    events->applied = 0;
    rings_drain(&events->rings, keep, waiting);
}

static void read_all_maps(struct machine *machine)
{
    ID_MAP_FOR_EACH (entry, &machine->processes)
        machine_read_maps(machine, entry->object);
}

void task_events_apply(struct task_events *events, uint64_t until)
{
    while (events->applied < events->waiting.count) {
        const struct perf_event_header *header =
            (const void *)(events->waiting.items + events->applied);
        struct record record;
        bool is_whole = record_decode((struct bytes){(const uint8_t *)header, header->size},
                                      &events->attributes, &record);
        if (is_whole && record.time > until)
            return;
        events->applied += header->size;
        if (is_whole && record.type == PERF_RECORD_LOST)
            read_all_maps(events->machine);
        else if (is_whole)
            replay_task_event(events->machine, &record, events->of_everything);
    }
}

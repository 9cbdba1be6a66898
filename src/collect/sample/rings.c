#include "collect/sample/rings.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "base/cursor.h"
#include "base/heap.h"
#include "collect/perf_open.h"

#define SMALLEST_SIZE (128 * KIB) // two samples
#define SAMPLES_PER_TASK_RING 8   // how much larger the one is than the other
#define ROOMY_SIZE (4 * MIB)
#define PREFETCHED_SIZE (2 * KIB)
#define CACHE_LINE_SIZE 64

void rings_prepare_event(struct perf_event_attr *attributes)
{
    attributes->sample_type |= RING_SAMPLE_TYPE;
    attributes->sample_id_all = 1;
    attributes->use_clockid = 1;
    attributes->clockid = CLOCK_MONOTONIC;
}

static void close_rings(struct rings *rings)
{
    FOR_EACH (ring, rings) {
        munmap(ring->control, getpagesize() + ring->size);
        close(ring->fd);
    }
    rings->count = 0;
}

// Each round starts with cold caches, so a ring with room to spare lets more gather.
static size_t wake_up_level(size_t size)
{
    return size >= ROOMY_SIZE ? size / 8 * 3 : size / 4;
}

// A ring belongs to an idle event of its own, so that it outlives any task that writes to it.
static struct error *add_ring(struct rings *rings, int cpu, enum ring_role role, size_t size)
{
    struct perf_event_attr owner = {.type = PERF_TYPE_SOFTWARE,
                                    .config = PERF_COUNT_SW_DUMMY,
                                    .disabled = 1,
                                    .exclude_kernel = 1,
                                    .exclude_hv = 1,
                                    .watermark = 1,
                                    .wakeup_watermark =
                                        role == RING_TASKS ? 1 : wake_up_level(size)};
    rings_prepare_event(&owner);
    AUTO_CLOSE int fd = perf_open_idle(&owner, cpu);
    if (fd < 0)
        return perf_explain(errno, "for sonde's buffers", &owner, (struct perf_place){0, cpu});
    uint8_t *memory = mmap(NULL, getpagesize() + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (memory == MAP_FAILED)
        return error_from_errno("cannot map the kernel's buffers");
    vector_push(rings, {take_fd(&fd), cpu, role, (void *)memory, memory + getpagesize(), size});
    return NULL;
}

static struct error *add_rings(struct rings *rings, const struct numbers *cpus, size_t size)
{
    FOR_EACH (cpu, cpus) {
        TRY(add_ring(rings, *cpu, RING_SAMPLES, size));
        TRY(add_ring(rings, *cpu, RING_TASKS, MIN(size / SAMPLES_PER_TASK_RING, 512 * KIB)));
        if (rings->with_extras)
            TRY(add_ring(rings, *cpu, RING_EXTRAS, MIN(size, 4 * MIB)));
    }
    return NULL;
}

static struct error *add_largest_rings(struct rings *rings, const struct numbers *cpus, size_t size)
{
    for (;; size /= 2) {
        OWNED(error) *error = add_rings(rings, cpus, size);
        if (!error || (error->code != EPERM && error->code != ENOMEM) || perf_is_denied())
            return TAKE(error);
        if (size <= SMALLEST_SIZE)
            return error_create(
                "cannot map the kernel's buffers: this user's locked memory is used "
                "up; end the other profilers, or raise `ulimit -l` by %zu",
                cpus->count * 2 * SMALLEST_SIZE / KIB);
        close_rings(rings);
        rings->is_shrunk = true;
    }
}

static bool watch_ring(int epoll_fd, const struct ring *ring)
{
    return epoll_ctl(epoll_fd, EPOLL_CTL_ADD, ring->fd, &(struct epoll_event){EPOLLIN}) == 0;
}

struct error *rings_init(struct rings *rings, const struct numbers *cpus, size_t size,
                         bool with_extras)
{
    *rings = (struct rings){.with_extras = with_extras};
    rings->any_ready = epoll_create1(EPOLL_CLOEXEC);
    rings->samples_ready = epoll_create1(EPOLL_CLOEXEC);
    if (rings->any_ready < 0 || rings->samples_ready < 0)
        return error_from_errno("cannot watch the kernel's buffers");
    TRY(add_largest_rings(rings, cpus, size));
    FOR_EACH (ring, rings)
        if (!watch_ring(rings->any_ready, ring) ||
            (ring->role != RING_TASKS && !watch_ring(rings->samples_ready, ring)))
            return error_from_errno("cannot watch the kernel's buffers");
    return NULL;
}

void rings_deinit(struct rings *rings)
{
    close_rings(rings);
    if (rings->any_ready) {
        close_at(&rings->any_ready);
        close_at(&rings->samples_ready);
    }
    vector_deinit(rings);
    vector_deinit(&rings->heap);
    buffer_deinit(&rings->unwrapped);
}

// Records are aligned to words, so a word never wraps around.
static const void *word_at(const struct ring *ring, uint64_t position)
{
    return ring->data + (position & (ring->size - 1));
}

// With RING_SAMPLE_TYPE, the time is a sample's fourth word, and any other record's last but one.
static uint64_t time_at_tail(const struct ring *ring)
{
    const struct perf_event_header *header = word_at(ring, ring->tail);
    size_t offset =
        header->type == PERF_RECORD_SAMPLE ? 4 * WORD_SIZE : header->size - 2 * WORD_SIZE;
    return *(const uint64_t *)word_at(ring, ring->tail + offset);
}

pid_t rings_peek_process(struct bytes record)
{
    struct cursor header = cursor_over(record);
    struct cursor pid =
        cursor_at(record, cursor_u32(&header) == PERF_RECORD_SAMPLE ? 3 * WORD_SIZE : WORD_SIZE);
    return (pid_t)cursor_u32(&pid);
}

static struct bytes record_at_tail(struct rings *rings, const struct ring *ring)
{
    const struct perf_event_header *header = word_at(ring, ring->tail);
    size_t room = ring->size - (ring->tail & (ring->size - 1));
    if (LIKELY(header->size <= room))
        return (struct bytes){(const uint8_t *)header, header->size};
    rings->unwrapped.count = 0;
    buffer_add(&rings->unwrapped, header, room);
    buffer_add(&rings->unwrapped, ring->data, header->size - room);
    return buffer_bytes(&rings->unwrapped);
}

// Another CPU wrote the records, and a sample spans 16 pages: each first read is a long wait. So
// the next sample's start is fetched during this one, and its end, where it says how much is stack.
static void prefetch_next_sample(const struct ring *ring, size_t size)
{
    uint64_t next = ring->tail + size;
    if (size < RECORD_MAX_STACK / 2 || next + size > ring->head)
        return;
    for (size_t offset = 0; offset < PREFETCHED_SIZE; offset += CACHE_LINE_SIZE)
        __builtin_prefetch(word_at(ring, next + offset));
    __builtin_prefetch(word_at(ring, next + size - WORD_SIZE));
}

static bool is_earlier(const struct ring *a, const struct ring *b)
{
    return a->next_time < b->next_time;
}

DEFINE_HEAP(ring_heap, struct ring *, is_earlier)

static uint64_t read_head(const struct ring *ring)
{
    return __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
}

// A record's cause, such as the mapping that a sample is in, was written before it. So whatever a
// first look at the rings shows, a second look shows all of its causes.
static void begin_round(struct rings *rings)
{
    FOR_EACH (ring, rings)
        ring->due = read_head(ring);
    rings->heap.count = rings->unfinished = 0;
    FOR_EACH (ring, rings) {
        ring->head = read_head(ring);
        rings->unfinished += ring->tail < ring->due;
        if (ring->tail == ring->head)
            continue;
        ring->next_time = time_at_tail(ring);
        vector_push(&rings->heap, ring);
        ring_heap_raise_last(rings->heap.items, rings->heap.count);
    }
}

void rings_drain(struct rings *rings,
                 void (*take)(void *context, const struct ring *ring, struct bytes record),
                 void *context)
{
    for (begin_round(rings); rings->unfinished;) {
        struct ring *ring = rings->heap.items[0];
        struct bytes record = record_at_tail(rings, ring);
        prefetch_next_sample(ring, record.size);
        take(context, ring, record);
        ring->tail += record.size;
        // The kernel writes to that cache line too, so small records are released in batches.
        if (record.size > KIB || ring->tail >= ring->due)
            __atomic_store_n(&ring->control->data_tail, ring->tail, __ATOMIC_RELEASE);
        rings->unfinished -= ring->tail == ring->due;
        if (ring->tail == ring->head)
            rings->heap.items[0] = rings->heap.items[--rings->heap.count];
        else
            ring->next_time = time_at_tail(ring);
        ring_heap_sink_first(rings->heap.items, rings->heap.count);
    }
}

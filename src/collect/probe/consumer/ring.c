#include "collect/probe/consumer/ring.h"

#include <sys/mman.h>

// The kernel reads that position for each record, so its cache line is written seldom.
#define RELEASE_STEP (32 * KIB)

struct error *record_ring_init(struct record_ring *ring, struct ring_map map)
{
    size_t page = getpagesize();
    void *ours = mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_SHARED, map.fd, 0);
    void *theirs = mmap(NULL, page + map.size, PROT_READ, MAP_SHARED, map.fd, (off_t)page);
    *ring = (struct record_ring){map, ours == MAP_FAILED ? NULL : ours,
                                 theirs == MAP_FAILED ? NULL : theirs};
    return ring->read_position && ring->write_position
               ? NULL
               : error_from_errno("cannot map the buffer of records");
}

void record_ring_deinit(struct record_ring *ring)
{
    if (ring->read_position)
        munmap(ring->read_position, getpagesize());
    if (ring->write_position)
        munmap((void *)ring->write_position, getpagesize() + ring->map.size);
    buffer_deinit(&ring->unwrapped);
}

size_t record_ring_mark(struct record_ring *ring)
{
    ring->due = __atomic_load_n(ring->write_position, __ATOMIC_ACQUIRE);
    return ring->due - *ring->read_position;
}

static struct bytes bytes_at(struct record_ring *ring, const uint8_t *data, uint64_t position,
                             size_t size)
{
    size_t start = position & (ring->map.size - 1), room = ring->map.size - start;
    if (LIKELY(size <= room))
        return (struct bytes){data + start, size};
    ring->unwrapped.count = 0;
    buffer_add(&ring->unwrapped, data + start, room);
    buffer_add(&ring->unwrapped, data, size - room);
    return buffer_bytes(&ring->unwrapped);
}

void record_ring_drain(struct record_ring *ring, void (*take)(void *context, struct bytes record),
                       void *context)
{
    const uint8_t *data = (const uint8_t *)ring->write_position + getpagesize();
    uint64_t position = *ring->read_position, released = position;
    while (position < ring->due) {
        const uint32_t *header = (const void *)(data + (position & (ring->map.size - 1)));
        uint32_t word = __atomic_load_n(header, __ATOMIC_ACQUIRE);
        uint32_t size = word & ~(BPF_RINGBUF_BUSY_BIT | BPF_RINGBUF_DISCARD_BIT);
        if (word & BPF_RINGBUF_BUSY_BIT)
            break;
        if (!(word & BPF_RINGBUF_DISCARD_BIT))
            take(context, bytes_at(ring, data, position + BPF_RINGBUF_HDR_SZ, size));
        position += BPF_RINGBUF_HDR_SZ + round_to_words(size);
        if (position - released >= RELEASE_STEP)
            __atomic_store_n(ring->read_position, released = position, __ATOMIC_RELEASE);
    }
    __atomic_store_n(ring->read_position, position, __ATOMIC_RELEASE);
}

#include "collect/roofs/roofs.h"

#include <sys/mman.h>

#include "base/clock.h"
#include "collect/roofs/kernels.h"

// A roof is the best of several trials: whatever else runs can only slow one down.
#define TRIALS 16
#define ROUNDS_OF_A_TRIAL 500000
#define BYTES_OF_A_TRIAL (64 * MIB)
#define LEAST_BEYOND_CACHES (64 * MIB)
#define MOST_BEYOND_CACHES (1024 * MIB)
// Arrays that are whole pages apart would make loads wait for unrelated stores.
#define STAGGER 1088
#define PAGE_BYTES 4096

static double rate_since(uint64_t start, double amount)
{
    uint64_t time = clock_read(CLOCK_THREAD_CPUTIME_ID) - start;
    return amount * SECOND / (double)MAX(time, 1);
}

static double measure_compute(struct compute_kernel kernel)
{
    double best = 0;
    for (int trial = 0; trial < 2 * TRIALS; trial++) {
        uint64_t start = clock_read(CLOCK_THREAD_CPUTIME_ID);
        kernel.run(ROUNDS_OF_A_TRIAL);
        double rate = rate_since(start, (double)ROUNDS_OF_A_TRIAL * kernel.flops);
        best = MAX(best, rate);
    }
    return best;
}

static double measure_bandwidth(const struct kernels *kernels, uint8_t *memory, size_t size)
{
    size_t length = MAX(size / STREAMS / PAGE_BYTES, 1) * PAGE_BYTES;
    size_t passes = BYTES_OF_A_TRIAL / size + 1;
    double best = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        uint64_t start = clock_read(CLOCK_THREAD_CPUTIME_ID);
        for (size_t pass = 0; pass < passes; pass++)
            kernels->streams[trial % 2](memory, length, length + STAGGER);
        double rate = rate_since(start, (double)(passes * length * STREAMS));
        best = MAX(best, rate);
    }
    return best;
}

struct error *roofs_measure(struct roofs *roofs, const struct cache_geometry *geometry)
{
    const struct kernels *kernels = kernels_choose();
    if (!kernels)
        return error_create("the roofline needs an x86-64 CPU");
    uint64_t l1 = geometry->levels[LEVEL_L1D].size, l2 = geometry->levels[LEVEL_L2].size;
    uint64_t ll = geometry->levels[LEVEL_LL].size;
    // Each well within its level, and well beyond the one before.
    const size_t sizes[MEMORY_ROOFS] = {
        [ROOF_L1] = l1 / 2,
        [ROOF_L2] = MIN(l2 / 2, 4 * l1),
        [ROOF_LL] = MIN(ll / 2, 4 * MAX(l1, l2)),
        [ROOF_MEMORY] = MIN(MAX(4 * ll, LEAST_BEYOND_CACHES), MOST_BEYOND_CACHES),
    };
    size_t room = sizes[ROOF_MEMORY] + PAGE_BYTES;
    uint8_t *memory = mmap(NULL, room, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return error_from_errno("cannot take %zu MiB to measure the memory's bandwidth",
                                room / MIB);
    madvise(memory, room, MADV_HUGEPAGE);
    memset(memory, 1, room);
    *roofs = (struct roofs){0};
    roofs->rates[ROOF_SCALAR] = measure_compute(kernels->scalar);
    roofs->rates[ROOF_COMPUTE] = measure_compute(kernels->vector);
    for (enum roof roof = 0; roof < MEMORY_ROOFS; roof++)
        if (sizes[roof])
            roofs->rates[roof] = measure_bandwidth(kernels, memory, sizes[roof]);
    munmap(memory, room);
    return NULL;
}

// The trials that need the kernel's buffers.
#include <sys/ioctl.h>

#include "base/clock.h"
#include "base/cursor.h"
#include "binary/symbols.h"
#include "collect/doctor/own_event.h"
#include "collect/doctor/trials.h"
#include "collect/sample/rings.h"

#define PERIOD (250 * MICROSECOND)
#define PATIENCE (500 * MILLISECOND) // of CPU time
#define SMALL_RING (128 * KIB)
#define USUAL_RING (4 * MIB) // what `record` asks for at its default rate
#define SUFFICIENT_RING MIB  // 16 ms of samples

struct catch
{
    struct perf_event_attr attributes;
    size_t stack_size, kernel_depth;
    uint64_t kernel_address;
};

static struct error *open_rings(struct rings *rings, size_t size)
{
    struct perf_event_attr least = {.type = PERF_TYPE_SOFTWARE, .exclude_kernel = 1};
    if (perf_is_denied())
        return perf_explain_cause(EPERM, &least, ON_ITSELF);
    CLEANUP(numbers_deinit) struct numbers cpus = {0};
    procfs_online_cpus(&cpus);
    return rings_init(rings, &cpus, size, false);
}

static void take(void *context, const struct ring *ring, struct bytes bytes)
{
    struct catch *catch = context;
    struct record record;
    if (record_type(bytes) != PERF_RECORD_SAMPLE ||
        !record_decode(bytes, &catch->attributes, &record))
        return;
    catch->stack_size = MAX(catch->stack_size, record.sample.stack.size);
    struct bytes chain = record_chain(&record.sample, PERF_CONTEXT_KERNEL);
    if (chain.size) {
        struct cursor innermost = cursor_over(chain);
        catch->kernel_address = cursor_u64(&innermost);
        catch->kernel_depth = chain.size / sizeof(uint64_t);
    }
}

// The descriptors end with the trial's process.
static struct error *start_sampling(struct perf_event_attr *attributes, const struct rings *rings)
{
    FOR_EACH (ring, rings) {
        int fd;
        if (ring->role != RING_SAMPLES)
            continue;
        TRY(own_event_open(attributes, (struct perf_place){.tid = 0, .cpu = ring->cpu}, &fd));
        if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) != 0)
            return error_from_errno("cannot connect an event to its buffer");
    }
    return NULL;
}

// Works in and out of the kernel, until a sample has what is wanted.
static struct error *catch_sample(struct catch *catch, bool in_kernel)
{
    catch->attributes = (struct perf_event_attr){
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .sample_period = PERIOD,
        .sample_type =
            in_kernel ? PERF_SAMPLE_CALLCHAIN : PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
        .exclude_kernel = !in_kernel,
        .exclude_callchain_user = 1,
        .sample_regs_user = RECORD_REGISTER_MASK,
        .sample_stack_user = RECORD_MAX_STACK,
    };
    rings_prepare_event(&catch->attributes);
    CLEANUP(rings_deinit) struct rings rings = {0};
    TRY(open_rings(&rings, SMALL_RING));
    TRY(start_sampling(&catch->attributes, &rings));
    while (!catch->stack_size && !catch->kernel_depth) {
        if (clock_read(CLOCK_THREAD_CPUTIME_ID) > PATIENCE)
            return error_create("the kernel accepts the event, but gives no sample with a stack");
        rings_drain(&rings, take, catch);
    }
    return NULL;
}

struct error *try_sampling(struct buffer *seen)
{
    struct catch catch = {0};
    TRY(catch_sample(&catch, false));
    buffer_add_string(seen, "took a sample with registers and a copy of the stack");
    return NULL;
}

struct error *try_kernel_stacks(struct buffer *seen)
{
    struct catch catch = {0};
    TRY(catch_sample(&catch, true));
    buffer_add_string(seen, "took a sample with the kernel's frames");
    return NULL;
}

struct error *try_kernel_names(struct buffer *seen)
{
    struct catch catch = {0};
    TRY(catch_sample(&catch, true));
    OWNED(kernel_symbols) *symbols = kernel_symbols_create();
    CLEANUP(location_deinit) struct location location = {0};
    if (!kernel_symbols_locate(symbols, catch.kernel_address, &location))
        return error_create("the kernel hides its addresses from this user; run sonde with sudo, "
                            "or allow it with `sudo sysctl kernel.kptr_restrict=0`");
    if (!location.calls.count)
        return error_create("the kernel has no name for its own code; use a kernel built with "
                            "CONFIG_KALLSYMS");
    buffer_format(seen, "named %s", location.calls.items[0].function);
    return NULL;
}

struct error *try_locked_memory(struct buffer *seen)
{
    CLEANUP(rings_deinit) struct rings rings = {0};
    TRY(open_rings(&rings, USUAL_RING));
    size_t size = rings.items[0].size;
    if (size < SUFFICIENT_RING)
        return error_create("each CPU's buffer can have only %zu KiB; end the other profilers, or "
                            "raise the limit with `ulimit -l %zu`",
                            size / KIB, rings.count * SUFFICIENT_RING / KIB);
    buffer_format(seen, "mapped a buffer of %zu MiB for each CPU", size / MIB);
    return NULL;
}

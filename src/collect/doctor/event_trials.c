// The trials that open an event, cause it, and read the count.
#include <inttypes.h>
#include <link.h>

#include "base/clock.h"
#include "base/file.h"
#include "collect/counters/events.h"
#include "collect/doctor/own_event.h"
#include "collect/doctor/trials.h"

#define REPEATS 10

static volatile uint64_t watched;

// Causes every event that is tried here. The uprobe is set on it.
__attribute__((noinline)) static void stir(void)
{
    struct timespec moment = clock_timespec(MICROSECOND);
    watched = 1;
    nanosleep(&moment, NULL);
}

static struct error *count(struct perf_event_attr *attributes, struct perf_place place,
                           uint64_t *sum)
{
    AUTO_CLOSE int fd = -1;
    TRY(own_event_open(attributes, place, &fd));
    for (int i = 0; i < REPEATS; i++)
        stir();
    uint64_t counted;
    if (read(fd, &counted, sizeof counted) != sizeof counted)
        return error_from_errno("cannot read the count");
    *sum += counted;
    return NULL;
}

static struct error *report_count(uint64_t counted, const char *what, struct buffer *seen)
{
    if (!counted)
        return error_create("the kernel accepts the event, but counted no %s", what);
    buffer_format(seen, "counted %" PRIu64 " %s", counted, what);
    return NULL;
}

// On a hybrid CPU, one name is an event for each type of core.
static struct error *count_named(const char *name, const char *what, struct buffer *seen)
{
    CLEANUP(event_list_deinit) struct event_list events = {0};
    TRY(event_list_parse(&events, name));
    uint64_t counted = 0;
    FOR_EACH (event, &events)
        TRY(count(&event->attr, ON_ITSELF, &counted));
    return report_count(counted, what, seen);
}

struct error *try_whole_cpus(struct buffer *seen)
{
    struct perf_event_attr clock = {.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CPU_CLOCK};
    CLEANUP(numbers_deinit) struct numbers cpus = {0};
    procfs_online_cpus(&cpus);
    uint64_t counted = 0;
    TRY(count(&clock, (struct perf_place){.tid = -1, .cpu = cpus.items[0]}, &counted));
    return report_count(counted, "ns on a CPU", seen);
}

struct error *try_counters(struct buffer *seen)
{
    OWNED(error) *error = count_named("instructions:u", "instructions", seen);
    if (error && error->code == ENOENT && !perf_is_denied())
        return error_create("the kernel finds none, as in most virtual machines; have the host "
                            "pass them on, as `qemu -cpu host` does, or use a real machine");
    return TAKE(error);
}

struct error *try_watchpoints(struct buffer *seen)
{
    AUTO_FREE char *name = string_format("mem:%#" PRIxPTR "/8:w:u", (uintptr_t)&watched);
    return count_named(name, "writes to a variable", seen);
}

struct error *try_tracepoints(struct buffer *seen)
{
    return count_named("sched:sched_switch", "hits of sched:sched_switch", seen);
}

// The first object is the program. `*offset` comes in as an address.
static int find_offset(struct dl_phdr_info *program, size_t size, void *offset)
{
    uint64_t address = *(uint64_t *)offset - program->dlpi_addr;
    for (size_t i = 0; i < program->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &program->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz)
            *(uint64_t *)offset = address - segment->p_vaddr + segment->p_offset;
    }
    return 1;
}

struct error *try_uprobes(struct buffer *seen)
{
    int64_t type = file_read_number("/sys/bus/event_source/devices/uprobe/type", -1);
    if (type < 0)
        return error_create("this kernel has none; use one built with CONFIG_UPROBE_EVENTS");
    uint64_t offset = (uintptr_t)stir, counted = 0;
    dl_iterate_phdr(find_offset, &offset);
    struct perf_event_attr probe = {
        .type = type, .uprobe_path = (uintptr_t) "/proc/self/exe", .probe_offset = offset};
    // Only a capability allows it, whatever perf_event_paranoid says.
    OWNED(error) *error = count(&probe, ON_ITSELF, &counted);
    if (error && perf_is_refusal(error->code) && !perf_is_denied())
        return error_create("the kernel allows them only to administrators; run sonde with sudo "
                            "(in a container, with CAP_SYS_ADMIN)");
    return error ? TAKE(error) : report_count(counted, "calls of one of sonde's functions", seen);
}

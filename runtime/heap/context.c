#include "heap/context.h"

#include <sys/mman.h>
#include <sys/prctl.h>

#include "preload/segment.h"
#include "system_call.h"

// A new thread asks after the owners of so many contexts, which bounds the share of idle ones.
#define ADOPTION_TRIES 8

// A fork zeroes it. The first thread that then needs a context begins the process anew, and that is
// always before there is a second, since making one allocates.
static struct process {
    struct heap_origin origin;
    atomic_bool has_several_streams;
    struct context *_Atomic contexts, *_Atomic next_to_try;
} * process;

static void *map_wiped_on_fork(size_t size)
{
    long start = system_call(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
    if (start < 0)
        return NULL;
    system_call(SYS_madvise, start, size, MADV_NOHUGEPAGE);
    if (system_call(SYS_madvise, start, size, MADV_WIPEONFORK) == 0)
        return (void *)start;
    system_call(SYS_munmap, start, size);
    return NULL;
}

bool contexts_prepare(void)
{
    process = map_wiped_on_fork(sizeof *process);
    if (process)
        process->origin.pid = (int)system_call(SYS_getpid);
    return process;
}

void contexts_follow_fork(void)
{
    segment_follow_fork();
    if (segment())
        process->origin.pid = (int)system_call(SYS_getpid);
}

static struct context *adopt(int tid)
{
    for (size_t i = 0; i < ADOPTION_TRIES && process->contexts; i++) {
        struct context *context = process->next_to_try;
        context = context ? context : process->contexts;
        process->next_to_try = context->next;
        int owner = context->tid;
        if (system_call(SYS_tgkill, process->origin.pid, owner, 0) == -ESRCH &&
            atomic_compare_exchange_strong(&context->tid, &owner, tid))
            return context;
    }
    return NULL;
}

static struct context *create(struct heap_memory *memory, int tid)
{
    struct context *context = map_wiped_on_fork(sizeof *context);
    if (!context)
        return NULL;
    if (process->contexts)
        process->has_several_streams = true;
    if (!journal_open(&context->journal, memory, &process->origin, &process->has_several_streams)) {
        system_call(SYS_munmap, context, sizeof *context);
        return NULL;
    }
    context->tid = tid;
    context->picker.random = __builtin_ia32_rdtsc() ^ (uint64_t)tid << 32;
    context->next = process->contexts;
    while (!atomic_compare_exchange_weak(&process->contexts, &context->next, context))
        continue;
    return context;
}

struct context *context_acquire(struct heap_memory *memory)
{
    if (!process->origin.pid)
        contexts_follow_fork();
    if (!segment())
        return NULL;
    bool is_first = !process->contexts;
    if (is_first) {
        process->origin.serial = ++memory->next_serial;
        system_call(SYS_prctl, PR_GET_NAME, process->origin.name);
    }
    // The child of a vfork() acts for a thread that outlives it.
    bool is_borrowed = system_call(SYS_getpid) != process->origin.pid;
    int tid = is_borrowed ? process->origin.pid : (int)system_call(SYS_gettid);
    struct context *context = adopt(tid) ?: create(memory, tid);
    if (!context) {
        memory->lost_threads++;
        return NULL;
    }
    journal_write_thread(&context->journal);
    if (is_first)
        journal_write_maps(&context->journal);
    return context;
}

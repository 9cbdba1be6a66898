#include "heap/hook.h"

#include <unistd.h>

#include "heap/allocator.h"
#include "heap/context.h"
#include "heap/objects.h"
#include "preload/runtime.h"
#include "preload/segment.h"

#define LARGEST_SIZE ((UINT64_C(1) << HEAP_SIZE_BITS) - 1)

// musl lacks it: see objects.c.
int __register_atfork(void (*prepare)(void), void (*in_parent)(void), void (*in_child)(void),
                      void *library) __attribute__((weak));

__thread uint64_t hook_countdown;
bool hook_sees_every_free = true;

static __thread struct {
    struct context *context;
    uint64_t drawn; // the countdown, as the last recorded allocation left it
    bool is_inside, is_lost;
} self;

static struct heap_memory *memory;
static atomic_bool is_recording;
static uint64_t sample_interval;
static struct object allocator_object;

static void start(void)
{
    if (!__register_atfork)
        return;
    segment_attach(sizeof *memory);
    if (!segment())
        return;
    struct heap_memory *shared = (struct heap_memory *)segment();
    if (!contexts_prepare()) {
        shared->lost_threads++;
        return;
    }
    shared->unhooked_programs += !allocator_is_hooked();
    __register_atfork(NULL, NULL, contexts_follow_fork, NULL);
    objects_mark_announced();
    allocator_object = object_at((uint64_t)real.malloc);
    sample_interval = shared->sample_interval;
    hook_sees_every_free = !sample_interval;
    memory = shared;
    is_recording = true;
}

// Other libraries' constructors allocate before this one's runs.
__attribute__((noinline)) static bool begin_thread(void)
{
    static bool has_allocator, has_started;
    int saved_errno = errno;
    if (!has_allocator)
        allocator_find();
    has_allocator = true;
    // A sanitizer allocates even before the C library knows the environment.
    if (!has_started && environ) {
        has_started = true;
        start();
    }
    errno = saved_errno;
    if (!has_started)
        return self.is_inside = false;
    bool is_recorded = is_recording && segment();
    self.context = is_recorded && !self.is_lost ? context_acquire(memory) : NULL;
    if (self.context) {
        hook_countdown = picker_next(&self.context->picker, sample_interval, UINT64_MAX);
        return true;
    }
    if (!is_recorded)
        hook_sees_every_free = false;
    hook_countdown = UINT64_MAX;
    self.is_lost = true;
    self.is_inside = false;
    return false;
}

static inline bool enter(void)
{
    if (UNLIKELY(self.is_inside))
        return false;
    self.is_inside = true;
    atomic_signal_fence(memory_order_seq_cst);
    return LIKELY(context_is_usable(self.context) && is_recording && !memory->segment.is_closed) ||
           begin_thread();
}

bool hook_enter(void)
{
    return enter();
}

void hook_leave(void)
{
    atomic_signal_fence(memory_order_seq_cst);
    self.is_inside = false;
}

static inline void write_block(enum heap_event_kind kind, const void *block, size_t size,
                               uint32_t node)
{
    journal_write(&self.context->journal, kind, (uint64_t)block, MIN(size, LARGEST_SIZE), node);
}

#define TRACE_STACK()                                                                              \
    tracer_trace(&self.context->tracer, &self.context->journal, __builtin_frame_address(0))

void *hook_leave_allocated(void *block, size_t size)
{
    if (LIKELY(block) && !(sample_interval && hook_skips_allocation(size))) {
        if (sample_interval) {
            watchlist_add(block, WATCHED_SAMPLE);
            hook_countdown = self.drawn =
                picker_next(&self.context->picker, sample_interval, size + 1 - hook_countdown);
        }
        write_block(HEAP_ALLOCATE, block, size, TRACE_STACK());
    }
    hook_leave();
    return block;
}

void hook_leave_mapped(void *start, size_t size)
{
    write_block(HEAP_MAP, start, size, TRACE_STACK());
    hook_leave();
}

static inline bool note_free(const void *block)
{
    unsigned reasons = UNLIKELY(watchlist_may_have(block)) ? watchlist_remove(block) : 0;
    if (UNLIKELY(reasons & WATCHED_OBJECT))
        objects_generation++;
    if (sample_interval && !(reasons & WATCHED_SAMPLE))
        return false;
    write_block(HEAP_FREE, block, hook_countdown == self.drawn, 0);
    return true;
}

bool hook_note_free(const void *block)
{
    return block && note_free(block);
}

void hook_note_failed_free(const void *block)
{
    if (sample_interval && block)
        watchlist_add(block, WATCHED_SAMPLE);
    write_block(HEAP_UNDO_FREE, block, 0, 0);
}

void hook_note_unmap(const void *start, size_t size)
{
    write_block(HEAP_UNMAP, start, size, 0);
}

void hook_free(const void *block)
{
    if (block && enter()) {
        note_free(block);
        hook_leave();
    }
}

bool hook_wants_mapping(const void *caller)
{
    return is_recording && memory->records_mappings &&
           !object_contains(&allocator_object, (uint64_t)caller);
}

// A program that never allocates must still be seen, and pass the runtime on.
__attribute__((constructor)) static void on_load(void)
{
    if (enter())
        hook_leave();
}

static void before_sandbox(void)
{
    if (enter()) {
        write_block(HEAP_SANDBOX, NULL, 0, 0);
        hook_leave();
    }
    is_recording = false;
}

static void after_rename(const char *name)
{
    if (enter()) {
        journal_write_thread(&self.context->journal);
        hook_leave();
    }
}

const struct runtime runtime = {
    .variable = HEAP_VARIABLE,
    .goes_first = true,
    .system_calls = (const int[]){SYS_getpid, SYS_gettid, SYS_mmap, SYS_munmap, SYS_nanosleep,
                                  SYS_prctl, SYS_rt_sigprocmask, SYS_tgkill, -1},
    .before_sandbox = before_sandbox,
    .after_rename = after_rename,
};

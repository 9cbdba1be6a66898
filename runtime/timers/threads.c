// Starts each new thread's timer, and stops it when the thread ends.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
#include <pthread.h>
#include <threads.h>

#include "interpose.h"
#include "timers/outbox.h"
#include "timers/process.h"
#include "timers/sampling.h"
#include "timers/signal_stack.h"

// Room for the C library's frames, which lie above the first of ours.
#define OUTER_FRAMES_SIZE KIB
// The thread's descriptor takes less than this from the top of its stack.
#define DESCRIPTOR_SIZE (4 * KIB)

// It lies in the thread's signal stack, which saves asking the program's malloc().
struct launch {
    void *(*routine)(void *);
    void *argument;
    size_t stack_size;
};

static pthread_key_t end_key;
static bool has_end_key;

static void on_thread_end(void *unused)
{
    sampling_stop();
    if (!segment_is_withdrawn())
        signal_stack_release();
}

static void create_end_key(void)
{
    has_end_key = pthread_key_create(&end_key, on_thread_end) == 0;
}

static size_t stack_size_of(const pthread_attr_t *attributes)
{
    size_t size = 0;
    pthread_attr_t defaults;
    pthread_attr_init(&defaults);
    pthread_attr_getstacksize(attributes ? attributes : &defaults, &size);
    pthread_attr_destroy(&defaults);
    return size;
}

// NULL if the thread must do without samples.
static struct launch *launch_create(const pthread_attr_t *attributes, void *(*routine)(void *),
                                    void *argument)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!process_is_sampled())
        return NULL;
    pthread_once(&once, create_end_key);
    struct launch *launch = has_end_key ? signal_stack_create() : NULL;
    if (launch)
        *launch = (struct launch){routine, argument, stack_size_of(attributes)};
    return launch;
}

__attribute__((noinline)) static void begin_thread(struct launch *launch)
{
    uint64_t descriptor = (uint64_t)pthread_self();
    uint64_t frames_end = (uint64_t)__builtin_frame_address(0) + OUTER_FRAMES_SIZE;
    struct stack_range stack = {descriptor + DESCRIPTOR_SIZE - launch->stack_size,
                                MIN(frames_end, descriptor)};
    pthread_setspecific(end_key, launch);
    signal_stack_use(launch);
    sampling_start(MESSAGE_THREAD, stack);
}

// It ends in a tail call, so it is in no stack, and an int comes back through it as well.
static void *run_thread(void *context)
{
    struct launch launch = *(struct launch *)context;
    begin_thread(context);
    return launch.routine(launch.argument);
}

DEFINE_REAL(pthread_create)
DEFINE_REAL(thrd_create)

EXPORTED int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                            void *(*routine)(void *), void *argument)
{
    struct launch *launch = launch_create(attributes, routine, argument);
    if (!launch)
        return real_pthread_create()(thread, attributes, routine, argument);
    int failure = real_pthread_create()(thread, attributes, run_thread, launch);
    if (failure)
        signal_stack_destroy(launch);
    return failure;
}

EXPORTED int thrd_create(thrd_t *thread, thrd_start_t routine, void *argument)
{
    struct launch *launch = launch_create(NULL, (void *)routine, argument);
    if (!launch)
        return real_thrd_create()(thread, routine, argument);
    int outcome = real_thrd_create()(thread, (thrd_start_t)(void *)run_thread, launch);
    if (outcome != thrd_success)
        signal_stack_destroy(launch);
    return outcome;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

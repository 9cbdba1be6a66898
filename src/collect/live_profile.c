#include "collect/live_profile.h"

#include <errno.h>
#include <poll.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/resource.h>

#include "collect/sample/choice.h"
#include "collect/sample/description.h"
#include "collect/system/series.h"
#include "profile/writer.h"

// Old facts can be dropped, but not the rows that they used.
#define MAX_STACKS 2000000
#define SHORTEST_ROUND (250 * MICROSECOND)
#define LONGEST_NAMING (10 * SECOND)
#define NAMING_CHECK (20 * MILLISECOND)

struct live_profile {
    struct scope scope;
    struct sampling_options options;
    struct profile *profile;
    // Each profile has a new thread, whose end lets go of anything that ptrace still holds.
    pthread_t thread;
    bool has_thread;
    int stop; // an eventfd
    sem_t attached;
    struct error *failure;
};

// The thread's own.
struct run {
    struct machine machine;
    struct sampling sampling;
    struct sampler *sampler;
    struct series_recorder *series;
};

static void run_deinit(struct run *run)
{
    series_recorder_destroy(run->series);
    if (run->sampler)
        run->sampler->methods->destroy(run->sampler);
    if (run->machine.profile)
        machine_deinit(&run->machine);
}

static struct error *attach(struct run *run, struct profile *profile)
{
    const struct sampler_methods *methods;
    TRY(sampler_choose(&run->sampling, &methods));
    TRY(methods->create(&run->sampling, &run->sampler));
    TRY(machine_init(&run->machine, profile, (struct machine_options){.is_live = true}));
    profile_lock(profile);
    run->sampling.start = clock_now();
    sampling_describe_start(&run->sampling);
    struct error *error = methods->attach(run->sampler);
    profile_unlock(profile);
    return error ?: series_recorder_create(&run->sampling, &run->series);
}

static void forget_before(struct profile *profile, uint64_t time)
{
    struct blocks *blocks = &profile->blocks;
    size_t old = 0;
    for (; old < blocks->count && blocks->items[old].last_time < time; old++) {
        profile_set_integer(profile, PROPERTY_START, (int64_t)blocks->items[old].last_time);
        free(blocks->items[old].storage);
    }
    blocks->count -= old;
    if (old)
        memmove(blocks->items, blocks->items + old, blocks->count * sizeof *blocks->items);
}

static void rest(uint64_t time)
{
    struct timespec length = clock_timespec(time);
    nanosleep(&length, NULL);
}

// The ptrace sampler's descriptor stays readable until this is taken.
static sigset_t child_signal(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    return signals;
}

static void follow(struct sampler *sampler, struct profile *profile, int stop)
{
    sigset_t child = child_signal();
    struct pollfd polled[] = {{stop, POLLIN}, {sampler->fd, POLLIN}};
    while (!polled[0].revents) {
        uint64_t now = clock_now();
        sigtimedwait(&child, NULL, &(struct timespec){0});
        profile_lock(profile);
        struct timespec interval = clock_timespec(sampler->methods->drain(sampler));
        forget_before(profile, now - MIN(now, LIVE_PROFILE_MEMORY));
        profile_unlock(profile);
        ppoll(polled, ARRAY_LENGTH(polled), &interval, NULL);
        uint64_t spent = clock_now() - now;
        if (spent < SHORTEST_ROUND)
            rest(SHORTEST_ROUND - spent);
    }
}

static void *sample(void *context)
{
    struct live_profile *live = context;
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    // Where that is allowed: on a busy machine, this thread must still keep up.
    setpriority(PRIO_PROCESS, 0, PRIO_MIN);
    CLEANUP(run_deinit) struct run run = {.sampling = {live->options, &live->scope}};
    run.sampling.machine = &run.machine;
    bool has_failed = (live->failure = attach(&run, live->profile));
    sem_post(&live->attached);
    if (has_failed)
        return NULL;
    follow(run.sampler, live->profile, live->stop);
    series_recorder_finish(run.series);
    profile_lock(live->profile);
    run.sampler->methods->finish(run.sampler);
    sampling_describe_end(&run.sampling);
    profile_unlock(live->profile);
    machine_finish(&run.machine);
    return NULL;
}

// Afterwards every frame has its name.
static void end(struct live_profile *live)
{
    if (!live->has_thread)
        return;
    eventfd_write(live->stop, 1);
    pthread_join(live->thread, NULL);
    eventfd_read(live->stop, &(eventfd_t){0});
    live->has_thread = false;
}

static struct error *begin(struct live_profile *live)
{
    end(live);
    profile_destroy(live->profile);
    live->profile = profile_create();
    if ((errno = pthread_create(&live->thread, NULL, sample, live)))
        return error_from_errno("cannot start a thread to sample");
    live->has_thread = true;
    while (sem_wait(&live->attached) != 0)
        continue;
    return TAKE(live->failure);
}

struct error *live_profile_create(const struct scope_options *scope, uint64_t frequency,
                                  struct live_profile **result)
{
    sigset_t child = child_signal();
    pthread_sigmask(SIG_BLOCK, &child, NULL);
    OWNED(live_profile) *live = NEW(struct live_profile);
    live->options.frequency = frequency;
    sem_init(&live->attached, false, 0);
    if ((live->stop = eventfd(0, EFD_CLOEXEC)) < 0)
        return error_from_errno("cannot start to sample");
    TRY(scope_init(&live->scope, scope, false));
    TRY(begin(live));
    *result = TAKE(live);
    return NULL;
}

void live_profile_destroy(struct live_profile *live)
{
    if (!live)
        return;
    end(live);
    close_at(&live->stop);
    sem_destroy(&live->attached);
    profile_destroy(live->profile);
    scope_deinit(&live->scope);
    free(live);
}

bool live_profile_has_ended(const struct live_profile *live)
{
    return scope_has_ended(&live->scope);
}

void live_profile_await_names(struct live_profile *live)
{
    struct profile *profile = live->profile;
    uint64_t deadline = clock_now() + LONGEST_NAMING;
    profile_lock(profile);
    for (size_t frame = 1, count = profile->frames.count; frame < count; frame++) {
        while (!profile->frames.items[frame].site && clock_now() < deadline) {
            profile_unlock(profile);
            rest(NAMING_CHECK);
            profile_lock(profile);
        }
    }
    profile_unlock(profile);
}

struct error *live_profile_lock(struct live_profile *live, struct profile **profile)
{
    profile_lock(live->profile);
    if (live->profile->stacks.count > MAX_STACKS) {
        profile_unlock(live->profile);
        TRY(begin(live));
        profile_lock(live->profile);
    }
    profile_seal(live->profile);
    *profile = live->profile;
    return NULL;
}

struct error *live_profile_save(struct live_profile *live, const char *path)
{
    OWNED(writer) *writer = NULL;
    TRY(writer_create(path, live->profile, &writer));
    end(live);
    struct error *error = writer_finish(writer);
    writer_destroy(TAKE(writer));
    return live_profile_has_ended(live) ? error : error_first(error, begin(live));
}

#include "collect/ptrace/ptrace_sampler.h"

#include <sys/signalfd.h>

#include "base/clock.h"
#include "collect/ptrace/family.h"
#include "collect/ptrace/snapshots.h"

// A halt costs its thread far more than an interrupt does.
#define PTRACE_FREQUENCY 250
// Searching for new tasks takes at most one part in this many of a CPU.
#define SEARCH_SPACING 50
#define LAST_HALT_PATIENCE SECOND

struct ptrace_sampler {
    struct sampler base;
    struct sampling *sampling;
    struct roster roster;
    struct family family;
    struct snapshots snapshots;
    struct numbers active;     // threads that ran before the last look
    struct numbers unsearched; // those that ran since the last search
    uint64_t period, next_look, next_search;
    uint64_t cpu_time; // all that the looks have seen
};

// Ctrl-Z must not stop sonde while it holds a thread, so it is blocked but for certain moments.
static void mask_suspension(int how)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTSTP);
    pthread_sigmask(how, &signals, NULL);
}

static bool is_suspension_pending(void)
{
    sigset_t pending;
    return sigpending(&pending) == 0 && sigismember(&pending, SIGTSTP);
}

static struct error *create(struct sampling *sampling, struct sampler **result)
{
    struct ptrace_sampler *sampler = NEW(struct ptrace_sampler);
    *result = &sampler->base;
    mask_suspension(SIG_BLOCK); // before there are other threads
    // It only wakes the recorder when a thread halts: the watch reads the signal.
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    *sampler = (struct ptrace_sampler){
        {&ptrace_sampler_methods, signalfd(-1, &signals, SFD_CLOEXEC)},
        sampling,
        .snapshots.roster = &sampler->roster,
        .period = roster_period(&sampling->options, PTRACE_FREQUENCY),
    };
    return sampler->base.fd < 0 ? error_from_errno("cannot watch for signals") : NULL;
}

static void destroy(struct sampler *base)
{
    struct ptrace_sampler *sampler = (struct ptrace_sampler *)base;
    close_at(&base->fd);
    snapshots_deinit(&sampler->snapshots);
    family_deinit(&sampler->family);
    roster_deinit(&sampler->roster);
    numbers_deinit(&sampler->active);
    numbers_deinit(&sampler->unsearched);
    free(sampler);
    mask_suspension(SIG_UNBLOCK);
}

static void on_progress(void *context, struct member *member, uint64_t cpu_time)
{
    struct ptrace_sampler *sampler = context;
    struct traced *traced = (struct traced *)member;
    // A thread that began during the recording may have run before it was found.
    cpu_time = traced->is_counted ? cpu_time : member->seen.running;
    traced->is_counted = true;
    traced->owed += (int64_t)cpu_time;
    sampler->cpu_time += cpu_time;
    vector_push(&sampler->active, member->tid);
    if (!traced->is_listed)
        vector_push(&sampler->unsearched, member->tid);
    traced->is_listed = true;
}

static struct error *attach(struct sampler *base)
{
    struct ptrace_sampler *sampler = (struct ptrace_sampler *)base;
    AUTO_FREE char *way =
        string_format("ptrace at up to %.4g Hz", (double)SECOND / (double)sampler->period);
    roster_init(&sampler->roster, sampler->sampling,
                (struct roster_user){sizeof(struct traced), on_progress, sampler}, way,
                "it sees no kernel frames, no very short threads and no call of sonde_pause()");
    return NULL;
}

// Not when attaching, since a command has yet to exec then.
static void meet_family(struct ptrace_sampler *sampler)
{
    family_init(&sampler->family, &sampler->roster);
    ID_MAP_FOR_EACH (entry, &sampler->roster.members) {
        ((struct traced *)entry->object)->is_counted = true;
        vector_push(&sampler->unsearched, (pid_t)entry->id);
    }
}

static void search(struct ptrace_sampler *sampler, uint64_t now)
{
    uint64_t before = clock_read(CLOCK_THREAD_CPUTIME_ID);
    family_search(&sampler->family, &sampler->unsearched);
    family_cpu_time(&sampler->family);
    FOR_EACH (tid, &sampler->unsearched) {
        struct traced *traced = id_map_get(&sampler->roster.members, *tid);
        if (traced)
            traced->is_listed = false;
    }
    sampler->unsearched.count = 0;
    uint64_t cost = clock_read(CLOCK_THREAD_CPUTIME_ID) - before;
    sampler->next_search = now + SEARCH_SPACING * MIN(cost, MILLISECOND);
}

static void sample(struct ptrace_sampler *sampler, struct traced *traced)
{
    if (!sampler->sampling->is_paused) {
        snapshots_request(&sampler->snapshots, traced);
    } else if (traced->owed > 0) {
        roster_add_sample(&sampler->roster, &traced->member, 0, clock_now(), traced->owed, 0);
        traced->owed = 0;
    }
}

// Waiting for a halt may have swallowed the news of the target's end.
static void pass_on_end(struct target *target)
{
    if (target && target_reap(target))
        raise(SIGCHLD);
}

static uint64_t drain(struct sampler *base)
{
    struct ptrace_sampler *sampler = (struct ptrace_sampler *)base;
    uint64_t now = clock_now();
    if (!sampler->family.roster)
        meet_family(sampler);
    snapshots_collect(&sampler->snapshots);
    if (is_suspension_pending()) {
        if (!sampler->snapshots.halts.count) {
            mask_suspension(SIG_UNBLOCK);
            mask_suspension(SIG_BLOCK);
        }
        return MILLISECOND;
    }
    if (now < sampler->next_look)
        return sampler->next_look - now;
    sampler->active.count = 0;
    sampler->next_look = now + roster_look(&sampler->roster, sampler->period);
    FOR_EACH (tid, &sampler->active)
        sample(sampler, id_map_get(&sampler->roster.members, *tid));
    if (now >= sampler->next_search && sampler->unsearched.count)
        search(sampler, now);
    pass_on_end(sampler->sampling->target);
    return sampler->next_look - now;
}

static void set_paused(struct sampler *base, bool is_paused)
{
    struct ptrace_sampler *sampler = (struct ptrace_sampler *)base;
    drain(base);
    roster_set_paused(&sampler->roster, is_paused, clock_now());
}

// A thread that halts later stays so until sonde ends, which is soon unless a command runs on.
static void release_all(struct ptrace_sampler *sampler)
{
    struct target *target = sampler->sampling->target;
    uint64_t deadline = clock_now() + LAST_HALT_PATIENCE;
    while (sampler->snapshots.halts.count &&
           (clock_now() < deadline || (target && !target_reap(target)))) {
        halt_wait(MILLISECOND);
        snapshots_collect(&sampler->snapshots);
    }
}

static void finish(struct sampler *base)
{
    struct ptrace_sampler *sampler = (struct ptrace_sampler *)base;
    if (!sampler->family.roster)
        meet_family(sampler);
    uint64_t of_family = family_cpu_time(&sampler->family);
    release_all(sampler);
    uint64_t of_target = sampling_target_cpu_time(sampler->sampling);
    roster_finish(&sampler->roster, MAX(sampler->cpu_time, MAX(of_family, of_target)));
}

const struct sampler_methods ptrace_sampler_methods = {create,     attach, drain,
                                                       set_paused, finish, destroy};

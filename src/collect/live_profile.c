#include "collect/live_profile.h"

#include <poll.h>
#include <sys/resource.h>

#include "collect/sample/choice.h"
#include "collect/sample/description.h"
#include "profile/writer.h"

// Old facts can be dropped, but not the rows that they used. Past this, the profile begins anew.
#define MAX_STACKS 2000000
#define LONGEST_NAMING (10 * SECOND)
#define NAMING_CHECK (20 * MILLISECOND)

struct live_profile {
    struct scope scope;
    struct sampling_options options;
    struct profile *profile;
    struct machine machine;
    struct sampling sampling;
    struct sampler *sampler; // NULL after a failure to begin
    int usual_nice;
};

static struct error *attach(struct live_profile *live)
{
    const struct sampler_methods *methods;
    TRY(sampler_choose(&live->sampling, &methods));
    TRY(methods->create(&live->sampling, &live->sampler));
    TRY(machine_init(&live->machine, live->profile, (struct machine_options){.is_live = true}));
    profile_lock(live->profile);
    live->sampling.start = clock_now();
    sampling_describe_start(&live->sampling);
    struct error *error = methods->attach(live->sampler);
    profile_unlock(live->profile);
    return error;
}

static void drop_sampler(struct live_profile *live)
{
    if (live->sampler)
        live->sampler->methods->destroy(live->sampler);
    live->sampler = NULL;
    if (live->machine.profile)
        machine_deinit(&live->machine);
    live->machine = (struct machine){0};
}

static struct error *begin(struct live_profile *live)
{
    profile_destroy(live->profile);
    live->profile = profile_create();
    live->sampling = (struct sampling){live->options, &live->scope, NULL, &live->machine};
    struct error *error = attach(live);
    if (error)
        drop_sampler(live);
    return error;
}

// Afterwards every frame has its name.
static void end(struct live_profile *live)
{
    if (!live->sampler)
        return;
    profile_lock(live->profile);
    live->sampler->methods->finish(live->sampler);
    sampling_describe_end(&live->sampling);
    profile_unlock(live->profile);
    machine_finish(&live->machine);
    drop_sampler(live);
}

struct error *live_profile_create(const struct scope_options *scope, uint64_t frequency,
                                  struct live_profile **result)
{
    OWNED(live_profile) *live = NEW(struct live_profile);
    live->options.frequency = frequency;
    // Where that is allowed: on a busy machine, sonde must still keep up.
    live->usual_nice = getpriority(PRIO_PROCESS, 0);
    setpriority(PRIO_PROCESS, 0, PRIO_MIN);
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
    profile_destroy(live->profile);
    scope_deinit(&live->scope);
    setpriority(PRIO_PROCESS, 0, live->usual_nice);
    free(live);
}

// Returns how long the next call may wait.
static uint64_t drain(struct live_profile *live)
{
    if (!live->sampler)
        return SECOND;
    profile_lock(live->profile);
    uint64_t interval = live->sampler->methods->drain(live->sampler);
    profile_unlock(live->profile);
    return interval;
}

struct error *live_profile_run(struct live_profile *live, uint64_t until, int fd)
{
    if (live->profile->stacks.count > MAX_STACKS) {
        end(live);
        TRY(begin(live));
    }
    for (;;) {
        uint64_t interval = drain(live), now = clock_now();
        if (now >= until)
            return NULL;
        struct pollfd polled[] = {{fd, POLLIN}, {live->sampler ? live->sampler->fd : -1, POLLIN}};
        struct timespec timeout = clock_timespec(MIN(interval, until - now));
        if (ppoll(polled, ARRAY_LENGTH(polled), &timeout, NULL) < 0 || polled[0].revents)
            return NULL;
    }
}

static bool has_names(struct live_profile *live, size_t frame_count)
{
    struct profile *profile = live->profile;
    profile_lock(profile);
    frame_count = MIN(frame_count, profile->frames.count);
    size_t named = 1;
    while (named < frame_count && profile->frames.items[named].site)
        named++;
    profile_unlock(profile);
    return named >= frame_count;
}

struct error *live_profile_await_names(struct live_profile *live)
{
    size_t frame_count = live->profile->frames.count;
    uint64_t end = clock_now() + LONGEST_NAMING;
    while (!has_names(live, frame_count) && clock_now() < end)
        TRY(live_profile_run(live, clock_now() + NAMING_CHECK, -1));
    return NULL;
}

bool live_profile_has_ended(const struct live_profile *live)
{
    return scope_has_ended(&live->scope);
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

struct profile *live_profile_lock(struct live_profile *live)
{
    uint64_t now = clock_now();
    profile_lock(live->profile);
    profile_seal(live->profile);
    forget_before(live->profile, now - MIN(now, LIVE_PROFILE_MEMORY));
    return live->profile;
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

#include "collect/timers/timer_sampler.h"

#include "base/clock.h"
#include "collect/preload.h"
#include "collect/timers/inbox.h"
#include "collect/timers/timer_stream.h"

#define SHORTEST_INTERVAL (2 * MILLISECOND)
#define LONGEST_INTERVAL (32 * MILLISECOND)
// Between looks at the threads: to find them asleep, or only to notice those that were killed.
#define SLEEP_LOOK_INTERVAL (4 * MILLISECOND)
#define END_LOOK_INTERVAL SECOND

struct timer_sampler {
    struct sampler base;
    struct sampling *sampling;
    struct inbox inbox;
    struct timer_stream stream;
    uint64_t interval, next_look;
};

static struct error *create(struct sampling *sampling, struct sampler **result)
{
    struct timer_sampler *sampler = NEW(struct timer_sampler);
    *result = &sampler->base;
    *sampler = (struct timer_sampler){{&timer_sampler_methods, .fd = -1}, sampling};
    TRY(inbox_init(&sampler->inbox, roster_period(&sampling->options, DEFAULT_FREQUENCY)));
    sampler->base.environment = sampler->inbox.preload.environment.items;
    return NULL;
}

static void destroy(struct sampler *base)
{
    struct timer_sampler *sampler = (struct timer_sampler *)base;
    roster_deinit(&sampler->stream.roster);
    inbox_deinit(&sampler->inbox);
    free(sampler);
}

// The kernel checks CPU timers only at its ticks, which also drive the coarse clock.
static uint64_t tick_length(void)
{
    struct timespec tick = {0};
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    return tick.tv_nsec;
}

static struct error *attach(struct sampler *base)
{
    struct timer_sampler *sampler = (struct timer_sampler *)base;
    sampler->stream.period = MAX(sampler->inbox.mailbox->period, tick_length());
    AUTO_FREE char *way =
        string_format("CPU timers at %.4g Hz", (double)SECOND / (double)sampler->stream.period);
    roster_init(&sampler->stream.roster, sampler->sampling,
                (struct roster_user){sizeof(struct member)}, way,
                "they see no kernel frames, and no static, musl, setuid or very short programs, "
                "nor those of another user");
    return NULL;
}

static void add_losses(struct timer_sampler *sampler)
{
    uint64_t lost = atomic_exchange(&sampler->inbox.mailbox->lost_samples, 0);
    if (!lost || sampler->sampling->is_paused)
        return;
    struct profile *profile = sampler->sampling->machine->profile;
    struct weight weight = {sampler->stream.roster.samples, (int64_t)lost};
    profile_add(
        profile,
        &(struct fact){.kind = FACT_LOSS,
                       .time = clock_now(),
                       .name = profile_string(profile, "sonde fell behind the timers"),
                       .attributes = profile_label(profile, 0, "remedy", "lower the rate with -F"),
                       .weights = &weight,
                       .weight_count = 1});
}

static bool take_messages(struct timer_sampler *sampler)
{
    bool is_crowded = inbox_drain(&sampler->inbox, timer_stream_take, &sampler->stream);
    add_losses(sampler);
    return is_crowded;
}

static uint64_t drain(struct sampler *base)
{
    struct timer_sampler *sampler = (struct timer_sampler *)base;
    struct roster *roster = &sampler->stream.roster;
    uint64_t now = clock_now();
    uint64_t interval = take_messages(sampler) ? sampler->interval / 2 : sampler->interval * 5 / 4;
    sampler->interval = MIN(MAX(interval, SHORTEST_INTERVAL), LONGEST_INTERVAL);
    if (now >= sampler->next_look)
        sampler->next_look =
            now + roster_look(roster, roster->off_cpu ? SLEEP_LOOK_INTERVAL : END_LOOK_INTERVAL);
    return MIN(sampler->interval, sampler->next_look - now);
}

static void set_paused(struct sampler *base, bool is_paused)
{
    struct timer_sampler *sampler = (struct timer_sampler *)base;
    take_messages(sampler);
    roster_set_paused(&sampler->stream.roster, is_paused, clock_now());
}

static void explain_silence(const struct sampling *sampling)
{
    const char *obstacle = preload_obstacle(sampling->target->path);
    AUTO_FREE char *text = string_format(
        "%s has no samples, since it %s", sampling->target->command[0],
        obstacle ? obstacle : "did not load sonde's library, as setuid and static programs do not");
    profile_add_note(sampling->machine->profile, text,
                     obstacle ? "allow perf events or ptrace" : "allow perf events");
}

static void finish(struct sampler *base)
{
    struct timer_sampler *sampler = (struct timer_sampler *)base;
    sampler->inbox.mailbox->segment.is_closed = true;
    take_messages(sampler);
    if (!sampler->stream.met_process)
        explain_silence(sampler->sampling);
    roster_finish(&sampler->stream.roster, sampling_target_cpu_time(sampler->sampling));
}

const struct sampler_methods timer_sampler_methods = {create,     attach, drain,
                                                      set_paused, finish, destroy};

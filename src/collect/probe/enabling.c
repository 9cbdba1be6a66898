#include "collect/probe/enabling.h"

#include <errno.h>

#include "base/clock.h"
#include "collect/probe/bpf/loader.h"
#include "collect/probe/libbpf.h"

#define MAX_CLOSERS 32

static struct error *attach_programs(struct enabling *enabling, bool last)
{
    for (size_t i = 0; i < enabling->programs.count; i++) {
        const struct hook *hook = enabling->plan->programs.items[i].hook;
        if (hook->attach && hook->attaches_last == last)
            TRY(hook->attach(hook, enabling->programs.items[i], &enabling->links));
    }
    return NULL;
}

struct error *enabling_init(struct enabling *enabling, struct maps *maps)
{
    *enabling = (struct enabling){maps->plan};
    FOR_EACH (program, &maps->plan->programs) {
        int fd;
        TRY(load_program(program, maps, &fd));
        vector_push(&enabling->programs, fd);
    }
    TRY(attach_programs(enabling, false));
    return attach_programs(enabling, true);
}

struct error *enabling_fire(const struct enabling *enabling, enum firing firing)
{
    for (size_t i = 0; i < enabling->programs.count; i++)
        if (enabling->plan->programs.items[i].hook->firing == firing &&
            !libbpf_run(enabling->programs.items[i]))
            return error_from_bpf("run BEGIN or END");
    return NULL;
}

// After a long halt, it does not make up for the ticks that it missed.
static void *tick(void *context)
{
    struct ticker *ticker = context;
    for (uint64_t due = clock_now() + ticker->period;; due += ticker->period) {
        struct timespec time = clock_timespec(due);
        if (TEMP_FAILURE_RETRY(sem_clockwait(&ticker->stop, CLOCK_MONOTONIC, &time)) == 0)
            return NULL;
        libbpf_run(ticker->program_fd);
        if (clock_now() > due + SECOND + ticker->period)
            due = clock_now();
    }
}

struct error *enabling_start_clocks(struct enabling *enabling)
{
    vector_reserve(&enabling->tickers, enabling->programs.count); // so that they never move
    for (size_t i = 0; i < enabling->programs.count; i++) {
        const struct hook *hook = enabling->plan->programs.items[i].hook;
        if (hook->firing != FIRES_BY_CLOCK)
            continue;
        struct ticker *ticker = &enabling->tickers.items[enabling->tickers.count];
        *ticker = (struct ticker){.program_fd = enabling->programs.items[i], hook->number};
        sem_init(&ticker->stop, false, 0);
        if ((errno = pthread_create(&ticker->thread, NULL, tick, ticker)))
            return error_from_errno("cannot start a thread for %s", hook->target);
        enabling->tickers.count++;
    }
    return NULL;
}

static void *close_links(void *context)
{
    struct enabling *enabling = context;
    for (size_t i; (i = __atomic_fetch_add(&enabling->next_link, 1, __ATOMIC_RELAXED)) <
                   enabling->links.count;)
        close(enabling->links.items[i]);
    return NULL;
}

// Closing a link may wait for tens of milliseconds in the kernel, and such waits can overlap.
void enabling_stop(struct enabling *enabling)
{
    FOR_EACH (ticker, &enabling->tickers) {
        sem_post(&ticker->stop);
        pthread_join(ticker->thread, NULL);
    }
    vector_deinit(&enabling->tickers);
    for (pthread_t closer; enabling->closers.count < MIN(enabling->links.count, MAX_CLOSERS) &&
                           pthread_create(&closer, NULL, close_links, enabling) == 0;)
        vector_push(&enabling->closers, closer);
}

uint64_t enabling_misses(const struct enabling *enabling)
{
    uint64_t misses = 0;
    FOR_EACH (fd, &enabling->programs)
        misses += program_misses(*fd);
    return misses;
}

void enabling_deinit(struct enabling *enabling)
{
    enabling_stop(enabling);
    close_links(enabling);
    FOR_EACH (closer, &enabling->closers)
        pthread_join(*closer, NULL);
    FOR_EACH (fd, &enabling->programs)
        close(*fd);
    vector_deinit(&enabling->closers);
    numbers_deinit(&enabling->links);
    numbers_deinit(&enabling->programs);
}

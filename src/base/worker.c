#include "base/worker.h"

#include <errno.h>
#include <signal.h>

#include "base/clock.h"

// Returns false when the coming task is the last.
static bool await_turn(struct worker *worker)
{
    struct timespec deadline = clock_timespec(clock_now() + worker->interval);
    pthread_mutex_lock(&worker->mutex);
    while (!worker->stopping && !worker->woken &&
           pthread_cond_timedwait(&worker->changed, &worker->mutex, &deadline) != ETIMEDOUT)
        continue;
    worker->woken = false;
    bool goes_on = !worker->stopping;
    pthread_mutex_unlock(&worker->mutex);
    return goes_on;
}

static void *work(void *argument)
{
    struct worker *worker = argument;
    for (bool goes_on = true; goes_on;) {
        goes_on = await_turn(worker);
        worker->task(worker->context);
    }
    return NULL;
}

struct error *worker_start(struct worker *worker, void (*task)(void *), void *context,
                           uint64_t interval)
{
    *worker = (struct worker){
        .task = task, .context = context, .interval = interval, .mutex = PTHREAD_MUTEX_INITIALIZER};
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&worker->changed, &monotonic);

    sigset_t blocked, before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGBUS); // a fault cannot wait: see file_load()
    sigdelset(&blocked, SIGSEGV);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    int failure = pthread_create(&worker->thread, NULL, work, worker);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    worker->running = !failure;
    errno = failure;
    return failure ? error_from_errno("cannot start a thread") : NULL;
}

static void raise_flag(struct worker *worker, bool *flag)
{
    pthread_mutex_lock(&worker->mutex);
    *flag = true;
    pthread_cond_signal(&worker->changed);
    pthread_mutex_unlock(&worker->mutex);
}

void worker_wake(struct worker *worker)
{
    raise_flag(worker, &worker->woken);
}

void worker_stop(struct worker *worker)
{
    if (!worker->running)
        return;
    raise_flag(worker, &worker->stopping);
    pthread_join(worker->thread, NULL);
    worker->running = false;
}

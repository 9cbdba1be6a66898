// A thread that does its task at intervals, and once more when it is stopped.
#pragma once

#include <pthread.h>

#include "base/error.h"

struct worker {
    void (*task)(void *context);
    void *context;
    uint64_t interval;
    bool running, stopping, woken;
    pthread_t thread;
    pthread_mutex_t mutex;
    pthread_cond_t changed;
};

// Signals go to the main thread, never to a worker.
MUST_USE struct error *worker_start(struct worker *worker, void (*task)(void *), void *context,
                                    uint64_t interval);
// Has the task done now instead of at the end of the interval.
void worker_wake(struct worker *worker);
// Returns when the last task is done. Does nothing to a worker that is not running.
void worker_stop(struct worker *worker);

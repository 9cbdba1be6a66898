// A plan's programs in the kernel: loaded, attached, run by sonde where that is their way, and
// taken away again.
#pragma once

#include <pthread.h>
#include <semaphore.h>

#include "collect/probe/bpf/maps.h"

struct ticker {
    pthread_t thread;
    int program_fd;
    uint64_t period;
    sem_t stop;
};

struct enabling {
    const struct plan *plan;
    struct numbers programs, links; // descriptors
    VECTOR(struct ticker) tickers;
    VECTOR(pthread_t) closers;
    size_t next_link; // to be closed
};

// The programs do nothing until the control's state says so. Call enabling_deinit() even if it
// fails.
MUST_USE struct error *enabling_init(struct enabling *enabling, struct maps *maps);
// Returns when no probe is attached.
void enabling_deinit(struct enabling *enabling);

// For BEGIN and END.
MUST_USE struct error *enabling_fire(const struct enabling *enabling, enum firing firing);
MUST_USE struct error *enabling_start_clocks(struct enabling *enabling);
// Stops the clocks, and begins to detach the probes.
void enabling_stop(struct enabling *enabling);
// How many firings the kernel has skipped.
uint64_t enabling_misses(const struct enabling *enabling);

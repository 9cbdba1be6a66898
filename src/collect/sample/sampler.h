// The ways of taking samples. The recorder uses the best one that this machine permits.
#pragma once

#include "collect/scope.h"
#include "collect/target.h"
#include "machine/machine.h"

#define DEFAULT_FREQUENCY 999

struct sampling_options {
    uint64_t frequency; // samples in a second of CPU time; 0 for the default
    uint64_t period;    // or, if not 0, events between samples
    const char *const *events;
    size_t event_count; // with none, CPU time is sampled
    bool blocked;       // also record the time off the CPU
    bool per_thread;    // never sample whole CPUs to observe some tasks
};

// What a sampler works on. It outlives the sampler.
struct sampling {
    struct sampling_options options;
    const struct scope *scope;
    struct target *target; // NULL if there is no command
    struct machine *machine;
    const void *settings; // of the sampler's own kind, or NULL
    uint64_t start;
    uint64_t cpu_time;   // all that the sampler has put into the profile
    uint64_t ready_time; // likewise
    bool is_paused;      // samples are dropped; tasks are still followed
    uint64_t paused_at, paused_for;
    uint64_t paused_cpu_time; // of the samples that were dropped
};

// Each way embeds this as its first member.
struct sampler {
    const struct sampler_methods *methods;
    int fd; // readable when there is something to drain, or -1; a drain may change it
    char *const *environment; // for the target, or NULL to leave it as it is
    bool is_alone;            // nothing may be added to that
};

// All but create and destroy are called under the profile's lock.
struct sampler_methods {
    // Before the target is held, and before the machine exists.
    // It sets `*sampler` even if it fails, for destroy to clean up.
    struct error *(*create)(struct sampling *sampling, struct sampler **sampler);
    // With the target held. Sampling begins with its exec or, for any other scope, now.
    struct error *(*attach)(struct sampler *sampler);
    // Moves what has been gathered into the profile. Returns how long the next call may wait.
    uint64_t (*drain)(struct sampler *sampler);
    // Drains, and then calls sampling_set_paused().
    void (*set_paused)(struct sampler *sampler, bool is_paused);
    // Stops sampling, and drains for the last time.
    void (*finish)(struct sampler *sampler);
    void (*destroy)(struct sampler *sampler);
};

static inline uint64_t sampling_frequency(const struct sampling_options *options)
{
    return options->frequency ? options->frequency : DEFAULT_FREQUENCY;
}

void sampling_set_paused(struct sampling *sampling, bool is_paused, uint64_t time);
// What a command that has ended used, with the children that it waited for; else 0.
uint64_t sampling_target_cpu_time(const struct sampling *sampling);
// At the end, with all the CPU time that was used: stores the part that no sample saw.
void sampling_add_unsampled(struct sampling *sampling, uint64_t used);

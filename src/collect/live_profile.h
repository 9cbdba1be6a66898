// Samples running processes or the machine on a thread of its own, for a view that changes as one
// watches. The profile holds the last few minutes, so that what was just seen can still be saved.
#pragma once

#include "base/clock.h"
#include "collect/scope.h"
#include "profile/profile.h"

#define LIVE_PROFILE_MEMORY (300 * SECOND)
// A sample is in the profile this long after it was taken.
#define LIVE_PROFILE_LAG (50 * MILLISECOND)

struct live_profile;

// A frequency of 0 is the default one. SIGCHLD stays blocked in the calling thread.
MUST_USE struct error *live_profile_create(const struct scope_options *scope, uint64_t frequency,
                                           struct live_profile **live);
void live_profile_destroy(struct live_profile *live);
DEFINE_DESTROYER(live_profile)

bool live_profile_has_ended(const struct live_profile *live);
// Waits until the frames that have been seen so far have their names, or for some seconds.
void live_profile_await_names(struct live_profile *live);

// The profile up to now, under its lock, which the caller releases. Its newest frames may have no
// names yet. Call it now and then: a profile that has grown too large begins anew here.
MUST_USE struct error *live_profile_lock(struct live_profile *live, struct profile **profile);

// Writes a recording, and begins a new profile. An earlier file of that name is moved aside.
MUST_USE struct error *live_profile_save(struct live_profile *live, const char *path);

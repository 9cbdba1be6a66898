// Samples running processes or the machine for a view that changes as one watches. The profile
// holds the last few minutes, so that what was just seen can still be saved.
#pragma once

#include "base/clock.h"
#include "collect/scope.h"
#include "profile/profile.h"

#define LIVE_PROFILE_MEMORY (300 * SECOND)
// A sample is in the profile this long after it was taken.
#define LIVE_PROFILE_LAG (50 * MILLISECOND)

struct live_profile;

// A frequency of 0 is the default one. Use it from one thread.
MUST_USE struct error *live_profile_create(const struct scope_options *scope, uint64_t frequency,
                                           struct live_profile **live);
void live_profile_destroy(struct live_profile *live);
DEFINE_DESTROYER(live_profile)

// Samples until that time, or until `fd`, which may be -1, is readable or a signal is handled.
// Samples are lost if it is not called again at once.
MUST_USE struct error *live_profile_run(struct live_profile *live, uint64_t until, int fd);
// Samples until the frames that have been seen so far have their names, or for some seconds.
MUST_USE struct error *live_profile_await_names(struct live_profile *live);
bool live_profile_has_ended(const struct live_profile *live);

// The profile up to now, under its lock, which the caller releases. Its newest frames may have no
// names yet. It is valid until the next call of another function here.
struct profile *live_profile_lock(struct live_profile *live);

// Writes a recording, and begins a new profile. An earlier file of that name is moved aside.
MUST_USE struct error *live_profile_save(struct live_profile *live, const char *path);

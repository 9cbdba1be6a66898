/* Tracy's functions that exist whether or not it is enabled. */
#ifndef SONDE_TRACY_SYSTEM_HPP
#define SONDE_TRACY_SYSTEM_HPP

#include "switch.h"

namespace tracy {
static inline void SetThreadName(const char *name)
{
    (void)name;
    SONDE_TRACY_(sonde_thread_name(name));
}

static inline void SetThreadNameWithHint(const char *name, int32_t)
{
    SetThreadName(name);
}

/* There is nothing to start or to stop. */
static inline void StartupProfiler() {}
static inline void ShutdownProfiler() {}

static inline bool IsProfilerStarted()
{
    return true;
}
} // namespace tracy

#endif

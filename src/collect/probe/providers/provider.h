// A provider is one file, listed in catalogue.c.
#pragma once

#include <linux/perf_event.h>

#include "collect/perf_open.h"
#include "collect/probe/providers/catalogue.h"

// The probes that match a pattern.
struct listing {
    VECTOR_FIELDS(struct probe);
    struct catalogue *catalogue;
    const char *const *pattern;
    const struct provider *provider;
};

struct provider {
    const char *names; // with commas between them; "" if they depend on the process
    // It has so many probes that a description with no provider does not look at them.
    bool must_be_named;
    struct error *(*list)(struct listing *listing);
    // Adds the probe's sites to hooks. See refuse_probe().
    struct error *(*place)(struct catalogue *catalogue, const struct probe *probe);
};

extern const struct provider dtrace_provider, profile_provider, syscall_provider, stable_provider,
    tracepoint_provider, fbt_provider, pid_provider, usdt_provider;

// For a probe that cannot be made safe.
struct error *refuse_probe(const char *obstacle);
// The length of a provider's name without the process ID at its end. That is 0 if there is none.
size_t split_process(const char *provider, pid_t *pid);
bool is_pattern(const char *text);
bool listing_wants(const struct listing *listing, enum probe_part part, const char *text);
// Adds the probe if all of its parts are wanted. Its strings must last.
void listing_offer(struct listing *listing, struct probe probe);
void listing_add(struct listing *listing, struct probe probe);

// Adds the site to the hook that is like this one.
void catalogue_add_site(struct catalogue *catalogue, struct hook like, struct probe_site site);
MUST_USE struct error *catalogue_tracefs(struct catalogue *catalogue, int *tracefs);

// attaching.c

struct error *attach_raw_tracepoint(const struct hook *hook, int program_fd, struct numbers *fds);
// `__cookie` gives the row of the site.
struct error *attach_perf_event(struct perf_event_attr attributes, struct perf_place place,
                                const struct probe_site *site, int program_fd, struct numbers *fds);
// The `type` of a perf event from a source such as "uprobe"; -1 if the kernel lacks that.
int perf_source_type(const char *source);
// A hook for sites in a file, as one process runs it.
struct hook uprobe_hook(const struct module_file *file, pid_t pid, const char *definitions);

// The arguments of a function at its first instruction.
#define C_ARGUMENTS                                                                                \
    "arg0 = __word(__RDI); arg1 = __word(__RSI); arg2 = __word(__RDX);"                            \
    "arg3 = __word(__RCX); arg4 = __word(__R8); arg5 = __word(__R9);"

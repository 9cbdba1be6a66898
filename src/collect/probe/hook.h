// Probes, which users name, and hooks, where the kernel runs a program for them.
//
// Probes that fire at the same kind of place share one hook and so one program: all system calls'
// entries, say, or those of a library's functions. A site tells the program which one has fired.
#pragma once

#include <linux/bpf.h>

#include "collect/probe/language/syntax.h"
#include "collect/procfs.h"

#define SITE_FACTS 4
#define FIRST_FREE_PROBE_ID 4 // after BEGIN, END and ERROR

struct probe {
    const char *parts[PART_COUNT];
    const struct provider *provider;
    uint64_t number; // these two are the provider's own
    const void *detail;
    uint32_t id;
    struct place place; // of a description that matches it
    bool is_named;      // its function is, and not only matched by a pattern
    bool *has_clause;   // by the clause's index in the script
};

struct probe_site {
    const struct probe *probe;
    uint32_t row;               // what the hook's `__row` gives when it fires
    uint64_t offset, semaphore; // in a program's file
    uint32_t facts[SITE_FACTS]; // what `__site(N)` gives
};

enum firing {
    FIRES_IN_KERNEL,
    // sonde runs the programs of these.
    FIRES_AT_BEGIN,
    FIRES_AT_END,
    FIRES_BY_CLOCK,
    // Its clauses are compiled into every other program.
    FIRES_ON_ERROR,
};

struct hook {
    // In D, like library.d, whose definitions they replace: the arguments, `__row` and `__fires`.
    const char *definitions;
    enum firing firing;
    enum bpf_prog_type program_type;
    uint32_t attach_type, kernel_id;
    bool may_sleep;     // where the kernel allows it, to wait for a page of the process
    bool has_own_rows;  // else they count up from 0
    bool is_rare;       // so a small buffer will do
    bool attaches_last; // which sets its turn among the hooks at one place
    // If it is not 0, the probe's thread is not the current one, but the one that the context
    // points to at this offset.
    uint32_t thread_offset;
    // Adds the descriptors that keep the program attached.
    struct error *(*attach)(const struct hook *hook, int program_fd, struct numbers *fds);
    const char *target; // a tracepoint, a kernel function or a file
    pid_t pid;          // the only process in which it fires, or 0
    uint64_t number;    // a tracepoint's ID, or a period in ns

    VECTOR(struct probe_site) sites; // in the order of their rows
    uint32_t row_count;
};

struct hooks {
    VECTOR_FIELDS(struct hook *);
};

static inline char *probe_spell(struct arena *arena, const struct probe *probe)
{
    return keep_format(arena, "%s:%s:%s:%s", probe->parts[0], probe->parts[1], probe->parts[2],
                       probe->parts[3]);
}

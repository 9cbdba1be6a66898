// Each trial really uses one ability. It says in `seen` what it saw, or fails with a message of the
// form "CAUSE; REMEDY". It runs in a process of its own, whose parent is sonde.
#pragma once

#include "base/buffer.h"
#include "base/error.h"

typedef struct error *trial(struct buffer *seen);

trial try_sampling, try_kernel_stacks, try_kernel_names, try_locked_memory; // sample_trials.c
trial try_whole_cpus, try_counters, try_watchpoints, try_tracepoints, try_uprobes; // event_trials.c
trial try_timers, try_ptrace;                              // fallback_trials.c
trial try_heap;                                            // heap_trial.c
trial try_bpf, try_gpu, try_debug_files, try_disassembler; // support_trials.c

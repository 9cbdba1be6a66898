// libbpf, loaded on first use.
#pragma once

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>

#include "base/library.h"

#define LIBBPF_FUNCTIONS(X)                                                                        \
    X(bpf_link_create)                                                                             \
    X(bpf_map_create)                                                                              \
    X(bpf_map_delete_elem)                                                                         \
    X(bpf_map_lookup_batch)                                                                        \
    X(bpf_map_lookup_elem)                                                                         \
    X(bpf_map_update_elem)                                                                         \
    X(bpf_obj_get_info_by_fd)                                                                      \
    X(bpf_prog_load)                                                                               \
    X(bpf_prog_test_run_opts)                                                                      \
    X(bpf_raw_tracepoint_open)                                                                     \
    X(btf__add_array)                                                                              \
    X(btf__add_func)                                                                               \
    X(btf__add_func_proto)                                                                         \
    X(btf__add_int)                                                                                \
    X(btf__fd)                                                                                     \
    X(btf__free)                                                                                   \
    X(btf__load_into_kernel)                                                                       \
    X(btf__new_empty)                                                                              \
    X(libbpf_num_possible_cpus)                                                                    \
    X(libbpf_set_print)

extern struct libbpf_functions {
    LIBBPF_FUNCTIONS(LIBRARY_POINTER_)
} libbpf;

// Cheap after the first success.
MUST_USE struct error *libbpf_load(void);

// Like error_from_errno(), but a refusal names the capabilities that tracing needs.
struct error *error_from_bpf(const char *what);

// Runs a raw tracepoint program once, in this thread.
bool libbpf_run(int program_fd);

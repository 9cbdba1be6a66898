#include "collect/probe/libbpf.h"

#include <errno.h>

struct libbpf_functions libbpf;

struct error *libbpf_load(void)
{
    static const char *const names[] = {LIBBPF_FUNCTIONS(LIBRARY_NAME_) NULL};
    if (libbpf.libbpf_set_print)
        return NULL;
    TRY(library_load("libbpf.so.1", "libbpf1", names, &libbpf));
    libbpf.libbpf_set_print(NULL);
    return NULL;
}

struct error *error_from_bpf(const char *what)
{
    struct error *error = error_from_errno("cannot %s", what);
    if (error->code != EPERM && error->code != EACCES)
        return error;
    return error_advise(error, "tracing needs the capabilities CAP_BPF and CAP_PERFMON, and for "
                               "some probes CAP_SYS_ADMIN: run sonde with sudo");
}

bool libbpf_run(int program_fd)
{
    struct bpf_test_run_opts options;
    memset(&options, 0, sizeof options); // libbpf checks the padding too
    options.sz = sizeof options;
    return libbpf.bpf_prog_test_run_opts(program_fd, &options) == 0;
}

#include "collect/doctor/doctor.h"

#include <fcntl.h>
#include <sys/wait.h>

#include "base/file.h"
#include "collect/doctor/trials.h"

#define TRIAL_SECONDS 30 // a GPU's driver may take several to start

static const struct check {
    const char *id, *title;
    trial *try;
    const char *cost;
    enum sampling_way gives;
} checks[] = {
    {"sampling", "Sampling", try_sampling,
     "`record` steps down to CPU timers or ptrace, at a lower rate, and takes no -e",
     SAMPLING_BY_PERF_EVENTS},
    {"kernel-stacks", "Kernel stacks", try_kernel_stacks,
     "time in the kernel has no kernel frames, or is shown as [unsampled]"},
    {"kernel-names", "Kernel names", try_kernel_names, "the kernel's functions have no names"},
    {"whole-cpus", "Whole CPUs", try_whole_cpus,
     "no -a, -C or -G, and short processes get too few samples"},
    {"locked-memory", "Locked memory", try_locked_memory,
     "samples are lost whenever sonde is held up"},
    {"counters", "Hardware counters", try_counters,
     "no cycles, instructions or cache misses, and no `stat --topdown`"},
    {"watchpoints", "Watchpoints", try_watchpoints, "no -e mem:ADDRESS"},
    {"tracepoints", "Tracepoints", try_tracepoints,
     "no events such as sched:sched_switch, and no record of who woke a thread"},
    {"bpf", "BPF", try_bpf, "the kernel's names must come from /proc/kallsyms, which is slower"},
    {"uprobes", "Uprobes", try_uprobes, "the kernel cannot probe a program's functions"},
    {"timers", "CPU timers", try_timers,
     "where perf events are denied, a command can be sampled only through ptrace",
     SAMPLING_BY_TIMERS},
    {"ptrace", "Ptrace", try_ptrace,
     "where perf events are denied, no -p; elsewhere, -p may find no stacks for waiting threads",
     SAMPLING_BY_PTRACE},
    {"heap", "Allocations", try_heap, "no `sonde heap`"},
    {"gpu", "NVIDIA GPUs", try_gpu, "no figures of GPUs, and no findings about them"},
    {"debug-files", "Debug files", try_debug_files,
     "the C library's inner functions have no names, and none has lines"},
    {"disassembler", "Disassembler", try_disassembler,
     "no `report --asm`, and stacks end at code that has no unwind tables"},
};

static _Noreturn void try_and_exit(const struct check *check, int answer_fd)
{
    alarm(TRIAL_SECONDS);
    struct buffer seen = {0};
    struct error *error = check->try(&seen);
    if (error) {
        seen.count = 0;
        buffer_add_string(&seen, error->message);
    }
    _exit(file_write_all(answer_fd, buffer_bytes(&seen)) && !error ? EXIT_SUCCESS : EXIT_FAILURE);
}

static struct ability judge(const struct check *check, int status, struct buffer *answer)
{
    struct ability ability = {check->id, check->title, check->cost, .works = status == 0};
    if (WIFSIGNALED(status))
        buffer_format(answer, "the trial was ended by a signal: %s", strsignal(WTERMSIG(status)));
    ability.detail = string_copy(buffer_string(answer));
    char *end = ability.works ? NULL : strstr(ability.detail, "; ");
    if (end) {
        *end = '\0';
        ability.remedy = string_copy(end + strlen("; "));
    }
    return ability;
}

// In a child, since a filter may kill for a system call, and a driver may crash or hang.
static struct error *run_check(const struct check *check, struct checkup *checkup)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_from_errno("cannot make a pipe");
    AUTO_CLOSE int reader = ends[0], writer = ends[1];
    pid_t child = fork();
    if (child < 0)
        return error_from_errno("cannot start a process");
    if (child == 0)
        try_and_exit(check, writer);
    close_at(&writer);
    CLEANUP(buffer_deinit) struct buffer answer = {0};
    int status;
    if (!file_read_all(reader, &answer) || waitpid(child, &status, 0) < 0)
        return error_from_errno("cannot learn the outcome of the check '%s'", check->id);
    vector_push(checkup, judge(check, status, &answer));
    return NULL;
}

struct error *doctor_examine(struct checkup *checkup)
{
    signal(SIGCHLD, SIG_DFL); // if it were ignored, no status could be had
    for (const struct check *check = checks; check < checks + ARRAY_LENGTH(checks); check++) {
        TRY(run_check(check, checkup));
        if (vector_last(checkup)->works)
            checkup->way = MAX(checkup->way, check->gives);
    }
    return NULL;
}

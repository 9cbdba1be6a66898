// Solaris's proc, sched and io providers, on the arguments of Linux's tracepoints.
#include <linux/btf.h>

#include "collect/probe/providers/provider.h"

#define THREAD_ARGUMENTS(offset)                                                                   \
    "args.0 = (lwpsinfo_t *)__word(" #offset "); args.1 = (psinfo_t *)__word(" #offset ");"
#define DISK_ARGUMENTS                                                                             \
    "args.0 = (bufinfo_t *)__word(0); args.1 = (devinfo_t *)__disk(__word(0));"                    \
    "args.2 = __refuse(\"a request to a disk has no file on Linux; use fds[] at system calls\");"
#define EXIT_ARGUMENTS                                                                             \
    "args.0 = curthread->exit_code & 0x80 ? 3 : curthread->exit_code & 0x7f ? 2 : 1;"
#define IS_EXEC(number) "__is_64_bit && (" number " == __EXECVE || " number " == __EXECVEAT)"

// Of sched_switch, whose arguments are: whether it is a preemption, the old and the new thread, and
// the old one's state.
#define NEXT_THREAD_OFFSET 16
#define GOES_TO_SLEEP "(!(uint8_t)__word(0) && (uint32_t)__word(24) & 0x4f)"

static const struct event {
    const char *provider, *name, *tracepoint;
    const char *condition, *definitions;
} events[] = {
    {"proc", "create", "sched_process_fork", "__task(__word(8))->group_leader == __word(8)",
     "args.0 = (psinfo_t *)__word(8);"},
    {"proc", "lwp-create", "sched_process_fork", "1", THREAD_ARGUMENTS(8)},
    {"proc", "exec", "sys_enter", IS_EXEC("__word(8)"),
     "args.0 = copyinstr(__word(8) == __EXECVE ? __register(__RDI) : __register(__RSI));"},
    {"proc", "exec-success", "sched_process_exec", "1", ""},
    {"proc", "exec-failure", "sys_exit", "__word(8) < 0 && " IS_EXEC("__register(__CALL_NUMBER)"),
     "args.0 = __error_of(__word(8));"},
    {"proc", "exit", "sched_process_exit", "__is_last_thread", EXIT_ARGUMENTS},
    {"proc", "lwp-exit", "sched_process_exit", "1", ""},
    {"proc", "signal-send", "signal_generate", "1",
     THREAD_ARGUMENTS(16) "args.2 = (int)__word(0);"},
    {"proc", "signal-handle", "signal_deliver", "1", "args.0 = (int)__word(0);"},
    {"sched", "off-cpu", "sched_switch", "1", THREAD_ARGUMENTS(16) "__is_leaving_cpu = 1;"},
    {"sched", "on-cpu", "sched_switch", "1", "__is_switching = 1; curthread = __task(__word(16));"},
    {"sched", "sleep", "sched_switch", GOES_TO_SLEEP, ""},
    {"sched", "preempt", "sched_switch", "!(uint32_t)__word(24) || (uint8_t)__word(0)", ""},
    {"sched", "wakeup", "sched_waking", "1", THREAD_ARGUMENTS(0)},
    {"io", "start", "block_rq_issue", "1", DISK_ARGUMENTS},
    {"io", "done", "block_rq_complete", "1", DISK_ARGUMENTS},
};

static struct error *list(struct listing *listing)
{
    for (const struct event *event = events; event < events + ARRAY_LENGTH(events); event++)
        listing_offer(listing,
                      (struct probe){{event->provider, "", "", event->name}, .detail = event});
    return NULL;
}

static struct error *find_tracepoint_type(struct catalogue *catalogue, const char *tracepoint,
                                          uint32_t *id)
{
    AUTO_FREE char *name = string_format("btf_trace_%s", tracepoint);
    TRY(kernel_types_load(catalogue->kernel));
    *id = kernel_types_find(catalogue->kernel, name, BTF_KIND_TYPEDEF);
    return *id ? NULL : error_create("this kernel has no tracepoint %s", tracepoint);
}

// Linux 6.16 says which thread is the last. Before that, two that end together may both seem so.
static struct error *define_last_thread(struct catalogue *catalogue, const char **definition)
{
    uint32_t id;
    TRY(find_tracepoint_type(catalogue, "sched_process_exit", &id));
    *definition = kernel_parameter_count(catalogue->kernel, id) > 2
                      ? "__is_last_thread = (uint8_t)__word(8);"
                      : "__is_last_thread = !curthread->signal->live.counter;";
    return NULL;
}

static struct error *place(struct catalogue *catalogue, const struct probe *probe)
{
    const struct event *event = probe->detail;
    const char *more = "";
    struct hook hook = {.program_type = BPF_PROG_TYPE_RAW_TRACEPOINT,
                        .may_sleep = is_same(event->name, "exec"),
                        .attach = attach_raw_tracepoint,
                        .target = event->tracepoint};
    if (is_same(event->name, "exit"))
        TRY(define_last_thread(catalogue, &more));
    // Only a program that knows the kernel's types may reach another thread's variables.
    if (is_same(event->name, "on-cpu")) {
        TRY(find_tracepoint_type(catalogue, event->tracepoint, &hook.kernel_id));
        hook.program_type = BPF_PROG_TYPE_TRACING;
        hook.attach_type = BPF_TRACE_RAW_TP;
        hook.thread_offset = NEXT_THREAD_OFFSET;
        hook.attaches_last = true;
    }
    hook.number = event - events;
    hook.definitions = keep_format(catalogue->arena, "__fires = (%s) && __is_on; %s%s",
                                   event->condition, event->definitions, more);
    catalogue_add_site(catalogue, hook, (struct probe_site){probe});
    return NULL;
}

const struct provider stable_provider = {"proc, sched, io", .list = list, .place = place};

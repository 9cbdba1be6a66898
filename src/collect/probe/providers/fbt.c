// The kernel's functions. Entries go through kprobes, which know the caller, and else through
// fentry. Returns go through fexit where they can, as a kprobe follows only a few calls at a time.
#include <fcntl.h>
#include <linux/btf.h>

#include "base/text.h"
#include "collect/probe/providers/provider.h"

#define KPROBE_AT_RETURN 1 // in the event's `config`
#define MAX_REGISTER_ARGUMENTS 6

static void offer(struct listing *listing, const char *module, const char *function,
                  bool has_fentry)
{
    listing_offer(listing,
                  (struct probe){{"fbt", module, function, "entry"}, .number = has_fentry});
    listing_offer(listing,
                  (struct probe){{"fbt", module, function, "return"}, .number = has_fentry});
}

// A line is like "vfs_read" or "ext4_sync_fs [ext4]".
static void offer_line(struct listing *listing, char *line)
{
    struct arena *arena = listing->catalogue->arena;
    const char *function = strsep(&line, " ");
    if (!*function || text_starts_with(function, "__ftrace_invalid") ||
        !listing_wants(listing, PART_FUNCTION, function))
        return;
    offer(listing, line ? arena_copy_text(arena, line + 1, strcspn(line + 1, "]")) : "vmlinux",
          keep_format(arena, "%s", function), true);
}

static struct error *list(struct listing *listing)
{
    int tracefs;
    TRY(catalogue_tracefs(listing->catalogue, &tracefs));
    CLEANUP(buffer_deinit) struct buffer functions = {0};
    AUTO_CLOSE int fd = openat(tracefs, "../available_filter_functions", O_RDONLY | O_CLOEXEC);
    if (fd >= 0 && file_read_all(fd, &functions)) {
        for (char *rest = (char *)buffer_string(&functions), *line; (line = strsep(&rest, "\n"));)
            offer_line(listing, line);
    } else if (perf_source_type("kprobe") < 0) {
        return error_create("fbt needs a kernel that allows kprobes or function tracing, and this "
                            "one does not; `sonde trace -l -n tracepoint:::` lists what it has");
    } else if (!is_pattern(listing->pattern[PART_FUNCTION])) {
        offer(listing, "vmlinux", listing->pattern[PART_FUNCTION], false);
    }
    return NULL;
}

static struct error *attach_kprobe(const struct hook *hook, int program_fd, struct numbers *fds)
{
    struct perf_event_attr event = {perf_source_type("kprobe"), .config = hook->number,
                                    .kprobe_func = (uintptr_t)hook->target};
    return attach_perf_event(event, (struct perf_place){-1, 0}, hook->sites.items, program_fd, fds);
}

static void define_typed(struct buffer *into, const struct kernel_types *kernel, uint32_t function,
                         unsigned argument, unsigned parameter)
{
    uint32_t type = kernel_parameter_type(kernel, function, parameter);
    if (type)
        buffer_format(into, "args.%u = __kernel_cast(%u, arg%u);", argument, type, argument);
}

static void define_arguments(struct buffer *into, const struct kernel_types *kernel,
                             uint32_t function, bool is_entry, bool uses_kprobe)
{
    unsigned count = function ? kernel_parameter_count(kernel, function) : 0;
    if (uses_kprobe)
        buffer_add_string(into, is_entry ? C_ARGUMENTS "caller = *(uint64_t *)__word(__RSP);"
                                         : "arg1 = __word(__RAX);");
    else if (!is_entry)
        buffer_format(into, "arg1 = __word(%u);", 8 * count);
    for (unsigned i = 0; is_entry && i < MIN(count, MAX_REGISTER_ARGUMENTS); i++) {
        if (!uses_kprobe)
            buffer_format(into, "arg%u = __word(%u);", i, 8 * i);
        define_typed(into, kernel, function, i, i);
    }
    if (function && !is_entry)
        define_typed(into, kernel, function, 1, count);
}

// Every kernel with fentry takes a function whose values each fit a register.
static bool is_simple(const struct kernel_types *kernel, uint32_t function)
{
    unsigned count = kernel_parameter_count(kernel, function);
    for (unsigned i = 0; i <= count; i++) {
        uint32_t type = kernel_parameter_type(kernel, function, i);
        if (type ? !type_is_scalar(kernel_type(kernel, type)) : i < count)
            return false;
    }
    return count <= MAX_REGISTER_ARGUMENTS;
}

static struct error *place(struct catalogue *catalogue, const struct probe *probe)
{
    const char *name = probe->parts[PART_FUNCTION];
    bool is_entry = is_same(probe->parts[PART_NAME], "entry");
    bool has_kprobes = perf_source_type("kprobe") >= 0;
    OWNED(error) *untyped = kernel_types_load(catalogue->kernel);
    uint32_t function = untyped ? 0 : kernel_types_find(catalogue->kernel, name, BTF_KIND_FUNC);
    bool has_fentry = probe->number && function && is_simple(catalogue->kernel, function);
    if (!has_fentry && !has_kprobes)
        return refuse_probe("the kernel has no kprobes, and fentry cannot take its arguments");
    bool uses_kprobe = has_kprobes && (is_entry || !has_fentry);
    CLEANUP(buffer_deinit) struct buffer definitions = {0};
    define_arguments(&definitions, catalogue->kernel, function, is_entry, uses_kprobe);
    struct hook kprobe = {.program_type = BPF_PROG_TYPE_KPROBE, .attach = attach_kprobe};
    struct hook fentry = {.program_type = BPF_PROG_TYPE_TRACING,
                          .attach_type = is_entry ? BPF_TRACE_FENTRY : BPF_TRACE_FEXIT,
                          .kernel_id = function,
                          .attach = attach_raw_tracepoint};
    struct hook hook = uses_kprobe ? kprobe : fentry;
    hook.definitions = buffer_string(&definitions);
    hook.target = name;
    hook.attaches_last = is_entry; // and so runs before a return's kprobe has hidden the caller
    hook.number = is_entry ? 0 : KPROBE_AT_RETURN;
    catalogue_add_site(catalogue, hook, (struct probe_site){probe});
    return NULL;
}

const struct provider fbt_provider = {"fbt", true, list, place};

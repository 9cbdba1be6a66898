// The functions of one process, as pidPID:MODULE:FUNCTION:entry and return.
#include "base/text.h"
#include "binary/zydis.h"
#include "collect/probe/providers/branches.h"
#include "collect/probe/providers/provider.h"

#define STACK_ARGUMENTS                                                                            \
    "arg6 = __user_word(__word(__RSP) + 8); arg7 = __user_word(__word(__RSP) + 16);"               \
    "arg8 = __user_word(__word(__RSP) + 24); arg9 = __user_word(__word(__RSP) + 32);"
#define GO_ARGUMENTS                                                                               \
    "arg0 = __word(__RAX); arg1 = __word(__RBX); arg2 = __word(__RCX); arg3 = __word(__RDI);"      \
    "arg4 = __word(__RSI); arg5 = __word(__R8); arg6 = __word(__R9); arg7 = __word(__R10);"        \
    "arg8 = __word(__R11);"
#define RESULTS "arg0 = (int64_t)(int)__site(0); arg1 = __word(__RAX);"

// The first instruction may be the head of a loop, and Go comes back to it with a larger stack.
#define UNLESS_LOOPING                                                                             \
    "__fires = __is_on && (__site(2) ? (self->__is_looping = __branches(), 0)"                     \
    "    : self->__is_looping ? (self->__is_looping = 0) : 1);"

struct probed_function {
    pid_t pid;
    const struct module_file *file;
    const struct module_function *function;
};

static void list_functions(struct listing *listing, pid_t pid, const struct module_file *file)
{
    static const char *const names[] = {"entry", "return"};
    const struct module_function *last = NULL;
    FOR_EACH (function, &file->functions) {
        if (function->is_cold || (last && last->address == function->address) ||
            (!listing_wants(listing, PART_FUNCTION, function->name) &&
             !is_same(listing->pattern[PART_FUNCTION], function->symbol)))
            continue;
        last = function;
        struct probe probe = {
            {listing->pattern[PART_PROVIDER], path_base_name(file->path), function->name},
            .number = function->address,
            .detail =
                KEEP(listing->catalogue->arena, (struct probed_function){pid, file, function}),
        };
        for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
            probe.parts[PART_NAME] = names[i];
            if (listing_wants(listing, PART_NAME, names[i]))
                listing_add(listing, probe);
        }
    }
}

static struct error *list(struct listing *listing)
{
    const char *provider = listing->pattern[PART_PROVIDER];
    pid_t pid;
    if (split_process(provider, &pid) != strlen("pid") || !text_starts_with(provider, "pid"))
        return NULL;
    if (!pid)
        return error_create("the pid provider needs a process, as in pid$target or pid4242");
    AUTO_FREE struct module_files files = {0};
    TRY(modules_match(&listing->catalogue->modules, pid, listing->pattern[PART_MODULE], &files));
    FOR_EACH (file, &files) {
        module_functions(*file, listing->catalogue->arena);
        list_functions(listing, pid, *file);
    }
    return NULL;
}

// Without a branch, the site is the function's first instruction.
static void add_site(struct catalogue *catalogue, const struct probe *probe,
                     const char *definitions, const struct branches *branches,
                     const struct branch *branch)
{
    const struct probed_function *probed = probe->detail;
    AUTO_FREE char *all = string_format("__row = __cookie; %s", definitions);
    struct hook hook = uprobe_hook(probed->file, probed->pid, all);
    // The kernel runs the last first, and a function may leave by its first instruction.
    hook.attaches_last = is_same(probe->parts[PART_NAME], "entry");
    struct probe_site site = {probe};
    if (branch)
        site = (struct probe_site){probe, .facts = {branch->address - probe->number, branch->test,
                                                    branches->function_size, branch->displacement}};
    module_offset(probed->file, branch ? branch->address : probe->number, &site.offset);
    catalogue_add_site(catalogue, hook, site);
}

static void place_entry(struct catalogue *catalogue, const struct probe *probe,
                        const struct branches *branches)
{
    const struct probed_function *probed = probe->detail;
    bool is_go = go_table_frame(&probed->file->go, probe->number, &(struct go_frame){0});
    const char *arguments = is_go ? GO_ARGUMENTS : C_ARGUMENTS STACK_ARGUMENTS;
    AUTO_FREE char *looping = string_format("%s%s", arguments, UNLESS_LOOPING);
    FOR_EACH (branch, branches) {
        if (branch->starts_over) {
            arguments = looping;
            add_site(catalogue, probe, looping, branches, branch);
        }
    }
    add_site(catalogue, probe, arguments, NULL, NULL);
}

static struct error *place(struct catalogue *catalogue, const struct probe *probe)
{
    const struct probed_function *probed = probe->detail;
    if (probed->function->is_chosen_late)
        return refuse_probe("this symbol (an IFUNC) only picks one of several versions when the "
                            "program starts; probe those, with a pattern such as __NAME_*");
    TRY(zydis_load());
    AUTO_FREE struct branches branches = {0};
    const char *obstacle = find_branches(probed->file, probed->function, &branches);
    bool is_entry = is_same(probe->parts[PART_NAME], "entry");
    if (is_entry) {
        branches.count = obstacle ? 0 : branches.count;
        obstacle = check_entry(probed->file, probed->function);
    }
    if (obstacle)
        return refuse_probe(obstacle);
    if (is_entry)
        place_entry(catalogue, probe, &branches);
    FOR_EACH (branch, &branches)
        if (!is_entry && !branch->starts_over)
            add_site(catalogue, probe,
                     branch->test ? RESULTS "__fires = __is_on && __branches();" : RESULTS,
                     &branches, branch);
    return NULL;
}

const struct provider pid_provider = {"", .list = list, .place = place};

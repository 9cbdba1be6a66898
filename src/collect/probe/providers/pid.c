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
#define CALLER "ucaller = (uint64_t)__user_word(__word(__RSP));"
#define RESULTS "arg0 = (int64_t)(int)__site(0); arg1 = __word(__RAX);"

// The first instruction may be the head of a loop, and Go comes back to it with a larger stack.
#define UNLESS_LOOPING                                                                             \
    "__fires = __is_on && (__site(2) ? (self->__is_looping = __branches(), 0)"                     \
    "    : self->__is_looping ? (self->__is_looping = 0) : 1);"

struct probed_function {
    pid_t pid;
    const struct module_file *file;
    struct module_function function;
};

static void match_functions(const struct listing *listing, const struct module_file *file,
                            struct module_functions *matches)
{
    FOR_EACH (function, &file->functions) {
        if (function->is_cold || (!listing_wants(listing, PART_FUNCTION, function->name) &&
                                  !is_same(listing->pattern[PART_FUNCTION], function->symbol)))
            continue;
        if (function->is_chosen_late)
            find_versions(file, function, matches);
        else
            vector_push(matches, *function);
    }
    module_functions_sort(matches);
}

static void list_functions(struct listing *listing, pid_t pid, const struct module_file *file)
{
    static const char *const names[] = {"entry", "return"};
    AUTO_FREE struct module_functions matches = {0};
    match_functions(listing, file, &matches);
    FOR_EACH (function, &matches) {
        if (function > matches.items && function[-1].address == function->address)
            continue;
        struct probe probe = {
            {listing->pattern[PART_PROVIDER], path_base_name(file->path), function->name},
            .number = function->address,
            .detail =
                KEEP(listing->catalogue->arena, (struct probed_function){pid, file, *function}),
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
    TRY(zydis_load());
    AUTO_FREE struct module_files files = {0};
    TRY(modules_match(&listing->catalogue->modules, pid, listing->pattern[PART_MODULE], &files));
    FOR_EACH (file, &files) {
        module_functions(*file, listing->catalogue->arena);
        list_functions(listing, pid, *file);
    }
    return NULL;
}

// Without a branch, the address is that of the function's entry.
static void add_site(struct catalogue *catalogue, const struct probe *probe,
                     const char *definitions, const struct branches *branches,
                     const struct branch *branch, uint64_t address)
{
    const struct probed_function *probed = probe->detail;
    AUTO_FREE char *all = string_format("__row = __cookie; %s%s", CALLER, definitions);
    struct hook hook = uprobe_hook(probed->file, probed->pid, all);
    // The kernel runs the last first, and a function may leave by its first instruction.
    hook.attaches_last = is_same(probe->parts[PART_NAME], "entry");
    struct probe_site site = {probe};
    if (branch)
        site = (struct probe_site){probe, .facts = {address - probe->number, branch->test,
                                                    branches->function_size, branch->displacement}};
    module_offset(probed->file, address, &site.offset);
    catalogue_add_site(catalogue, hook, site);
}

static struct error *place_entry(struct catalogue *catalogue, const struct probe *probe,
                                 const struct branches *branches)
{
    const struct probed_function *probed = probe->detail;
    uint64_t entry;
    const char *obstacle = find_entry(probed->file, &probed->function, branches, &entry);
    if (obstacle)
        return refuse_probe(obstacle);
    bool is_go = go_table_frame(&probed->file->go, probe->number, &(struct go_frame){0});
    const char *arguments = is_go ? GO_ARGUMENTS : C_ARGUMENTS STACK_ARGUMENTS;
    AUTO_FREE char *looping = string_format("%s%s", arguments, UNLESS_LOOPING);
    FOR_EACH (branch, branches) {
        if (branch->starts_over) {
            arguments = looping;
            add_site(catalogue, probe, looping, branches, branch, branch->address);
        }
    }
    add_site(catalogue, probe, arguments, NULL, NULL, entry);
    return NULL;
}

static struct error *place(struct catalogue *catalogue, const struct probe *probe)
{
    const struct probed_function *probed = probe->detail;
    if (probed->function.is_chosen_late)
        return refuse_probe("this symbol (an IFUNC) only picks a function when the program starts, "
                            "and that may lie outside its file, as in the kernel's vDSO");
    AUTO_FREE struct branches branches = {0};
    const char *obstacle = find_branches(probed->file, &probed->function, &branches);
    branches.count = obstacle ? 0 : branches.count;
    if (is_same(probe->parts[PART_NAME], "entry"))
        return place_entry(catalogue, probe, &branches);
    FOR_EACH (branch, &branches)
        if (!branch->starts_over)
            add_site(catalogue, probe,
                     branch->test ? RESULTS "__fires = __is_on && __branches();" : RESULTS,
                     &branches, branch, branch->address);
    return obstacle ? refuse_probe(obstacle) : NULL;
}

const struct provider pid_provider = {"", .list = list, .place = place};

// The system calls of 64-bit programs. One program serves all entries and one all returns, so any
// number of probes costs no more to attach than one.
#include "collect/probe/providers/provider.h"

// Calls that are newer than this list are known by their number.
#define FIRST_UNKNOWN 472
#define NUMBER_COUNT 488

static const char *const names[NUMBER_COUNT] = {
#include "system_calls.inc"
};

// Those that older headers lack, from number 451 on.
#define FIRST_RECENT 451
static const char *const recent_names[FIRST_UNKNOWN - FIRST_RECENT] = {
    "cachestat",         "fchmodat2",         "map_shadow_stack", "futex_wake",
    "futex_wait",        "futex_requeue",     "statmount",        "listmount",
    "lsm_get_self_attr", "lsm_set_self_attr", "lsm_list_modules", "mseal",
    "setxattrat",        "getxattrat",        "listxattrat",      "removexattrat",
    "open_tree_attr",    "file_getattr",      "file_setattr",     "listns",
    "rseq_slice_yield",
};

// A command's exec is the first thing that is seen of it.
static const char at_entry[] =
    "__row = __context(8, 8);"
    "__fires = (__is_on || __holds_command && __state() && __row == __EXECVE) && __is_64_bit;"
    "arg0 = __argument(__RDI); arg1 = __argument(__RSI); arg2 = __argument(__RDX);"
    "arg3 = __argument(__R10); arg4 = __argument(__R8); arg5 = __argument(__R9);"
    "__argument(offset) = (int64_t)__register(offset);";

static const char at_return[] = "__row = __register(__CALL_NUMBER);"
                                "__fires = __is_on && __is_64_bit;"
                                "errno = __error_of(__word(8));"
                                "arg0 = errno ? -1 : __word(8); arg1 = arg0;";

static const char *name_of(struct arena *arena, unsigned number)
{
    if (names[number] || number < FIRST_RECENT)
        return names[number];
    return number < FIRST_UNKNOWN ? recent_names[number - FIRST_RECENT]
                                  : keep_format(arena, "number_%u", number);
}

static struct error *list(struct listing *listing)
{
    for (unsigned number = 0; number < NUMBER_COUNT; number++) {
        const char *name = name_of(listing->catalogue->arena, number);
        if (!name)
            continue;
        listing_offer(listing, (struct probe){{"syscall", "", name, "entry"}, .number = number});
        listing_offer(listing, (struct probe){{"syscall", "", name, "return"}, .number = number});
    }
    return NULL;
}

static struct error *place(struct catalogue *catalogue, const struct probe *probe)
{
    bool is_entry = is_same(probe->parts[PART_NAME], "entry");
    struct hook hook = {is_entry ? at_entry : at_return,
                        .program_type = BPF_PROG_TYPE_RAW_TRACEPOINT,
                        .may_sleep = true,
                        .has_own_rows = true,
                        .attach = attach_raw_tracepoint,
                        .target = is_entry ? "sys_enter" : "sys_exit"};
    catalogue_add_site(catalogue, hook, (struct probe_site){probe, probe->number});
    return NULL;
}

const struct provider syscall_provider = {"syscall", .list = list, .place = place};

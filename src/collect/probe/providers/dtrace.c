// BEGIN, END and ERROR.
#include "collect/probe/providers/provider.h"

static const struct {
    const char *name;
    enum firing firing;
    const char *definitions;
} probes[] = {
    {"BEGIN", FIRES_AT_BEGIN, "__fires = 1;"},
    {"END", FIRES_AT_END, "__fires = 1;"},
    {"ERROR", FIRES_ON_ERROR,
     "arg1 = (int64_t)(__fault(0) & 0xffffff) + 1; arg2 = (int64_t)__fault(3);"
     "arg3 = (int64_t)__fault(4); arg4 = (int64_t)__fault(1); arg5 = (int64_t)__fault(2);"},
};

static struct error *list(struct listing *listing)
{
    for (size_t i = 0; i < ARRAY_LENGTH(probes); i++)
        listing_offer(listing,
                      (struct probe){{"dtrace", "", "", probes[i].name}, .number = i, .id = i + 1});
    return NULL;
}

static struct error *place(struct catalogue *catalogue, const struct probe *probe)
{
    struct hook hook = {probes[probe->number].definitions, probes[probe->number].firing,
                        BPF_PROG_TYPE_RAW_TRACEPOINT, .is_rare = true};
    catalogue_add_site(catalogue, hook, (struct probe_site){probe});
    return NULL;
}

const struct provider dtrace_provider = {"dtrace", .list = list, .place = place};

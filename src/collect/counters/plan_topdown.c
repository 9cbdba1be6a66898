// The events behind the top-down analysis. The kernel names most of Intel's in sysfs, with the
// right codes and scales for each model; the others come from the vendors' event lists.
#include "collect/counters/plan.h"

#include "base/buffer.h"
#include "collect/counters/generation.h"

struct input {
    enum count_role role;
    const char *name;
    const char *terms; // NULL if the name is an alias
    double scale;      // to turn it into slots; 0 if it needs none
};

// Each list is one group, and ends with a zeroed input. No group needs more than four general
// counters, so that it fits beside the NMI watchdog.
#define GROUP(...) ((const struct input[]){__VA_ARGS__, {0}})

static struct error *add_group(struct event_list *list, const struct pmu *pmu,
                               const struct input *inputs)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    for (const struct input *input = inputs; input->name; input++)
        buffer_format(&text, "%c%s/%s/", input == inputs ? '{' : ',', pmu->name,
                      input->terms ? input->terms : input->name);
    buffer_add_byte(&text, '}');
    size_t next = list->count;
    TRY(plan_add(list, buffer_string(&text)));
    for (const struct input *input = inputs; input->name; input++) {
        struct event *event = &list->items[next++];
        event->role = input->role;
        event->scale *= input->scale ? input->scale : 1;
        event->name = list->hardware.core_type_count > 1
                          ? hardware_keep(&list->hardware, "%s/%s/", pmu->name, input->name)
                          : input->name;
    }
    return NULL;
}

// Sandy Bridge to Cascade Lake.
static struct error *add_early_intel(struct event_list *list, const struct pmu *pmu)
{
    struct input slots = {ROLE_SLOTS, "topdown-total-slots"};
    TRY(add_group(list, pmu, GROUP(slots, {ROLE_FRONTEND, "topdown-fetch-bubbles"})));
    return add_group(list, pmu,
                     GROUP(slots, {ROLE_RETIRING, "topdown-slots-retired"},
                           {ROLE_ISSUED, "topdown-slots-issued"},
                           {ROLE_RECOVERY, "topdown-recovery-bubbles"}));
}

// Ice Lake and later P-cores, whose categories are read from one register. Slots must lead.
static struct error *add_intel_metrics(struct event_list *list, const struct pmu *pmu,
                                       enum cpu_generation generation)
{
    static const struct input metrics[] = {
        {ROLE_SLOTS, "slots"},
        {ROLE_RETIRING, "topdown-retiring"},
        {ROLE_BAD_SPECULATION, "topdown-bad-spec"},
        {ROLE_FRONTEND, "topdown-fe-bound"},
        {ROLE_BACKEND, "topdown-be-bound"},
        {ROLE_HEAVY, "topdown-heavy-ops"},
        {ROLE_MISPREDICTED, "topdown-br-mispredict"},
        {ROLE_FETCH_LATENCY, "topdown-fetch-lat"},
        {ROLE_MEMORY, "topdown-mem-bound"},
    };
    struct input group[ARRAY_LENGTH(metrics) + 3] = {0}, *next = group;
    for (size_t i = 0; i < ARRAY_LENGTH(metrics); i++)
        if (pmu_has_alias(pmu, metrics[i].name))
            *next++ = metrics[i];
    if (generation == CPU_ICE_LAKE) {
        next[0] = (struct input){ROLE_DROPPED, "int_misc.uop_dropping", "event=0x0d,umask=0x10"};
        next[1] = (struct input){ROLE_CLEARS, "clear-slots", "event=0x0d,umask=1,cmask=1,edge", 5};
    } else if (generation == CPU_ALDER_LAKE || generation == CPU_SAPPHIRE_RAPIDS) {
        next[0] = (struct input){ROLE_DROPPED, "int_misc.uop_dropping", "event=0xad,umask=0x10"};
    }
    return add_group(list, pmu, group);
}

// On Gracemont, Intel takes bad speculation as what the others leave of five slots a cycle.
static struct error *add_intel_e_core(struct event_list *list, const struct pmu *pmu,
                                      enum cpu_generation generation)
{
    struct input slots = {ROLE_SLOTS, "slots", "event=0x3c", 5};
    struct input lost = {ROLE_BAD_SPECULATION, "topdown-bad-spec"};
    return add_group(list, pmu,
                     GROUP(generation == CPU_ALDER_LAKE ? slots : lost,
                           {ROLE_RETIRING, "topdown-retiring"}, {ROLE_FRONTEND, "topdown-fe-bound"},
                           {ROLE_BACKEND, "topdown-be-bound"}));
}

static struct error *add_zen(struct event_list *list, const struct pmu *pmu, double width)
{
    struct input slots = {ROLE_SLOTS, "slots", "event=0x76", width};
    // clang-format off
    TRY(add_group(list, pmu, GROUP(slots,
        {ROLE_FRONTEND, "de_no_dispatch_per_slot.no_ops_from_frontend", "event=0x1a0,umask=0x01"},
        {ROLE_BACKEND, "de_no_dispatch_per_slot.backend_stalls", "event=0x1a0,umask=0x1e"},
        {ROLE_SMT, "de_no_dispatch_per_slot.smt_contention", "event=0x1a0,umask=0x60"})));
    TRY(add_group(list, pmu, GROUP(slots,
        {ROLE_RETIRING, "ex_ret_ops", "event=0xc1"},
        {ROLE_ISSUED, "de_src_op_disp.all", "event=0xaa,umask=0x07"})));
    return add_group(list, pmu, GROUP(
        {ROLE_STALLS, "ex_no_retire.not_complete", "event=0xd6,umask=0x02"},
        {ROLE_LOAD_STALLS, "ex_no_retire.load_not_complete", "event=0xd6,umask=0xa2"}));
    // clang-format on
}

// Adds nothing for a core that has no such events.
static struct error *add_core(struct event_list *list, const struct pmu *pmu)
{
    enum cpu_generation generation = cpu_generation_of(&list->hardware);
    if (generation == CPU_ZEN4 || generation == CPU_ZEN5)
        return add_zen(list, pmu, generation == CPU_ZEN4 ? 6 : 8);
    if (pmu_has_alias(pmu, "topdown-retiring"))
        return pmu_has_alias(pmu, "slots") ? add_intel_metrics(list, pmu, generation)
                                           : add_intel_e_core(list, pmu, generation);
    return pmu_has_alias(pmu, "topdown-recovery-bubbles") ? add_early_intel(list, pmu) : NULL;
}

static struct error *add_traffic(struct event_list *list, const char *controllers,
                                 const char *terms, const char *name)
{
    AUTO_FREE char *text = string_format("%s/%s,name=%s/", controllers, terms, name);
    size_t first = list->count;
    TRY(plan_add(list, text));
    // One with no unit counts transfers of a cache line.
    for (struct event *event = list->items + first; event < list->items + list->count; event++)
        if (!*event->unit)
            event->scale = 64.0 / MIB, event->unit = "MiB";
    return NULL;
}

static struct error *add_memory(struct event_list *list)
{
    static const struct controller {
        const char *name, *reads, *writes;
    } kinds[] = {
        {"uncore_imc", "cas_count_read", "cas_count_write"},
        {"uncore_imc", "data_reads", "data_writes"},
        {"uncore_imc_free_running", "data_read", "data_write"},
        {"amd_umc", "event=0x0a,rdwrmask=1", "event=0x0a,rdwrmask=2"},
    };
    for (const struct controller *kind = kinds; kind < kinds + ARRAY_LENGTH(kinds); kind++) {
        FOR_EACH (pmu, &list->hardware.pmus) {
            if (pmu_answers_to(pmu, kind->name) &&
                (strchr(kind->reads, '=') || pmu_has_alias(pmu, kind->reads))) {
                TRY(add_traffic(list, kind->name, kind->reads, "memory-reads"));
                return add_traffic(list, kind->name, kind->writes, "memory-writes");
            }
        }
    }
    return NULL;
}

struct error *plan_topdown(struct event_list *list)
{
    TRY(plan_add(list, "{cache-references,cache-misses}"));
    if (!list->hardware.core_type_count)
        return error_create("--topdown needs hardware counters, and the kernel finds none here, as "
                            "in most virtual machines; `sonde record` needs none");
    size_t before = list->count;
    FOR_EACH (pmu, &list->hardware.pmus)
        if (pmu->is_core)
            TRY(add_core(list, pmu));
    if (list->count == before)
        return error_create("--topdown finds no events for this CPU: it needs Intel's since Sandy "
                            "Bridge, or AMD's Zen 4 or 5; -d shows the cache and branch rates");
    return add_memory(list);
}

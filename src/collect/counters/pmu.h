// The machine's performance monitoring units, as sysfs describes them.
#pragma once

#include <linux/perf_event.h>

#include "base/arena.h"
#include "base/error.h"
#include "base/vector.h"

struct pmu {
    const char *name, *folder;
    uint32_t type;
    const char *cpus; // like "0-7,16"; NULL for all
    bool is_core, is_uncore;
};

struct hardware {
    const char *sysfs; // NULL for "/sys"
    VECTOR(struct pmu) pmus;
    size_t core_type_count; // 0 without hardware counters, more than 1 on a hybrid CPU
    struct arena texts;
    bool loaded;
};

// Finds the PMUs, once. They are sorted by name, and stay where they are until the deinit.
void hardware_load(struct hardware *hardware);
void hardware_deinit(struct hardware *hardware);
// Text that lives as long as `hardware`.
const char *hardware_keep(struct hardware *hardware, const char *format, ...) PRINTF(2);
const struct pmu *hardware_pmu_of_type(const struct hardware *hardware, uint32_t type);

bool cpu_list_has(const char *list, int cpu);

static inline bool pmu_covers(const struct pmu *pmu, int cpu)
{
    return !pmu->cpus || cpu_list_has(pmu->cpus, cpu);
}

// "uncore_imc_3" answers to that, to "uncore_imc" and to "imc".
bool pmu_answers_to(const struct pmu *pmu, const char *name);
// The file `events/ALIAS SUFFIX`, or NULL. The caller frees it.
char *pmu_read_alias(const struct pmu *pmu, const char *alias, const char *suffix);
bool pmu_has_alias(const struct pmu *pmu, const char *alias);
bool pmu_has_field(const struct pmu *pmu, const char *field);
// Spreads the value over the bits that `format/FIELD` names.
MUST_USE struct error *pmu_set_field(const struct pmu *pmu, const char *field, uint64_t value,
                                     struct perf_event_attr *attr);

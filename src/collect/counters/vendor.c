#include "collect/counters/vendor.h"

#include <ctype.h>
#include <perfmon/pfmlib_perf_event.h>

#include "base/library.h"

#define PFM_FUNCTIONS(X)                                                                           \
    X(pfm_initialize)                                                                              \
    X(pfm_strerror)                                                                                \
    X(pfm_get_pmu_info)                                                                            \
    X(pfm_get_event_next)                                                                          \
    X(pfm_get_event_info) X(pfm_get_event_attr_info) X(pfm_get_os_event_encoding)
DEFINE_LIBRARY(pfm, "libpfm.so.4", "libpfm4", PFM_FUNCTIONS);

// The library that is installed may know more models than its header did.
#define MODEL_LIMIT 4096

struct models {
    VECTOR_FIELDS(pfm_pmu_info_t);
};

// The hardware that libpfm4 recognises here. Intel's architectural events repeat those of the
// model, so they count only where the model is unknown.
static struct error *find_models(struct models *models)
{
    TRY(pfm_load());
    if (pfm.pfm_initialize() != PFM_SUCCESS)
        return NULL;
    pfm_pmu_info_t architectural = {0};
    bool knows_core = false;
    for (int id = PFM_PMU_NONE; id < MODEL_LIMIT; id++) {
        pfm_pmu_info_t model = {.size = sizeof model};
        if (pfm.pfm_get_pmu_info(id, &model) != PFM_SUCCESS || !model.is_present ||
            model.type == PFM_PMU_TYPE_OS_GENERIC)
            continue;
        if (id == PFM_PMU_INTEL_X86_ARCH) {
            architectural = model;
            continue;
        }
        knows_core |= model.type == PFM_PMU_TYPE_CORE;
        vector_push(models, model);
    }
    if (architectural.is_present && !knows_core)
        vector_push(models, architectural);
    return NULL;
}

static int encode(const struct hardware *hardware, const char *name, struct events *parts)
{
    struct perf_event_attr attr = {.size = sizeof attr};
    pfm_perf_encode_arg_t request = {.attr = &attr, .size = sizeof request};
    int status = pfm.pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3 | PFM_PLMH,
                                               PFM_OS_PERF_EVENT, &request);
    if (status != PFM_SUCCESS)
        return status;
    FOR_EACH (part, parts)
        if (part->attr.type == attr.type)
            return status;
    vector_push(parts, {.attr = {.type = attr.type,
                                 .config = attr.config,
                                 .config1 = attr.config1,
                                 .config2 = attr.config2,
                                 .exclude_user = attr.exclude_user,
                                 .exclude_kernel = attr.exclude_kernel},
                        .names_levels = attr.exclude_user || attr.exclude_kernel,
                        .pmu = hardware_pmu_of_type(hardware, attr.type)});
    return status;
}

struct error *vendor_encode(const struct hardware *hardware, const char *name, struct events *parts)
{
    AUTO_FREE struct models models = {0};
    TRY(find_models(&models));
    int failure = PFM_ERR_NOTFOUND;
    FOR_EACH (model, &models) {
        AUTO_FREE char *qualified =
            strstr(name, "::") ? string_copy(name) : string_format("%s::%s", model->name, name);
        int status = encode(hardware, qualified, parts);
        failure = status == PFM_ERR_NOTFOUND ? failure : status;
    }
    // An unknown unit mask is a misspelt name like any other.
    if (parts->count || failure == PFM_ERR_NOTFOUND || failure == PFM_ERR_ATTR)
        return NULL;
    return error_create("%s; `sonde list %.*s` shows its forms", pfm.pfm_strerror(failure),
                        (int)strcspn(name, ".:"), name);
}

static void add_entry(struct hardware *hardware, struct catalogue *catalogue, const char *event,
                      const char *mask, const char *meaning)
{
    char *name = (char *)hardware_keep(hardware, "%s%s%s", event, *mask ? "." : "", mask);
    for (char *at = name; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    vector_push(catalogue, {EVENT_VENDOR, name, .meaning = meaning});
}

static void list_event(struct hardware *hardware, struct catalogue *catalogue, int index)
{
    pfm_event_info_t event = {.size = sizeof event};
    if (pfm.pfm_get_event_info(index, PFM_OS_NONE, &event) != PFM_SUCCESS)
        return;
    size_t before = catalogue->count;
    for (int i = 0; i < event.nattrs; i++) {
        pfm_event_attr_info_t mask = {.size = sizeof mask};
        if (pfm.pfm_get_event_attr_info(index, i, PFM_OS_NONE, &mask) == PFM_SUCCESS &&
            mask.type == PFM_ATTR_UMASK)
            add_entry(hardware, catalogue, event.name, mask.name, mask.desc);
    }
    if (catalogue->count == before)
        add_entry(hardware, catalogue, event.name, "", event.desc);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const struct catalogue_entry *)a)->name,
                  ((const struct catalogue_entry *)b)->name);
}

struct error *vendor_list(struct hardware *hardware, struct catalogue *catalogue)
{
    AUTO_FREE struct models models = {0};
    TRY(find_models(&models));
    AUTO_FREE struct catalogue found = {0};
    FOR_EACH (model, &models)
        for (int index = model->first_event; index >= 0; index = pfm.pfm_get_event_next(index))
            list_event(hardware, &found, index);
    // Core types, and the many units of an uncore, share names.
    vector_sort(&found, compare_names);
    FOR_EACH (entry, &found)
        if (entry == found.items || compare_names(entry, entry - 1) != 0)
            vector_push(catalogue, *entry);
    return NULL;
}

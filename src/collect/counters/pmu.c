#include "collect/counters/pmu.h"

#include <ctype.h>
#include <fcntl.h>

#include "base/file.h"
#include "base/text.h"
#include "collect/counters/folder.h"

const char *hardware_keep(struct hardware *hardware, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = string_vformat(format, arguments);
    va_end(arguments);
    return arena_copy_text(&hardware->texts, text, strlen(text));
}

static void add_pmu(struct hardware *hardware, const char *devices, const char *name)
{
    struct pmu pmu = {.folder = hardware_keep(hardware, "%s/%s", devices, name)};
    AUTO_FREE char *type = file_read_text("%s/type", pmu.folder);
    AUTO_FREE char *cores = file_read_text("%s/cpus", pmu.folder);
    AUTO_FREE char *sockets = cores ? NULL : file_read_text("%s/cpumask", pmu.folder);
    if (!type || (cores && !*cores))
        return;
    pmu.name = path_base_name(pmu.folder);
    pmu.type = strtoul(type, NULL, 10);
    pmu.is_core = cores || strcmp(name, "cpu") == 0;
    pmu.is_uncore = sockets && !pmu.is_core;
    if (cores || pmu.is_uncore)
        pmu.cpus = hardware_keep(hardware, "%s", cores ? cores : sockets);
    hardware->core_type_count += pmu.is_core;
    vector_push(&hardware->pmus, pmu);
}

void hardware_load(struct hardware *hardware)
{
    if (hardware->loaded)
        return;
    hardware->loaded = true;
    hardware->sysfs = hardware->sysfs ? hardware->sysfs : "/sys";
    AUTO_FREE char *devices = string_format("%s/bus/event_source/devices", hardware->sysfs);
    CLEANUP(folder_deinit) struct folder names = folder_list(AT_FDCWD, "%s", devices);
    FOR_EACH (name, &names)
        add_pmu(hardware, devices, *name);
}

void hardware_deinit(struct hardware *hardware)
{
    vector_deinit(&hardware->pmus);
    arena_deinit(&hardware->texts);
}

const struct pmu *hardware_pmu_of_type(const struct hardware *hardware, uint32_t type)
{
    FOR_EACH (pmu, &hardware->pmus)
        if (pmu->type == type)
            return pmu;
    return NULL;
}

// Steps through a list like "0-7,16".
static bool next_range(const char **list, unsigned long *first, unsigned long *last)
{
    if (!isdigit((unsigned char)**list))
        return false;
    char *end;
    *first = *last = strtoul(*list, &end, 10);
    if (*end == '-')
        *last = strtoul(end + 1, &end, 10);
    *list = end + (*end == ',');
    return true;
}

bool cpu_list_has(const char *list, int cpu)
{
    for (unsigned long first, last; next_range(&list, &first, &last);)
        if ((unsigned long)cpu >= first && (unsigned long)cpu <= last)
            return true;
    return false;
}

static bool is_instance_of(const char *instance, const char *name)
{
    if (!text_starts_with(instance, name))
        return false;
    const char *rest = instance + strlen(name);
    return !*rest || (*rest == '_' && !rest[1 + strspn(rest + 1, "0123456789")]);
}

bool pmu_answers_to(const struct pmu *pmu, const char *name)
{
    return is_instance_of(pmu->name, name) || (text_starts_with(pmu->name, "uncore_") &&
                                               is_instance_of(pmu->name + strlen("uncore_"), name));
}

char *pmu_read_alias(const struct pmu *pmu, const char *alias, const char *suffix)
{
    // Names with a dot are an alias's scale, unit and so on.
    return strpbrk(alias, "./") ? NULL
                                : file_read_text("%s/events/%s%s", pmu->folder, alias, suffix);
}

bool pmu_has_alias(const struct pmu *pmu, const char *alias)
{
    AUTO_FREE char *definition = pmu_read_alias(pmu, alias, "");
    return definition;
}

static char *read_format(const struct pmu *pmu, const char *field)
{
    return strchr(field, '/') ? NULL : file_read_text("%s/format/%s", pmu->folder, field);
}

bool pmu_has_field(const struct pmu *pmu, const char *field)
{
    AUTO_FREE char *format = read_format(pmu, field);
    return format;
}

static struct error *explain_unknown_field(const struct pmu *pmu, const char *field)
{
    CLEANUP(folder_deinit) struct folder fields = folder_list(AT_FDCWD, "%s/format", pmu->folder);
    CLEANUP(buffer_deinit) struct buffer known = {0};
    FOR_EACH (name, &fields)
        buffer_format(&known, "%s, ", *name);
    return error_create("%s has no event or term '%s'; its terms are %sconfig, config1, config2, "
                        "name, period and freq, and `sonde list %s/` shows its events",
                        pmu->name, field, buffer_string(&known), pmu->name);
}

struct error *pmu_set_field(const struct pmu *pmu, const char *field, uint64_t value,
                            struct perf_event_attr *attr)
{
    AUTO_FREE char *format = read_format(pmu, field);
    if (!format)
        return explain_unknown_field(pmu, field);
    __u64 *word = text_starts_with(format, "config:")    ? &attr->config
                  : text_starts_with(format, "config1:") ? &attr->config1
                  : text_starts_with(format, "config2:") ? &attr->config2
                                                         : NULL;
    if (!word)
        return error_create("%s lies in '%s', which sonde cannot set", field, format);
    const char *ranges = strchr(format, ':') + 1;
    unsigned width = 0;
    for (unsigned long first, last; next_range(&ranges, &first, &last);)
        for (unsigned long bit = first; bit <= last && bit < 64; bit++, width++, value >>= 1)
            *word = (*word & ~(UINT64_C(1) << bit)) | (value & 1) << bit;
    return value ? error_create("the value of %s does not fit its %u bits", field, width) : NULL;
}

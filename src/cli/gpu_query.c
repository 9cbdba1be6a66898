#include "cli/gpu_query.h"

#include <strings.h>

#include "base/text.h"
#include "cli/options.h"
#include "collect/system/gpus.h"

// People copy lists from a header, which has a space after each comma.
static char *next_word(char **rest)
{
    return strtok_r(*rest, ", ", rest);
}

static struct error *unknown_field(const struct gpu_field *fields, const char *name)
{
    CLEANUP(buffer_deinit) struct buffer known = {0};
    for (const struct gpu_field *field = fields; field->name; field++) {
        if (text_distance(field->name, name) <= 2)
            return error_create("there is no field '%s'; did you mean %s?", name, field->name);
        buffer_format(&known, "%s%s", known.count ? ", " : "", field->name);
    }
    return error_create("there is no field '%s'; there are %s", name, buffer_string(&known));
}

struct error *gpu_query_parse(struct gpu_query *query, const char *fields, const char *format)
{
    const struct gpu_field *known = query->is_of_processes ? gpu_process_fields : gpu_fields;
    AUTO_FREE char *names = string_copy(fields), *forms = string_copy(format ? format : "");
    for (char *rest = names, *name; (name = next_word(&rest));) {
        vector_push(&query->fields, gpu_field_find(known, name));
        if (!*vector_last(&query->fields))
            return unknown_field(known, name);
    }
    for (char *rest = forms, *form; (form = next_word(&rest));) {
        if (strcmp(form, "noheader") == 0)
            query->omits_header = true;
        else if (strcmp(form, "nounits") == 0)
            query->omits_units = true;
        else if (strcmp(form, "csv") != 0)
            return error_create("--format takes csv, noheader and nounits, not '%s'", form);
    }
    return query->fields.count ? NULL : unknown_field(known, fields);
}

uint64_t gpu_query_wants(const struct gpu_query *query)
{
    uint64_t wanted = query->is_of_processes ? GPU_WANT_PROCESSES : 0;
    FOR_EACH (field, &query->fields)
        if (gpu_field_has_figure(*field))
            wanted |= GPU_WANT((*field)->figure);
    return wanted;
}

// The bus's domain has eight digits here, but four or none in lspci.
static bool is_on_bus(const struct gpu_figures *gpu, const char *name)
{
    size_t length = strlen(name), whole = strlen(gpu->bus_id);
    return strchr(name, ':') && length <= whole && strspn(gpu->bus_id, "0:") >= whole - length &&
           strcasecmp(gpu->bus_id + whole - length, name) == 0;
}

static const struct gpu_figures *find_gpu(const struct gpu_reading *reading, const char *name)
{
    uint64_t index;
    if (parse_count(name, &index) && index < reading->gpus.count)
        return &reading->gpus.items[index];
    FOR_EACH (gpu, &reading->gpus)
        if (strcmp(gpu->uuid, name) == 0 || strcmp(gpu->serial, name) == 0 || is_on_bus(gpu, name))
            return gpu;
    return NULL;
}

struct error *gpu_choose(const struct gpu_reading *reading, const char *names,
                         struct numbers *indices)
{
    if (!reading->gpus.count)
        return error_create("the NVIDIA driver has no GPU; `lspci -d 10de:` lists the cards");
    AUTO_FREE char *list = string_copy(names ? names : "");
    for (char *rest = list, *name; (name = next_word(&rest));) {
        const struct gpu_figures *gpu = find_gpu(reading, name);
        if (!gpu)
            return error_create("there is no GPU '%s'; `sonde gpu -L` lists them", name);
        vector_push(indices, (int)gpu->index);
    }
    bool is_all = !indices->count;
    for (size_t index = 0; is_all && index < reading->gpus.count; index++)
        vector_push(indices, (int)index);
    return NULL;
}

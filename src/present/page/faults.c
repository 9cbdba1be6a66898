// The target's errors.
#include "analyse/faults.h"
#include "present/page/packing.h"
#include "present/units.h"

#define MOST_FAULTS 1000
#define MOST_FRAMES 200

static void pack_stack(struct packing *packing, const char *title, stack_id stack)
{
    const struct stack *stacks = packing->profile->stacks.items;
    struct json *json = &packing->packet->json;
    json_begin_object(json, NULL);
    packet_text(packing->packet, "title", title);
    json_begin_array(json, "frames");
    for (size_t depth = 0; stack && depth < MOST_FRAMES; stack = stacks[stack].caller, depth++)
        json_integer(json, NULL, stacks[stack].frame);
    json_end_array(json);
    json_bool(json, "isCut", stack);
    json_end_object(json);
}

static void pack_fault(struct packing *packing, const struct fault *fault)
{
    const struct profile *profile = packing->profile;
    struct json *json = &packing->packet->json;
    CLEANUP(buffer_deinit) struct buffer detail = {0};
    if (fault->weight.metric) {
        metric_id metric = fault->weight.metric;
        buffer_format(&detail, "%s=", profile_text(profile, profile->metrics.items[metric].name));
        units_value(&detail, profile, metric, fault->weight.value);
    }
    packing_describe(&detail, profile, fault->attributes);
    json_begin_object(json, NULL);
    packet_text(packing->packet, "kind", profile_text(profile, fault->key.kind));
    packet_text(packing->packet, "detail", buffer_string(&detail));
    json_integer(json, "count", (int64_t)fault->count);
    json_begin_array(json, "stacks");
    pack_stack(packing, "", fault->key.stack);
    for (attribute_id id = fault->attributes; id; id = profile->attributes.items[id].next) {
        const struct attribute *attribute = &profile->attributes.items[id];
        if (attribute->type == ATTRIBUTE_STACK)
            pack_stack(packing, profile_text(profile, attribute->key), attribute->stack);
    }
    json_end_array(json);
    json_end_object(json);
}

struct error *pack_faults(struct packing *packing)
{
    AUTO_FREE struct faults faults = {0};
    TRY(faults_sum(&faults, packing->profile, packing->selection));
    json_begin_array(&packing->packet->json, "faults");
    for (size_t row = 0; row < MIN(faults.count, MOST_FAULTS); row++)
        pack_fault(packing, &faults.items[row]);
    json_end_array(&packing->packet->json);
    if (faults.count > MOST_FAULTS)
        packing_omit(packing, "`sonde report` lists them all",
                     "the page holds only the first %d of %zu distinct errors", MOST_FAULTS,
                     faults.count);
    return NULL;
}

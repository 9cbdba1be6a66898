#include "collect/counters/catalogue.h"

#include <ctype.h>
#include <fcntl.h>

#include "base/buffer.h"
#include "base/text.h"
#include "collect/counters/generic.h"
#include "collect/counters/tracefs.h"
#include "collect/counters/vendor.h"

#define MAX_SUGGESTIONS 3
#define MAX_COMPARED_LENGTH 200

static void add_generic(struct catalogue *catalogue, enum event_kind kind, uint32_t type)
{
    for (const struct generic_event *event = generic_events; event->name; event++)
        if (event->type == type)
            vector_push(catalogue,
                        {kind, event->name, kind == EVENT_CACHE ? NULL : event->other_name,
                         event->meaning});
}

static void add_aliases(struct catalogue *catalogue, struct hardware *hardware,
                        const struct pmu *pmu)
{
    CLEANUP(folder_deinit) struct folder aliases = folder_list(AT_FDCWD, "%s/events", pmu->folder);
    FOR_EACH (alias, &aliases) {
        AUTO_FREE char *terms = pmu_read_alias(pmu, *alias, "");
        if (terms)
            vector_push(catalogue, {EVENT_PMU, hardware_keep(hardware, "%s/%s/", pmu->name, *alias),
                                    .meaning = hardware_keep(hardware, "%s", terms)});
    }
}

static struct error *add_tracepoints(struct catalogue *catalogue, struct hardware *hardware)
{
    AUTO_CLOSE int tracefs = -1;
    TRY(tracefs_open(hardware->sysfs, &tracefs));
    CLEANUP(folder_deinit) struct folder names = tracefs_match(tracefs, "*");
    FOR_EACH (name, &names)
        vector_push(catalogue, {EVENT_TRACEPOINT, hardware_keep(hardware, "%s", *name)});
    return NULL;
}

struct error *catalogue_add(struct catalogue *catalogue, struct hardware *hardware,
                            enum event_kind kind)
{
    hardware_load(hardware);
    switch (kind) {
    case EVENT_HARDWARE:
        add_generic(catalogue, kind, PERF_TYPE_HARDWARE);
        return NULL;
    case EVENT_SOFTWARE:
        add_generic(catalogue, kind, PERF_TYPE_SOFTWARE);
        add_generic(catalogue, kind, EVENT_TYPE_TIME);
        return NULL;
    case EVENT_CACHE:
        add_generic(catalogue, kind, PERF_TYPE_HW_CACHE);
        return NULL;
    case EVENT_PMU:
        FOR_EACH (pmu, &hardware->pmus)
            add_aliases(catalogue, hardware, pmu);
        return NULL;
    case EVENT_VENDOR:
        return vendor_list(hardware, catalogue);
    default:
        return add_tracepoints(catalogue, hardware);
    }
}

struct suggestion {
    size_t distance, order;
    const char *name;
};

static int compare_suggestions(const void *left, const void *right)
{
    const struct suggestion *a = left, *b = right;
    return a->distance != b->distance ? COMPARE(a->distance, b->distance)
                                      : COMPARE(a->order, b->order);
}

static char *lower_case(const char *text)
{
    char *copy = string_format("%.*s", MAX_COMPARED_LENGTH, text);
    for (char *at = copy; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return copy;
}

// A name that holds the word, as "sched:sched_switch" holds "sched_switch", is near too.
static size_t distance_between(const char *word, const char *name)
{
    AUTO_FREE char *known = lower_case(name);
    size_t distance = text_distance(word, known);
    return strlen(word) >= 4 && strstr(known, word) ? MIN(distance, 2) : distance;
}

struct error *catalogue_explain_unknown(struct hardware *hardware, const char *name)
{
    AUTO_FREE struct catalogue catalogue = {0};
    for (enum event_kind kind = 0; kind < EVENT_KIND_COUNT; kind++)
        error_destroy(catalogue_add(&catalogue, hardware, kind));
    AUTO_FREE char *word = lower_case(name);
    AUTO_VECTOR(struct suggestion) near = {0};
    FOR_EACH (entry, &catalogue) {
        size_t distance = distance_between(word, entry->name);
        if (distance <= 1 + strlen(word) / 5)
            vector_push(&near, {distance, near.count, entry->name});
    }
    vector_sort(&near, compare_suggestions);

    CLEANUP(buffer_deinit) struct buffer names = {0};
    for (size_t i = 0; i < MIN(near.count, MAX_SUGGESTIONS); i++)
        if (near.items[i].distance <= near.items[0].distance + 1)
            buffer_format(&names, "%s%s", i ? " or " : "", near.items[i].name);
    struct error *error = error_create("there is no event '%s'", name);
    return near.count ? error_advise(error, "did you mean %s?", buffer_string(&names))
                      : error_advise(error, "`sonde list` shows what this machine has");
}

#include "collect/counters/resolve.h"

#include <errno.h>
#include <linux/hw_breakpoint.h>

#include "base/buffer.h"
#include "base/text.h"
#include "collect/counters/terms.h"
#include "collect/counters/tracefs.h"
#include "collect/counters/vendor.h"

// A part for each core type, or one that the kernel will refuse where there is none.
static void add_core_parts(const struct hardware *hardware, struct events *parts)
{
    FOR_EACH (pmu, &hardware->pmus)
        if (pmu->is_core)
            vector_push(parts, {.attr.type = pmu->type, .pmu = pmu});
    if (!parts->count)
        vector_push(parts, {.attr.type = PERF_TYPE_RAW});
}

static bool find_generic(const struct hardware *hardware, const char *name, struct events *parts)
{
    const struct generic_event *generic = generic_event_find(name);
    if (!generic)
        return false;
    if (generic_event_needs_core(generic))
        add_core_parts(hardware, parts);
    else
        vector_push(parts, {0});
    FOR_EACH (part, parts) {
        event_set_generic(part, hardware, generic);
        if (text_ends_with(generic->name, "-clock"))
            part->scale = 1e-6, part->unit = "msec";
        else if (generic->type == EVENT_TYPE_TIME)
            part->unit = "ns";
    }
    return true;
}

static bool find_raw(const struct hardware *hardware, const char *name, struct events *parts)
{
    __u64 config = 0;
    if (!parse_raw_event(name, &config))
        return false;
    add_core_parts(hardware, parts);
    FOR_EACH (part, parts)
        part->attr.config = config;
    return true;
}

static bool find_pmus(const struct hardware *hardware, const char *name, struct events *parts)
{
    FOR_EACH (pmu, &hardware->pmus)
        if (pmu_answers_to(pmu, name))
            vector_push(parts, {.attr.type = pmu->type, .pmu = pmu});
    return parts->count;
}

static struct error *find_alias(struct hardware *hardware, const char *name, struct events *parts)
{
    FOR_EACH (pmu, &hardware->pmus) {
        if (!pmu_has_alias(pmu, name))
            continue;
        vector_push(parts, {.attr.type = pmu->type, .pmu = pmu});
        TRY(terms_apply(hardware, name, vector_last(parts)));
    }
    return NULL;
}

// "ADDRESS[/LENGTH][:ACCESS]"
static struct error *find_breakpoint(const char *text, struct events *parts)
{
    struct perf_event_attr attr = {.type = PERF_TYPE_BREAKPOINT};
    char *end;
    attr.bp_addr = strtoull(text, &end, 0);
    bool has_address = end != text, has_length = *end == '/';
    attr.bp_len = has_length ? strtoull(end + 1, &end, 10) : 0;
    const char *access = *end == ':' ? end + 1 : *end ? "?" : "rw";
    if (!has_address || !*access || access[strspn(access, "rwx")])
        return error_create("a breakpoint is written mem:ADDRESS[/LENGTH][:r|w|rw|x]");
    attr.bp_type = (strchr(access, 'r') ? HW_BREAKPOINT_R : 0) |
                   (strchr(access, 'w') ? HW_BREAKPOINT_W : 0) |
                   (strchr(access, 'x') ? HW_BREAKPOINT_X : 0);
    if (!has_length)
        attr.bp_len = attr.bp_type == HW_BREAKPOINT_X ? sizeof(long) : HW_BREAKPOINT_LEN_4;
    if (!attr.bp_len || attr.bp_len > HW_BREAKPOINT_LEN_8)
        return error_create("a breakpoint is 1 to 8 bytes long");
    vector_push(parts, {attr});
    return NULL;
}

static struct error *find_tracepoints(struct hardware *hardware, const char *pattern,
                                      struct events *parts)
{
    AUTO_CLOSE int tracefs = -1;
    TRY(tracefs_open(hardware->sysfs, &tracefs));
    bool is_pattern = strpbrk(pattern, "*?[");
    CLEANUP(folder_deinit) struct folder names = {0};
    if (is_pattern)
        names = tracefs_match(tracefs, pattern);
    else
        vector_push(&names, string_copy(pattern));
    FOR_EACH (name, &names) {
        struct event part = {.attr.type = PERF_TYPE_TRACEPOINT, .origin = parts->count};
        OWNED(error) *failure = tracefs_id(tracefs, *name, &part.attr.config);
        if (failure && failure->code != ENOENT && failure->code != ENOTDIR)
            return TAKE(failure);
        part.name = is_pattern ? hardware_keep(hardware, "%s", *name) : NULL;
        if (!failure)
            vector_push(parts, part);
    }
    return NULL;
}

// Adds nothing for a name that is unknown.
static struct error *find_event(struct hardware *hardware, const char *name, struct events *parts)
{
    if (find_generic(hardware, name, parts) || find_raw(hardware, name, parts))
        return NULL;
    if (text_starts_with(name, "mem:"))
        return find_breakpoint(name + strlen("mem:"), parts);
    // libpfm4 also writes "EVENT:MASK", so it has a say even if tracefs cannot be read.
    bool like_tracepoint = strchr(name, ':') && !strstr(name, "::");
    OWNED(error) *failure = like_tracepoint ? find_tracepoints(hardware, name, parts)
                                            : find_alias(hardware, name, parts);
    if (parts->count)
        return TAKE(failure);
    failure = error_first(failure, vendor_encode(hardware, name, parts));
    return parts->count ? NULL : TAKE(failure);
}

static struct error *explain_unknown_pmu(const struct hardware *hardware, const char *name)
{
    CLEANUP(buffer_deinit) struct buffer known = {0};
    FOR_EACH (pmu, &hardware->pmus)
        buffer_format(&known, "%s%s", known.count ? ", " : "", pmu->name);
    return error_create("there is no event or PMU '%s'; this machine's PMUs are: %s", name,
                        known.count ? buffer_string(&known) : "none");
}

struct error *event_resolve(struct hardware *hardware, const char *name, const char *terms,
                            struct events *parts)
{
    hardware_load(hardware);
    if (!terms || !find_pmus(hardware, name, parts))
        TRY(error_wrap(find_event(hardware, name, parts), "event '%s'", name));
    if (!parts->count)
        return terms ? explain_unknown_pmu(hardware, name)
                     : catalogue_explain_unknown(hardware, name);
    FOR_EACH (part, parts) {
        if (terms)
            TRY(error_wrap(terms_apply(hardware, terms, part), "event '%s/%s/'", name, terms));
        part->attr.size = sizeof part->attr;
        part->scale = part->scale > 0 ? part->scale : 1;
        part->unit = part->unit ? part->unit : "";
    }
    return NULL;
}

// The outer syntax: lists, groups and modifiers.
#include "collect/counters/events.h"

#include "base/text.h"
#include "collect/counters/generic.h"
#include "collect/counters/resolve.h"

#define MODIFIERS "ukhGHIpPDeSW"
#define MAX_PRECISION 3

static bool are_modifiers(const char *text)
{
    return *text && !text[strspn(text, MODIFIERS)];
}

// Each of these families names what to count, and so leaves out its other members.
static void choose_levels(struct event *event, const char *modifiers)
{
    if (strpbrk(modifiers, "ukh")) {
        event->names_levels = true;
        event->attr.exclude_user = !strchr(modifiers, 'u');
        event->attr.exclude_kernel = !strchr(modifiers, 'k');
        event->attr.exclude_hv = !strchr(modifiers, 'h');
    }
    if (strpbrk(modifiers, "GH")) {
        event->attr.exclude_guest = !strchr(modifiers, 'G');
        event->attr.exclude_host = !strchr(modifiers, 'H');
    }
}

static struct error *apply_modifiers(struct event *event, const char *modifiers)
{
    unsigned precision = 0;
    for (const char *letter = modifiers; *letter; letter++) {
        if (!strchr(MODIFIERS, *letter))
            return error_create("'%c' is none of the modifiers " MODIFIERS, *letter);
        precision += *letter == 'p';
    }
    if (precision > MAX_PRECISION)
        return error_create("the highest precision is ppp");
    choose_levels(event, modifiers);
    event->most_precise = strchr(modifiers, 'P');
    event->weak_group = strchr(modifiers, 'W');
    event->attr.precise_ip = event->most_precise ? MAX_PRECISION : precision;
    event->attr.exclude_idle = !!strchr(modifiers, 'I');
    event->attr.pinned = !!strchr(modifiers, 'D');
    event->attr.exclusive = !!strchr(modifiers, 'e');
    return NULL;
}

static bool starts_breakpoint(const char *start, const char *at)
{
    return (at == start || strchr("{, ", at[-1])) && text_starts_with(at, "mem:");
}

// Cuts the next item off a list, at a comma that is outside braces, slashes and quotes.
static char *next_item(char **list)
{
    if (!*list)
        return NULL;
    char *item = *list + strspn(*list, " \t\r\n"), *end = item;
    bool in_group = false, in_terms = false, quoted = false, in_breakpoint = false;
    for (; *end && (*end != ',' || in_group || in_terms || quoted); end++) {
        quoted ^= *end == '\'';
        if (quoted)
            continue;
        // A breakpoint's slash has no partner.
        in_breakpoint = *end != ',' && (in_breakpoint || starts_breakpoint(item, end));
        in_terms ^= *end == '/' && !in_breakpoint;
        in_group = *end == '{' || (in_group && *end != '}');
    }
    *list = *end ? end + 1 : NULL;
    while (end > item && strchr(" \t\r\n", end[-1]))
        end--;
    *end = '\0';
    return item;
}

struct written_event {
    const char *name, *terms, *modifiers;
};

// "NAME[:MODIFIERS]" or "NAME/TERMS/[MODIFIERS]"
static struct error *split_event(char *text, struct written_event *written)
{
    *written = (struct written_event){text, .modifiers = ""};
    char *slash = strchr(text, '/'), *last_slash = strrchr(text, '/'), *colon = strrchr(text, ':');
    if (slash && !text_starts_with(text, "mem:")) {
        if (slash == last_slash)
            return error_create("event '%s' lacks its closing slash", text);
        *slash = *last_slash = '\0';
        written->terms = slash + 1;
        written->modifiers = last_slash + 1 + (last_slash[1] == ':');
    } else if (colon) {
        *colon = '\0';
        if (are_modifiers(colon + 1) || generic_event_find(text))
            written->modifiers = colon + 1;
        else
            *colon = ':';
    }
    return NULL;
}

static struct error *parse_event(struct event_list *list, const char *text,
                                 const char *group_modifiers, struct events *members)
{
    if (!*text)
        return error_create("an event's name is missing: is there a comma too many?");
    if (strpbrk(text, "{}"))
        return error_create("event '%s' has a stray brace; groups do not nest", text);
    AUTO_FREE char *copy = string_copy(text);
    struct written_event written;
    TRY(split_event(copy, &written));
    AUTO_FREE struct events parts = {0};
    TRY(event_resolve(&list->hardware, written.name, written.terms, &parts));

    AUTO_FREE char *modifiers = string_format("%s%s", written.modifiers, group_modifiers);
    bool needs_colon = *group_modifiers && !*written.modifiers && !written.terms;
    const char *name =
        hardware_keep(&list->hardware, "%s%s%s", text, needs_colon ? ":" : "", group_modifiers);
    size_t first_origin = list->origin_count;
    FOR_EACH (part, &parts) {
        TRY(error_wrap(apply_modifiers(part, modifiers), "event '%s'", name));
        part->name = part->name ? part->name : name;
        part->origin += first_origin;
        list->origin_count = part->origin + 1;
        vector_push(members, *part);
    }
    return NULL;
}

// The PMU that keeps an event to some CPUs, if any.
static const struct pmu *binding_of(const struct event *event)
{
    return event->pmu && event->pmu->cpus ? event->pmu : NULL;
}

static bool can_share_group(const struct hardware *hardware, const struct event *a,
                            const struct event *b)
{
    if (hardware->core_type_count <= 1 && !event_is_uncore(a) && !event_is_uncore(b))
        return true;
    return binding_of(a) == binding_of(b);
}

// A group cannot span PMUs, so it becomes one group for each.
static void add_groups(struct event_list *list, struct events *members)
{
    while (members->count) {
        struct event first = members->items[0];
        size_t leader = list->count, left = 0;
        FOR_EACH (member, members) {
            if (!can_share_group(&list->hardware, &first, member)) {
                members->items[left++] = *member;
                continue;
            }
            member->leader = leader;
            // The kernel takes these from the leader alone.
            if (list->count != leader)
                member->attr.pinned = member->attr.exclusive = false;
            vector_push(list, *member);
        }
        members->count = left;
    }
}

static struct error *parse_group(struct event_list *list, char *text)
{
    char *close = strrchr(text, '}');
    if (!close)
        return error_create("the group '%s' lacks its closing brace", text);
    *close = '\0';
    const char *modifiers = close + 1 + (close[1] == ':');
    AUTO_FREE struct events members = {0};
    for (char *rest = text + 1, *item; (item = next_item(&rest));)
        TRY(parse_event(list, item, modifiers, &members));
    add_groups(list, &members);
    return NULL;
}

static struct error *parse_lone_event(struct event_list *list, const char *text)
{
    AUTO_FREE struct events parts = {0};
    TRY(parse_event(list, text, "", &parts));
    FOR_EACH (part, &parts) {
        part->leader = list->count;
        vector_push(list, *part);
    }
    return NULL;
}

struct error *event_list_parse(struct event_list *list, const char *text)
{
    AUTO_FREE char *copy = string_copy(text);
    for (char *rest = copy, *item; (item = next_item(&rest));)
        TRY(*item == '{' ? parse_group(list, item) : parse_lone_event(list, item));
    return NULL;
}

void event_list_deinit(struct event_list *list)
{
    vector_deinit(list);
    hardware_deinit(&list->hardware);
}

// Any of the kernel's tracepoints, as tracepoint:SYSTEM::NAME, with the fields of its format.
#include "base/text.h"
#include "collect/counters/tracefs.h"
#include "collect/probe/providers/provider.h"

static struct error *list(struct listing *listing)
{
    int tracefs;
    TRY(catalogue_tracefs(listing->catalogue, &tracefs));
    const char *system = listing->pattern[PART_MODULE];
    AUTO_FREE char *pattern = string_format("%s:*", *system ? system : "*");
    CLEANUP(folder_deinit) struct folder names = tracefs_match(tracefs, pattern);
    FOR_EACH (full_name, &names) {
        char *name = keep_format(listing->catalogue->arena, "%s", *full_name);
        system = strsep(&name, ":");
        listing_offer(listing, (struct probe){{"tracepoint", system, "", name}});
    }
    return NULL;
}

static struct error *attach(const struct hook *hook, int program_fd, struct numbers *fds)
{
    // The program runs on every CPU, whichever the event is opened on.
    struct perf_event_attr event = {PERF_TYPE_TRACEPOINT, .config = hook->number};
    return attach_perf_event(event, (struct perf_place){-1, 0}, hook->sites.items, program_fd, fds);
}

static bool is_word(struct tracepoint_field place)
{
    return place.size <= 8 && __builtin_popcount(place.size) == 1 && place.offset % place.size == 0;
}

// Returns the field as a number: its value, or else its address.
static const char *spell_number(struct arena *arena, const struct tracepoint_declaration *field)
{
    struct tracepoint_field place = field->place;
    if (text_starts_with(field->type, "__data_loc"))
        return keep_format(arena, "(__context_address() + __context(%u, 2))", place.offset);
    if (text_starts_with(field->type, "__rel_loc"))
        return keep_format(arena, "(__context_address() + %u + __context(%u, 2))", place.offset + 4,
                           place.offset);
    if (field->is_array || !is_word(place))
        return keep_format(arena, "(__context_address() + %u)", place.offset);
    return keep_format(arena, "(%sint%u_t)__context(%u, %u)", field->is_signed ? "" : "u",
                       8 * place.size, place.offset, place.size);
}

static const char *spell_typed(struct arena *arena, const struct tracepoint_declaration *field,
                               const char *number)
{
    const char *type = field->type + (text_starts_with(field->type, "const ") ? 6 : 0);
    if (field->is_array && is_same(type, "char"))
        return keep_format(arena, "__kernel_string(%s, %u)", number, field->place.size);
    if (text_ends_with(type, "_loc char[]"))
        return keep_format(arena, "stringof(%s)", number);
    if (field->is_array || text_ends_with(type, "[]") || !is_word(field->place))
        return keep_format(arena, "(uint8_t *)%s", number);
    bool is_typed = text_starts_with(type, "struct ") || text_starts_with(type, "char ");
    if (is_typed && text_ends_with(type, " *") && !strchr(type, '('))
        return keep_format(arena, "(%s)%s", type, number);
    return number;
}

static struct error *place(struct catalogue *catalogue, const struct probe *probe)
{
    struct arena *arena = catalogue->arena;
    const char *name =
        keep_format(arena, "%s:%s", probe->parts[PART_MODULE], probe->parts[PART_NAME]);
    CLEANUP(buffer_deinit) struct buffer format = {0}, definitions = {0};
    __u64 id;
    TRY(tracefs_id(catalogue->tracefs, name, &id));
    TRY(tracefs_format(catalogue->tracefs, name, &format));
    struct tracepoint_declaration field;
    unsigned index = 0;
    for (char *rest = (char *)buffer_string(&format); tracefs_next_field(&rest, &field);) {
        if (text_starts_with(field.name, "common_") || is_same(field.name, "__syscall_nr") ||
            strpbrk(field.name, "*[]()"))
            continue;
        const char *number = spell_number(arena, &field),
                   *typed = spell_typed(arena, &field, number);
        buffer_format(&definitions, "arg%u = (int64_t)%s; args.%u = %s; args.%s = %s;", index,
                      number, index, typed, field.name, typed);
        index++;
    }
    struct hook hook = {buffer_string(&definitions), .program_type = BPF_PROG_TYPE_TRACEPOINT,
                        .attach = attach, .target = name, .number = id};
    catalogue_add_site(catalogue, hook, (struct probe_site){probe});
    return NULL;
}

const struct provider tracepoint_provider = {"tracepoint", true, list, place};

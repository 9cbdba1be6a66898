#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>

#include "base/text.h"
#include "collect/counters/tracefs.h"
#include "collect/probe/providers/provider.h"

#define NEAR_MATCHES 4

static const struct provider *const providers[] = {
    &dtrace_provider,     &profile_provider, &syscall_provider, &stable_provider,
    &tracepoint_provider, &fbt_provider,     &pid_provider,     &usdt_provider,
};

struct error *refuse_probe(const char *obstacle)
{
    struct error *error = error_create("%s", obstacle);
    error->code = ENOTSUP;
    return error;
}

size_t split_process(const char *provider, pid_t *pid)
{
    size_t length = strlen(provider);
    while (length && isdigit((unsigned char)provider[length - 1]))
        length--;
    unsigned long number = strtoul(provider + length, NULL, 10);
    *pid = (pid_t)MIN(number, INT32_MAX);
    return length;
}

bool is_pattern(const char *text)
{
    return !*text || strpbrk(text, "*?[");
}

bool listing_wants(const struct listing *listing, enum probe_part part, const char *text)
{
    return !*listing->pattern[part] || fnmatch(listing->pattern[part], text, 0) == 0;
}

void listing_add(struct listing *listing, struct probe probe)
{
    probe.provider = listing->provider;
    vector_push(listing, probe);
}

void listing_offer(struct listing *listing, struct probe probe)
{
    for (int part = 0; part < PART_COUNT; part++)
        if (!listing_wants(listing, part, probe.parts[part]))
            return;
    listing_add(listing, probe);
}

static bool wants_by_name(const struct listing *listing, const struct provider *provider)
{
    AUTO_FREE char *names = string_copy(provider->names);
    for (char *rest = names, *name; *names && (name = strsep(&rest, ", "));)
        if (*name && listing_wants(listing, PART_PROVIDER, name))
            return true;
    return false;
}

// The providers of processes are asked only about names that none of the others has.
static struct error *list_probes(struct listing *listing)
{
    const char *named = listing->pattern[PART_PROVIDER];
    bool is_claimed = false;
    for (size_t i = 0; i < ARRAY_LENGTH(providers); i++) {
        const struct provider *provider = listing->provider = providers[i];
        bool is_wanted = wants_by_name(listing, provider);
        is_claimed |= is_wanted;
        if (*provider->names ? !is_wanted || (provider->must_be_named && !*named) : is_claimed)
            continue;
        OWNED(error) *error = provider->list(listing);
        if (error && (!is_wanted || !is_pattern(named)))
            return TAKE(error);
    }
    return NULL;
}

struct near_match {
    size_t distance;
    const struct probe *probe;
};

static int compare_near_matches(const void *left, const void *right)
{
    const struct near_match *a = left, *b = right;
    return COMPARE(a->distance, b->distance) ?: COMPARE(a->probe, b->probe);
}

// The probes that match but for one part, nearest first.
static void add_near_matches(struct catalogue *catalogue, const struct description *description,
                             enum probe_part part, struct buffer *into)
{
    const char *pattern[PART_COUNT], *wanted = description->parts[part];
    memcpy(pattern, description->parts, sizeof pattern);
    pattern[part] = "";
    AUTO_FREE struct listing listing = {.catalogue = catalogue, .pattern = pattern};
    error_destroy(list_probes(&listing));
    AUTO_VECTOR(struct near_match) matches = {0};
    FOR_EACH (probe, &listing) {
        size_t distance = text_distance(wanted, probe->parts[part]);
        vector_push(&matches,
                    {strstr(probe->parts[part], wanted) ? MIN(distance, 2U) : distance, probe});
    }
    vector_sort(&matches, compare_near_matches);
    for (size_t i = 0; i < MIN(matches.count, NEAR_MATCHES); i++)
        if (matches.items[i].distance <= matches.items[0].distance + 1)
            buffer_format(into, "%s%s", i ? ", " : "",
                          probe_spell(catalogue->arena, matches.items[i].probe));
}

static struct error *explain_no_match(struct catalogue *catalogue,
                                      const struct description *description)
{
    struct error *error = error_create("%s does not match any probes", description->text);
    CLEANUP(buffer_deinit) struct buffer near = {0};
    for (int part = PART_NAME; part >= 0 && !near.count; part--)
        if (*description->parts[part])
            add_near_matches(catalogue, description, part, &near);
    if (near.count)
        return error_advise(error, "the nearest are %s", buffer_string(&near));
    for (size_t i = 0; i < ARRAY_LENGTH(providers); i++)
        if (*providers[i]->names)
            buffer_format(&near, "%s, ", providers[i]->names);
    return error_advise(error, "the providers are %spidPID and those of programs; -l lists probes",
                        buffer_string(&near));
}

static struct probe *intern(struct catalogue *catalogue, const struct probe *probe)
{
    AUTO_FREE char *key = string_format("%s:%s:%s:%s:%" PRIx64, probe->parts[0], probe->parts[1],
                                        probe->parts[2], probe->parts[3], probe->number);
    uint32_t index = string_table_intern(&catalogue->probe_keys, key, strlen(key));
    if (index == catalogue->probes.count) {
        size_t clause_count = catalogue->script->clauses.count;
        struct probe *kept = KEEP(catalogue->arena, *probe);
        kept->id = kept->id ?: FIRST_FREE_PROBE_ID + index;
        kept->has_clause = memset(arena_allocate(catalogue->arena, clause_count), 0, clause_count);
        vector_push(&catalogue->probes, kept);
    }
    return catalogue->probes.items[index];
}

static struct error *match(struct catalogue *catalogue, const struct description *description,
                           size_t clause, size_t *count)
{
    AUTO_FREE struct listing listing = {.catalogue = catalogue, .pattern = description->parts};
    TRY(list_probes(&listing));
    if (!listing.count && !catalogue->script->options.allow_no_match)
        return explain_no_match(catalogue, description);
    FOR_EACH (found, &listing) {
        struct probe *probe = intern(catalogue, found);
        *count += !probe->has_clause[clause];
        probe->has_clause[clause] = true;
        if (!probe->is_named) {
            probe->place = description->place;
            probe->is_named = !is_pattern(description->parts[PART_FUNCTION]);
        }
    }
    return NULL;
}

struct error *catalogue_match(struct catalogue *catalogue, size_t index, size_t *count)
{
    const struct clause *clause = &catalogue->script->clauses.items[index];
    for (size_t i = 0; i < clause->description_count; i++)
        TRY(error_at(clause->descriptions[i].place,
                     match(catalogue, &clause->descriptions[i], index, count)));
    return NULL;
}

void catalogue_add_site(struct catalogue *catalogue, struct hook like, struct probe_site site)
{
    AUTO_FREE char *key = string_format("%d %d %" PRIu64 " %s\n%s", like.firing, like.pid,
                                        like.number, like.target ?: "", like.definitions);
    uint32_t index = string_table_intern(&catalogue->hook_keys, key, strlen(key));
    if (index == catalogue->hooks.count) {
        like.definitions = keep_format(catalogue->arena, "%s", like.definitions);
        vector_push(&catalogue->hooks, KEEP(catalogue->arena, like));
    }
    struct hook *hook = catalogue->hooks.items[index];
    if (!hook->has_own_rows)
        site.row = hook->sites.count;
    hook->row_count = MAX(hook->row_count, site.row + 1);
    vector_push(&hook->sites, site);
}

static int compare_sites(const void *left, const void *right)
{
    const struct probe_site *a = left, *b = right;
    return COMPARE(a->row, b->row);
}

struct error *catalogue_place(struct catalogue *catalogue)
{
    OWNED(error) *first_unsafe = NULL;
    size_t unsafe_count = 0;
    FOR_EACH (listed, &catalogue->probes) {
        const struct probe *probe = *listed;
        struct error *error = probe->provider->place(catalogue, probe);
        if (!error)
            continue;
        error = error_wrap(error, "%s", probe_spell(catalogue->arena, probe));
        if (probe->is_named || error->code != ENOTSUP)
            return error_at(probe->place, error);
        first_unsafe = error_first(first_unsafe, error);
        unsafe_count++;
    }
    FOR_EACH (hook, &catalogue->hooks)
        vector_sort(&(*hook)->sites, compare_sites);
    if (unsafe_count)
        say("left out %zu of the probes as unsafe, such as %s", unsafe_count,
            first_unsafe->message);
    return NULL;
}

struct error *catalogue_tracefs(struct catalogue *catalogue, int *tracefs)
{
    if (catalogue->tracefs < 0)
        TRY(tracefs_open(NULL, &catalogue->tracefs));
    *tracefs = catalogue->tracefs;
    return NULL;
}

void catalogue_init(struct catalogue *catalogue, const struct script *script,
                    struct kernel_types *kernel, const char *command)
{
    *catalogue = (struct catalogue){script->arena, script, kernel, .tracefs = -1,
                                    .modules = {script->arena, script->target, command}};
}

void catalogue_deinit(struct catalogue *catalogue)
{
    FOR_EACH (hook, &catalogue->hooks)
        vector_deinit(&(*hook)->sites);
    vector_deinit(&catalogue->hooks);
    vector_deinit(&catalogue->probes);
    string_table_deinit(&catalogue->hook_keys);
    string_table_deinit(&catalogue->probe_keys);
    modules_deinit(&catalogue->modules);
    close_at(&catalogue->tracefs);
}

#include "analyse/wakeups.h"

#include "analyse/names.h"
#include "analyse/weights.h"
#include "base/text.h"

// How much a frame says about why a thread waits. Every wait ends in the same few system calls.
static int interest_of(const struct profile *profile, stack_id stack)
{
    static const char *const runtimes[] = {"libc.so",   "libc-",  "libpthread", "ld-",
                                           "libstdc++", "libc++", "[vdso]"};
    const struct function *function = &profile->functions.items[stack_function(profile, stack)];
    if (function->flags & FUNCTION_MARKER)
        return 0;
    if (profile->modules.items[function->module].kind == MODULE_KERNEL)
        return 1;
    for (size_t i = 0; i < ARRAY_LENGTH(runtimes); i++)
        if (text_starts_with(module_name(profile, function->module), runtimes[i]))
            return 2;
    return 3;
}

struct telling_function {
    function_id function;
    int interest;
};

static struct telling_function *find_telling_functions(const struct profile *profile)
{
    struct telling_function *telling = NEW_ARRAY(struct telling_function, profile->stacks.count);
    for (stack_id stack = 1; stack < profile->stacks.count; stack++) {
        struct telling_function outer = telling[profile->stacks.items[stack].caller];
        struct telling_function own = {stack_function(profile, stack), interest_of(profile, stack)};
        telling[stack] = own.interest >= outer.interest ? own : outer;
    }
    return telling;
}

static int longest_first(const void *left, const void *right)
{
    const struct wakeup *a = left, *b = right;
    return a->waited != b->waited ? COMPARE(b->waited, a->waited)
                                  : memcmp(&a->ends, &b->ends, sizeof a->ends);
}

struct error *wakeups_sum(struct wakeups *wakeups, struct profile *profile,
                          const struct selection *selection)
{
    metric_id waiting = profile_find_metric(profile, "waiting");
    AUTO_FREE struct telling_function *telling = NULL;
    AUTO_TABLE(struct wakeup) sums = {0};
    OWNED(selected) *links = selected_create(profile, selection, SCAN(FACT_LINK), false);
    for (const struct fact *link; (link = selected_next(links));) {
        if (strcmp(profile_text(profile, link->name), "wake-up") != 0)
            continue;
        if (!telling)
            telling = find_telling_functions(profile);
        struct wakeup_ends ends = {{link->track, telling[link->stack].function},
                                   {link->peer_track, telling[link->peer_stack].function}};
        uint32_t row = table_intern_by(&sums, ends, {ends});
        sums.items[row].count++;
        add_saturating(&sums.items[row].waited, fact_weight(profile, link, waiting));
    }
    FOR_EACH (sum, &sums)
        vector_push(wakeups, *sum);
    vector_sort(wakeups, longest_first);
    return selected_outcome(links);
}

#include "analyse/wakeups.h"

#include "analyse/names.h"
#include "analyse/roles.h"
#include "analyse/weights.h"

// The kernel's machinery of sleeping and waking, which is the same whatever the reason.
static bool is_plumbing(const struct profile *profile, function_id function)
{
    static const char *const parts[] = {"wake_up",       "_wake_",   "pollwake",
                                        "poll_callback", "schedule", "wait_for_completion",
                                        "trace"};
    const char *name = function_name(profile, function);
    for (size_t i = 0; i < ARRAY_LENGTH(parts); i++)
        if (strstr(name, parts[i]))
            return true;
    return strcmp(name, "complete") == 0;
}

static struct wakeup_end find_end(const struct profile *profile, const struct role *roles,
                                  track_id thread, stack_id stack)
{
    struct role role = roles[stack];
    while (!role.own && roles[stack].in_kernel && profile->stacks.items[stack].caller &&
           is_plumbing(profile, stack_function(profile, stack)))
        stack = profile->stacks.items[stack].caller;
    return (struct wakeup_end){thread, role.own ? role.own : stack_function(profile, stack),
                               role.in_interrupt};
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
    AUTO_FREE struct role *roles = NULL;
    AUTO_TABLE(struct wakeup) sums = {0};
    OWNED(selected) *links = selected_create(profile, selection, SCAN(FACT_LINK), false);
    for (const struct fact *link; (link = selected_next(links));) {
        if (strcmp(profile_text(profile, link->name), "wake-up") != 0)
            continue;
        if (!roles)
            roles = roles_of_stacks(profile);
        struct wakeup_ends ends = {find_end(profile, roles, link->track, link->stack),
                                   find_end(profile, roles, link->peer_track, link->peer_stack)};
        uint32_t row = table_intern_by(&sums, ends, {ends});
        sums.items[row].count++;
        add_saturating(&sums.items[row].waited, fact_weight(profile, link, waiting));
    }
    FOR_EACH (sum, &sums)
        vector_push(wakeups, *sum);
    vector_sort(wakeups, longest_first);
    return selected_outcome(links);
}

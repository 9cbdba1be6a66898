// Each family of cores counts some of the categories and leaves another as the remainder, so the
// roles that are present choose the formula.
#include "analyse/topdown.h"

#include <math.h>

// The counts of the core type and CPU that `sample` is of.
struct core {
    const struct counts *counts;
    const struct count *sample;
};

// Prefers the one that was counted together with `partner`.
static const struct count *find(struct core core, enum count_role role, const struct count *partner)
{
    const struct count *found = NULL;
    FOR_EACH (count, core.counts)
        if (count->role == role && count->cpu == core.sample->cpu &&
            count->core_type == core.sample->core_type &&
            (!found || (partner && count->group == partner->group)))
            found = count;
    return found;
}

static bool has(struct core core, enum count_role role)
{
    return find(core, role, NULL);
}

static double ratio(struct core core, enum count_role role, enum count_role whole_role)
{
    const struct count *part = find(core, role, NULL), *whole = find(core, whole_role, part);
    return part && whole ? count_value(part) / count_value(whole) : NAN;
}

// Where all four categories are counted, each is rounded, so their own sum is the best whole.
static double share(struct core core, enum count_role role)
{
    if (!has(core, ROLE_BAD_SPECULATION))
        return ratio(core, role, ROLE_SLOTS);
    double whole = 0;
    for (enum count_role category = ROLE_RETIRING; category <= ROLE_BACKEND; category++)
        whole += has(core, category) ? count_value(find(core, category, NULL)) : NAN;
    return has(core, role) ? count_value(find(core, role, NULL)) / whole : NAN;
}

static double share_if_any(struct core core, enum count_role role)
{
    return has(core, role) ? share(core, role) : 0;
}

// NaN stays NaN.
static double clamp(double value, double limit)
{
    return value < 0 ? 0 : value > limit ? limit : value;
}

static void add_category(struct topdown *topdown, const char *name, double value, double threshold)
{
    topdown->shares[topdown->share_count++] =
        (struct topdown_share){name, clamp(value, 1), .is_high = value > threshold};
}

static void split_last(struct topdown *topdown, const char *name, double value, const char *rest)
{
    double whole = topdown->shares[topdown->share_count - 1].share, part = clamp(value, whole);
    if (isnan(whole - part))
        return;
    topdown->shares[topdown->share_count++] = (struct topdown_share){name, part, true};
    topdown->shares[topdown->share_count++] = (struct topdown_share){rest, whole - part, true};
}

static struct topdown divide_slots(struct core core)
{
    double retiring = share(core, ROLE_RETIRING), dropped = share_if_any(core, ROLE_DROPPED);
    double frontend = share(core, ROLE_FRONTEND) - dropped;
    double backend = share(core, ROLE_BACKEND) + share_if_any(core, ROLE_CLEARS);
    double speculation = has(core, ROLE_ISSUED) ? share(core, ROLE_ISSUED) - retiring +
                                                      share_if_any(core, ROLE_RECOVERY)
                                                : 1 - retiring - frontend - backend;
    if (!has(core, ROLE_BACKEND))
        backend = 1 - retiring - frontend - speculation;
    double memory = has(core, ROLE_STALLS) ? backend * ratio(core, ROLE_LOAD_STALLS, ROLE_STALLS)
                                           : share(core, ROLE_MEMORY);

    struct topdown topdown = {core.sample->core_type, core.sample->cpu};
    add_category(&topdown, "retiring", retiring, 0.70);
    split_last(&topdown, "heavy operations", share(core, ROLE_HEAVY), "light operations");
    add_category(&topdown, "bad speculation", speculation, 0.15);
    split_last(&topdown, "branch mispredicts", share(core, ROLE_MISPREDICTED), "machine clears");
    add_category(&topdown, "frontend bound", frontend, 0.15);
    split_last(&topdown, "fetch latency", share(core, ROLE_FETCH_LATENCY) - dropped,
               "fetch bandwidth");
    add_category(&topdown, "backend bound", backend, 0.20);
    split_last(&topdown, "memory bound", memory, "core bound");
    if (has(core, ROLE_SMT))
        add_category(&topdown, "SMT contention", share(core, ROLE_SMT), INFINITY);
    return topdown;
}

struct topdowns topdowns_find(const struct counts *counts)
{
    struct topdowns topdowns = {0};
    FOR_EACH (count, counts) {
        bool was_idle = count_status(count) == COUNT_EXACT && !count->enabled;
        if (count->role == ROLE_RETIRING && !was_idle)
            vector_push(&topdowns, divide_slots((struct core){counts, count}));
    }
    return topdowns;
}

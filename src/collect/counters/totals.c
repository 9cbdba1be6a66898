#include "collect/counters/totals.h"

#include "base/clock.h"
#include "collect/counters/accounts.h"

// The accounts also hold the time from the fork to the exec, which is well below this.
#define UNCOUNTED_START (10 * MILLISECOND)

struct row_source {
    const struct generic_event *account; // NULL if it comes from counters
    const struct event *event;
    struct tally tally;
};

struct indices {
    VECTOR_FIELDS(size_t);
};

static const char *name_row(struct hardware *hardware, const struct event *event, bool names_pmu,
                            bool is_user_only)
{
    const char *name = event->name, *colon = strrchr(name, ':');
    bool takes_letter = strchr(name, '/') || (colon && generic_event_of(&event->attr));
    if (is_user_only)
        name = hardware_keep(hardware, "%s%su", name, takes_letter ? "" : ":");
    if (!names_pmu)
        return name;
    return strchr(name, '/') ? hardware_keep(hardware, "%s [%s]", name, event->pmu->name)
                             : hardware_keep(hardware, "%s/%s/", event->pmu->name, name);
}

static unsigned exclusions_of(const struct perf_event_attr *attr)
{
    return attr->exclude_user | attr->exclude_kernel << 1 | attr->exclude_host << 2 |
           attr->exclude_guest << 3 | attr->exclude_idle << 4;
}

// The row for `part_count` parts, of which this is the first.
static struct count describe(struct opening *opening, size_t index, size_t part_count,
                             bool is_split)
{
    struct hardware *hardware = &opening->events->hardware;
    const struct event *event = &opening->events->items[index];
    const struct event_outcome *outcome = &opening->outcomes[index];
    const struct generic_event *generic = generic_event_of(&event->attr);
    bool is_one_type =
        hardware->core_type_count > 1 && part_count == 1 && event->pmu && event->pmu->is_core;
    return (struct count){
        .name = name_row(hardware, event, is_split, outcome->is_user_only && !outcome->obstacle),
        .unit = event->unit,
        .generic_name = generic ? generic->name : NULL,
        .role = event->role,
        .core_type = is_one_type ? event->pmu->name : NULL,
        .cpu = -1,
        .exclusions = exclusions_of(&event->attr),
        .group = event->leader,
        .is_machine_wide = event_is_uncore(event),
        .obstacle = outcome->obstacle,
    };
}

static void take_from_accounts(struct totals *totals, size_t row, enum count_status obstacle)
{
    struct row_source *source = &totals->sources.items[row];
    source->account = accounts_find(source->event, totals->options.has_usage);
    totals->counts.items[row].obstacle = source->account ? COUNT_EXACT : obstacle;
}

static void add_row(struct totals *totals, struct count row, const struct event *event)
{
    vector_push(&totals->counts, row);
    vector_push(&totals->sources, {.event = event});
    if (row.obstacle)
        take_from_accounts(totals, totals->counts.count - 1, row.obstacle);
}

static bool any_runs_on(const struct event_list *events, const size_t *parts, size_t count, int cpu)
{
    for (size_t i = 0; i < count; i++)
        if (event_runs_on(&events->items[parts[i]], cpu))
            return true;
    return false;
}

// One row for these parts together, or one for each of their CPUs.
static void add_rows(struct totals *totals, struct opening *opening, const size_t *parts,
                     size_t count, bool is_split)
{
    const struct event *event = &opening->events->items[parts[0]];
    struct count row = describe(opening, parts[0], count, is_split);
    size_t first = totals->counts.count;
    for (size_t i = 0; i < count; i++)
        totals->first_rows[parts[i]] = first;
    if (!totals->options.separate_cpus || row.is_machine_wide) {
        add_row(totals, row, event);
        return;
    }
    FOR_EACH (cpu, totals->options.separate_cpus) {
        row.cpu = *cpu;
        if (any_runs_on(opening->events, parts, count, *cpu))
            add_row(totals, row, event);
    }
}

// A sum that lacked one of its parts would pass for the whole, so those are shown apart.
static void add_event(struct totals *totals, struct opening *opening, const struct indices *parts)
{
    bool is_split = totals->options.splits_pmus && parts->count > 1;
    FOR_EACH (part, parts)
        is_split |= opening->outcomes[*part].obstacle != opening->outcomes[*parts->items].obstacle;
    if (!is_split)
        add_rows(totals, opening, parts->items, parts->count, false);
    else
        FOR_EACH (part, parts)
            add_rows(totals, opening, part, 1, true);
}

void totals_init(struct totals *totals, struct opening *opening, struct totals_options options)
{
    const struct event_list *events = opening->events;
    *totals = (struct totals){.options = options, .first_rows = NEW_ARRAY(size_t, events->count)};
    AUTO_FREE struct indices *parts = NEW_ARRAY(struct indices, events->origin_count);
    for (size_t i = 0; i < events->count; i++)
        vector_push(&parts[events->items[i].origin], i);
    for (size_t origin = 0; origin < events->origin_count; origin++) {
        add_event(totals, opening, &parts[origin]);
        vector_deinit(&parts[origin]);
    }
}

void totals_deinit(struct totals *totals)
{
    vector_deinit(&totals->counts);
    vector_deinit(&totals->sources);
    free(TAKE(totals->first_rows));
}

static size_t row_of(const struct totals *totals, const struct counter *counter)
{
    size_t row = totals->first_rows[counter->event];
    while (totals->counts.items[row].cpu >= 0 &&
           totals->counts.items[row].cpu != counter->place.cpu)
        row++;
    return row;
}

// The kernel takes a process's counters away when it execs a setuid program.
static bool have_lost_command(const struct counters *counters, const struct rusage *usage)
{
    uint64_t followed = 0;
    FOR_EACH (counter, counters)
        followed = MAX(followed, counter->change.enabled);
    double used = timeval_nanoseconds(usage->ru_utime) + timeval_nanoseconds(usage->ru_stime);
    return counters->count && used > 2 * (double)followed + UNCOUNTED_START;
}

static void give_up_counters(struct totals *totals)
{
    totals->has_lost_command = true;
    for (size_t i = 0; i < totals->counts.count; i++) {
        struct count *count = &totals->counts.items[i];
        struct row_source *source = &totals->sources.items[i];
        if (count->obstacle || source->account)
            continue;
        take_from_accounts(totals, i, COUNT_NOT_PERMITTED);
        if (source->account)
            count->name = source->event->name; // without the :u
    }
}

void totals_add(struct totals *totals, const struct counters *counters,
                const struct event_list *events, uint64_t elapsed, const struct rusage *usage)
{
    if (usage && have_lost_command(counters, usage))
        give_up_counters(totals);
    FOR_EACH (counter, counters)
        if (counter->event != COUNTER_TIMER)
            tally_add(&totals->sources.items[row_of(totals, counter)].tally, counter->change,
                      events->items[counter->event].scale);
    for (size_t i = 0; i < totals->counts.count; i++) {
        struct row_source *source = &totals->sources.items[i];
        if (source->account)
            source->tally = (struct tally){
                accounts_look_up(source->account, usage, (double)elapsed), elapsed, elapsed};
        count_add_run(&totals->counts.items[i], &source->tally);
        source->tally = (struct tally){0};
    }
    mean_add(&totals->counts.elapsed, (double)elapsed);
    if (usage) {
        mean_add(&totals->counts.user, timeval_nanoseconds(usage->ru_utime));
        mean_add(&totals->counts.system, timeval_nanoseconds(usage->ru_stime));
    }
}

bool totals_use_accounts(const struct totals *totals)
{
    FOR_EACH (source, &totals->sources)
        if (source->account && source->account->type != EVENT_TYPE_TIME)
            return true;
    return false;
}

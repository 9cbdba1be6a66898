#include "analyse/findings/budget.h"

#include "analyse/names.h"
#include "base/clock.h"

#define DOING_NOTHING (DOING_ANYTHING & ~DOING_WORK)
#define FEWEST_SAMPLES 25

void budget_deinit(struct budget *budget)
{
    table_deinit(&budget->expenses);
}

static void spend(struct budget *budget, track_id thread, uint32_t activity, function_id function,
                  double amount)
{
    if (amount <= 0)
        return;
    size_t row = table_intern_by(&budget->expenses, key, {{thread, activity, function}});
    budget->expenses.items[row].amount += amount;
}

static bool is_among(const struct expense *expense, unsigned activities)
{
    return DOING(expense->key.activity) & activities;
}

double budget_sum(const struct budget *budget, unsigned activities)
{
    double sum = 0;
    FOR_EACH (expense, &budget->expenses)
        sum += is_among(expense, activities) ? expense->amount : 0;
    return sum;
}

// By function or else by thread. The caller frees it.
static double *sum_by(const struct budget *budget, unsigned activities, bool by_function,
                      size_t count)
{
    double *sums = NEW_ARRAY(double, count);
    FOR_EACH (expense, &budget->expenses)
        if (is_among(expense, activities))
            sums[by_function ? expense->key.function : expense->key.thread] += expense->amount;
    return sums;
}

static struct culprit find_top(const struct budget *budget, unsigned activities, bool by_function,
                               size_t count)
{
    AUTO_FREE double *sums = sum_by(budget, activities, by_function, count);
    double whole = budget_sum(budget, activities), unplaced = sums[0];
    sums[0] = 0;
    uint32_t top = 0;
    for (uint32_t id = 1; id < count; id++)
        top = sums[id] > sums[top] ? id : top;
    return top ? (struct culprit){top, sums[top] / whole, unplaced / whole} : (struct culprit){0};
}

struct culprit budget_top_function(const struct budget *budget, const struct profile *profile,
                                   unsigned activities)
{
    return find_top(budget, activities, true, profile->functions.count);
}

struct culprit budget_top_thread(const struct budget *budget, const struct profile *profile,
                                 unsigned activities)
{
    return find_top(budget, activities, false, profile->tracks.count);
}

static uint32_t cpu_activity(const struct budget *budget, const struct profile *profile,
                             stack_id stack, struct role role)
{
    // Timers and ptrace see the kernel's time at the call that entered it.
    bool is_kernel = budget->sees_kernel ? role.in_kernel : role.ends_in_system_call;
    if (function_is_marker(profile, stack_function(profile, stack), MARKER_UNSAMPLED))
        return CPU_UNSAMPLED;
    if (role.in_interrupt)
        return CPU_INTERRUPTS;
    if (role.allocates)
        return CPU_ALLOCATOR;
    return !is_kernel ? CPU_OWN : DOING(role.wait) & DOING_LOCK_WAITS ? CPU_LOCKS : CPU_KERNEL;
}

static void add_samples(struct budget *budget, const struct profile *profile,
                        const struct weights *weights)
{
    AUTO_FREE struct role *roles = roles_of_stacks(profile);
    for (size_t i = 0; i < weights->rows.count; i++)
        budget->sees_kernel |= roles[weights->rows.items[i].stack].in_kernel &&
                               weights_get(weights, budget->cpu, i) > 0;
    for (size_t i = 0; i < weights->rows.count; i++) {
        struct weight_row row = weights->rows.items[i];
        struct role role = roles[row.stack];
        spend(budget, row.track, cpu_activity(budget, profile, row.stack, role), role.own,
              (double)weights_get(weights, budget->cpu, i));
        if (budget->wall)
            spend(budget, row.track, role.wait, role.own,
                  (double)column_get(&weights->uncut_waits, i));
    }
}

// Of the threads that were idle for much of the standstill, the one that otherwise did the most.
static track_id find_stalled_thread(const struct budget *budget, size_t track_count,
                                    double standstill)
{
    AUTO_FREE double *work = sum_by(budget, DOING_WORK, false, track_count);
    AUTO_FREE double *idle = sum_by(budget, DOING_NOTHING & ~DOING(WAIT_CHILD), false, track_count);
    track_id stalled = 0;
    for (track_id thread = 1; thread < track_count; thread++)
        if (idle[thread] >= standstill / 2 && (!stalled || work[thread] > work[stalled]))
            stalled = thread;
    return stalled;
}

// Leaves of the idle waits only so much as explains the standstill. A wait for a child is the last
// explanation, since the child's own wait says more. With no one thread to blame, as in a series
// of short processes, all count.
static void discount_idle_waits(struct budget *budget, size_t track_count, double standstill)
{
    track_id stalled = find_stalled_thread(budget, track_count, standstill);
    bool blames_children = budget_sum(budget, DOING_NOTHING & ~DOING(WAIT_CHILD)) < standstill / 2;
    FOR_EACH (expense, &budget->expenses)
        if (is_among(expense, DOING_NOTHING) &&
            ((stalled && expense->key.thread != stalled) ||
             (expense->key.activity == WAIT_CHILD && !blames_children)))
            expense->amount = 0;
    double kept = budget_sum(budget, DOING_NOTHING);
    FOR_EACH (expense, &budget->expenses)
        if (is_among(expense, DOING_NOTHING) && kept > standstill)
            expense->amount *= standstill / kept;
}

static double total_of(const struct profile *profile, const struct weights *weights,
                       const char *name)
{
    metric_id metric = profile_find_metric(profile, name);
    return metric ? (double)weights_total(weights, metric) : 0;
}

// Other profilers' plain "samples" may be of anything, such as waits or allocations.
static metric_id find_cpu_metric(const struct profile *profile, const struct weights *weights)
{
    metric_id cpu = profile_find_metric(profile, "cpu");
    if (cpu)
        return profile->metrics.items[cpu].unit == UNIT_NANOSECONDS ? cpu : 0;
    bool has_enough = total_of(profile, weights, "samples") >= FEWEST_SAMPLES;
    return has_enough ? profile_find_metric(profile, "cycles") : 0;
}

static double find_wall_time(const struct budget *budget, const struct profile *profile,
                             const struct trends *trends)
{
    bool is_of_a_program = trend_of(trends, SERIES_TARGET_MEMORY)->exists;
    // An event such as cpu-clock:u leaves some of the CPU time out.
    bool knows_cpu_time = budget->cpu &&
                          profile->metrics.items[budget->cpu].unit == UNIT_NANOSECONDS &&
                          !strchr(profile_get_text(profile, PROPERTY_METHOD), ':');
    double wall = (double)(trends->range.end - trends->range.start) - trends->paused;
    return is_of_a_program && knows_cpu_time ? MAX(wall, 0) : 0;
}

void budget_init(struct budget *budget, struct profile *profile, const struct weights *weights,
                 const struct trends *trends)
{
    budget->cpu = find_cpu_metric(profile, weights);
    budget->wall = find_wall_time(budget, profile, trends);
    budget->sees_waits = profile_find_metric(profile, "waiting");
    if (budget->cpu)
        add_samples(budget, profile, weights);
    if (!budget->wall)
        return;
    // Without tracepoints, only the kernel's own sum has the delay that follows a wake-up.
    double queued = trend_of(trends, SERIES_TARGET_RUN_QUEUE)->sum * SECOND;
    budget->ready = MAX(total_of(profile, weights, "ready"), trends->paused ? 0 : queued);
    double standstill = MAX(budget->wall - budget->ready - budget_sum(budget, DOING_WORK), 0);
    if (budget->sees_waits)
        discount_idle_waits(budget, profile->tracks.count, standstill);
    else if (!trends->paused)
        spend(budget, 0, WAIT_UNKNOWN, 0, standstill);
}

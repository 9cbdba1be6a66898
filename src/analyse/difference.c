// Thousands of functions are tested at once, so the chance of any false alarm is shared out among
// them, in proportion to their costs: a hot function is judged more keenly than a cold one.
#include "analyse/difference.h"

#include <math.h>

#include "analyse/names.h"
#include "analyse/noise.h"
#include "analyse/pairing.h"
#include "analyse/pattern.h"

// The chances of a false alarm. They leave some of the promised 5 % for where the model is wrong.
#define CHANCE_FOR_TOTAL 0.005
#define CHANCE_FOR_SELF_COSTS 0.02
#define CHANCE_FOR_TOTAL_COSTS 0.01

#define MAX_ROUNDS 8
// When a function and its caller changed alike, the function comes first.
#define DISCOUNT_FOR_TOTALS 0.9
// That `main` grew says no more than that the total did.
#define NEARLY_ALL 0.95

struct judge {
    struct difference *difference;
    struct noise noise;
    double self_sizes, total_sizes;
    struct pair steady; // the program without the functions whose own cost changed
    bool has_unsteady;
};

void difference_deinit(struct difference *difference)
{
    vector_deinit(&difference->functions);
    string_table_deinit(&difference->names);
}

const char *verdict_name(enum verdict verdict)
{
    static const char *const names[] = {"same", "grew", "shrank", "appeared", "vanished"};
    return names[verdict];
}

enum verdict change_verdict(struct change change)
{
    return !change.is_real                ? VERDICT_NOISE
           : change.after > change.before ? VERDICT_GREW
                                          : VERDICT_SHRANK;
}

static double size_of(struct change change)
{
    return fabs(change.before) + fabs(change.after);
}

static struct pair without(struct pair whole, struct change part)
{
    return (struct pair){whole.before - part.before, whole.after - part.after};
}

// Returns its importance. Of two equal changes, that of the smaller cost says more about the cause.
static double test(const struct judge *judge, struct change *change, struct pair rest,
                   double chance, bool is_kernel)
{
    struct pair part = {change->before, change->after};
    double slack = is_kernel ? judge->noise.kernel_slack : 0;
    change->noise = slack + noise_margin(&judge->noise, part, rest, chance);
    // Scaling may round.
    change->is_real = fabs(part.after - part.before) > change->noise + 1e-15 * size_of(*change);
    double net = noise_net_change(&judge->noise, part, rest) - slack;
    return net > 0 && size_of(*change) ? net * sqrt(net / size_of(*change)) : 0;
}

static void test_self(const struct judge *judge, struct function_change *function)
{
    struct pair rest = without(judge->steady, function->self);
    double chance = CHANCE_FOR_SELF_COSTS * size_of(function->self) / judge->self_sizes;
    function->importance = test(judge, &function->self, rest, chance, function->is_kernel);
}

// A function that changed would bend the yardstick for the others. So the clearest changes are
// taken out of it, and the rest are judged again.
static void test_self_costs(struct judge *judge)
{
    struct difference *difference = judge->difference;
    AUTO_FREE bool *changed = NEW_ARRAY(bool, difference->functions.count);
    for (int round = 1;; round++) {
        double clearest = 0;
        for (size_t i = 0; i < difference->functions.count; i++) {
            struct function_change *function = &difference->functions.items[i];
            if (changed[i])
                continue;
            test_self(judge, function);
            if (function->self.is_real)
                clearest = fmax(clearest, function->importance);
        }
        if (!clearest || round == MAX_ROUNDS || difference->is_exact)
            return;
        for (size_t i = 0; i < difference->functions.count; i++) {
            struct function_change *function = &difference->functions.items[i];
            if (!changed[i] && function->self.is_real && function->importance >= 0.75 * clearest) {
                judge->has_unsteady = changed[i] = true;
                judge->steady = without(judge->steady, function->self);
            }
        }
    }
}

static void test_total_cost(const struct judge *judge, struct function_change *function)
{
    struct change *self = &function->self, *total = &function->total;
    if (self->before == total->before && self->after == total->after) {
        *total = *self;
        return;
    }
    struct pair rest = judge->has_unsteady ? judge->steady : without(judge->steady, *total);
    double chance = CHANCE_FOR_TOTAL_COSTS * size_of(*total) / judge->total_sizes;
    double importance = DISCOUNT_FOR_TOTALS * test(judge, total, rest, chance, function->is_kernel);
    if (size_of(*total) > NEARLY_ALL * size_of(judge->difference->total))
        importance = 0;
    function->total_tells_more =
        total->is_real == self->is_real ? importance > function->importance : total->is_real;
    if (function->total_tells_more)
        function->importance = importance;
}

// A cost that may be drift is real all the same if it is mostly a real change of one of its parts.
static void accept_if_explained(struct change *whole, double real_part)
{
    double change = whole->after - whole->before;
    if (!whole->is_real && change && real_part / change > 0.5 && real_part / change < 2) {
        whole->is_real = true;
        whole->noise = fabs(change - real_part);
    }
}

static double real_change(struct change change)
{
    return change.is_real ? change.after - change.before : 0;
}

static void test_whole(struct judge *judge)
{
    struct difference *difference = judge->difference;
    test(judge, &difference->total, (struct pair){0}, CHANCE_FOR_TOTAL, false);
    double of_self_costs = 0, of_a_total = 0;
    FOR_EACH (function, &difference->functions) {
        of_self_costs += real_change(function->self);
        if (fabs(real_change(function->total)) > fabs(of_a_total))
            of_a_total = real_change(function->total);
    }
    accept_if_explained(&difference->total, of_self_costs ? of_self_costs : of_a_total);
}

static enum verdict verdict_on(const struct function_change *function)
{
    enum verdict verdict =
        change_verdict(function->self.is_real ? function->self : function->total);
    if (verdict && !function->total.before && !function->self.before)
        return VERDICT_APPEARED;
    if (verdict && !function->total.after && !function->self.after)
        return VERDICT_VANISHED;
    return verdict;
}

static int most_important_first(const void *left, const void *right)
{
    const struct function_change *a = left, *b = right;
    if (!a->verdict != !b->verdict)
        return a->verdict ? -1 : 1;
    if (a->importance != b->importance)
        return COMPARE(b->importance, a->importance);
    int order = strcmp(a->name, b->name);
    return order ? order : strcmp(a->module, b->module);
}

void difference_init(struct difference *difference, const struct study *before,
                     const struct study *after, struct difference_options options)
{
    double earlier = metric_real(before->profile, before->metric, before->total);
    double later = metric_real(after->profile, after->metric, after->total);
    bool scales = options.normalises && earlier;
    *difference = (struct difference){.before = before,
                                      .after = after,
                                      .scale = scales ? later / earlier : 1,
                                      .total = {scales ? later : earlier, later}};
    pairing_add_functions(difference);

    struct judge judge = {difference, noise_estimate(difference, options)};
    judge.steady = judge.noise.whole;
    difference->drift = judge.noise.drift;
    difference->is_exact = !judge.noise.sample && !judge.noise.drift;
    FOR_EACH (function, &difference->functions) {
        judge.self_sizes += size_of(function->self);
        judge.total_sizes += size_of(function->total);
    }
    test_self_costs(&judge);
    FOR_EACH (function, &difference->functions) {
        test_total_cost(&judge, function);
        accept_if_explained(&function->total, real_change(function->self));
        function->verdict = verdict_on(function);
        difference->real_count += function->verdict != VERDICT_NOISE;
    }
    test_whole(&judge);
    vector_sort(&difference->functions, most_important_first);
}

// By function. A name in one profile is not to be read as a pattern in the other.
static bool *mark_matches(const struct study *study, const struct matches *matches,
                          const struct matches *others)
{
    bool *marks = NEW_ARRAY(bool, study->profile->functions.count);
    FOR_EACH (function, matches)
        marks[*function] = matches->are_exact || !others->are_exact;
    return marks;
}

struct error *difference_keep(struct difference *difference, const char *pattern)
{
    CLEANUP(matches_deinit) struct matches earlier = {0};
    CLEANUP(matches_deinit) struct matches later = {0};
    TRY(pattern_choose(difference->before->profile, pattern, &earlier));
    TRY(pattern_choose(difference->after->profile, pattern, &later));
    AUTO_FREE bool *before = mark_matches(difference->before, &earlier, &later);
    AUTO_FREE bool *after = mark_matches(difference->after, &later, &earlier);
    size_t kept = difference->real_count = 0;
    FOR_EACH (function, &difference->functions) {
        if (before[function->before] || after[function->after]) {
            difference->real_count += function->verdict != VERDICT_NOISE;
            difference->functions.items[kept++] = *function;
        }
    }
    difference->functions.count = kept;
    return kept ? NULL : error_create("no function in either profile matches '%s'", pattern);
}

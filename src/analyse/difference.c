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
#define CHANCE_FOR_SELF_COSTS 0.03
#define CHANCE_FOR_TOTAL_COSTS 0.01

// When a function and its caller changed alike, the function comes first.
#define DISCOUNT_FOR_TOTALS 0.9
// What drift explains still orders the changes that have nothing else to show.
#define DISCOUNT_FOR_DRIFT 0.1
// That `main` grew says no more than that the total did.
#define NEARLY_ALL 0.95
#define SURE_DEVIATIONS 3

struct judge {
    struct difference *difference;
    struct noise noise;
    double self_sizes, total_sizes;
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

static void settle(struct change *change, double noise)
{
    change->noise = noise;
    // Scaling may round.
    change->is_real = fabs(change->after - change->before) > noise + 1e-15 * change_size(*change);
}

// Returns its importance. Of two equal real changes, that of the smaller cost says more about the
// cause. One within noise counts for more the nearer it is to being real.
static double test(const struct judge *judge, struct change *change, double chance, bool is_kernel)
{
    double slack = is_kernel ? judge->noise.kernel_slack : 0;
    settle(change, slack + noise_margin(&judge->noise, *change, chance));
    double explained = slack + noise_by_drift(&judge->noise, *change);
    double amount = fabs(change->after - change->before), net = fmax(0, amount - explained);
    if (!amount)
        return 0;
    if (change->is_real)
        return net * sqrt(net / change_size(*change));
    net = fmax(net, DISCOUNT_FOR_DRIFT * amount);
    return net * net / fmax(net, change->noise - explained);
}

static bool is_nearly_all(const struct difference *difference, struct change change)
{
    return change_size(change) > NEARLY_ALL * change_size(difference->total);
}

static void test_function(const struct judge *judge, struct function_change *function)
{
    struct change *self = &function->self, *total = &function->total;
    double chance = CHANCE_FOR_SELF_COSTS * change_size(*self) / judge->self_sizes;
    function->importance = test(judge, self, chance, function->is_kernel);
    if (self->before == total->before && self->after == total->after) {
        *total = *self;
        return;
    }
    chance = CHANCE_FOR_TOTAL_COSTS * change_size(*total) / judge->total_sizes;
    double importance = DISCOUNT_FOR_TOTALS * test(judge, total, chance, function->is_kernel);
    if (!total->is_real) // or a chain of callers would fill the list
        importance *= fmax(0, 1 - change_size(*total) / judge->noise.whole_size);
    if (is_nearly_all(judge->difference, *total)) {
        settle(total, fmax(total->noise, noise_margin_of_whole(&judge->noise, *total, chance)));
        importance = 0;
    }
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
    settle(&difference->total,
           noise_margin_of_whole(&judge->noise, difference->total, CHANCE_FOR_TOTAL));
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
    size_t runs_before = MAX(options.runs_before.count, 1);
    size_t runs_after = MAX(options.runs_after.count, 1);
    bool by_shares = options.normalises && earlier;
    double scale = by_shares ? later / earlier : (double)runs_after / (double)runs_before;
    *difference = (struct difference){.before = before,
                                      .after = after,
                                      .runs_before = runs_before,
                                      .runs_after = runs_after,
                                      .scale = scale,
                                      .by_shares = by_shares,
                                      .total = {by_shares ? later : scale * earlier, later}};
    pairing_add_functions(difference, options);

    struct judge judge = {difference, noise_estimate(difference, options)};
    if (fabs(judge.noise.common) > SURE_DEVIATIONS * judge.noise.common_error)
        difference->common = judge.noise.common;
    difference->was_busy = judge.noise.is_busy;
    difference->drift = judge.noise.drift;
    difference->is_exact = !judge.noise.sample && !judge.noise.scatter && !judge.noise.degrees;
    FOR_EACH (function, &difference->functions) {
        judge.self_sizes += change_size(function->self);
        judge.total_sizes += change_size(function->total);
    }
    FOR_EACH (function, &difference->functions) {
        test_function(&judge, function);
        accept_if_explained(&function->total, real_change(function->self));
    }
    test_whole(&judge);
    FOR_EACH (function, &difference->functions) {
        if (is_nearly_all(difference, function->total))
            accept_if_explained(&function->total, real_change(difference->total));
        function->verdict = verdict_on(function);
        difference->real_count += function->verdict != VERDICT_NOISE;
    }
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

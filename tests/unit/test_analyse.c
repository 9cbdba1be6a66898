// The fast sums against slow and obvious ones, on random profiles.
#include "support.h"

#include "analyse/cycles.h"
#include "analyse/filters.h"
#include "analyse/names.h"
#include "analyse/tally.h"
#include "analyse/zones.h"

#define FUNCTIONS 7
#define THREADS 3
#define SAMPLES 60
#define MAX_CALLS 24
#define ROUNDS 300

struct sample {
    track_id track;
    uint64_t time;
    int64_t value;
    size_t depth;
    function_id calls[MAX_CALLS]; // outermost first
};

// Function n is called "fn" and is in module 1 + n % 2; track n is thread n.
static struct profile *create_profile(void)
{
    struct profile *profile = profile_create();
    profile_module(profile, "/even", NULL, MODULE_USER);
    profile_module(profile, "/odd", NULL, MODULE_USER);
    for (uint32_t n = 1; n <= FUNCTIONS; n++) {
        AUTO_FREE char *name = string_format("f%u", n);
        profile_function(profile, (struct function){profile_string(profile, name), 1 + n % 2});
    }
    for (uint32_t n = 1; n <= THREADS; n++)
        profile_add_track(profile, (struct track){.kind = TRACK_THREAD, .number = n});
    return profile;
}

static void add(struct profile *profile, struct fact fact, metric_id metric, int64_t value)
{
    fact.weights = &(struct weight){metric, value};
    fact.weight_count = 1;
    profile_add(profile, &fact);
}

// Some of the calls are inlined into the one before.
static void add_random_sample(struct profile *profile, uint64_t *seed, struct sample *sample)
{
    *sample = (struct sample){1 + random_below(seed, THREADS), 1 + random_below(seed, 100),
                              (int64_t)random_below(seed, 100) - 10};
    stack_id stack = 0;
    for (size_t frames = random_below(seed, 7); frames--;) {
        site_id site = 0;
        for (size_t calls = 1 + random_below(seed, 2) * random_below(seed, 3); calls--;) {
            function_id function = 1 + random_below(seed, FUNCTIONS);
            sample->calls[sample->depth++] = function;
            site = profile_site(profile, (struct site){site, function, 0, random_below(seed, 2)});
        }
        stack = profile_stack(profile, stack, profile_frame(profile, (struct frame){.site = site}));
    }
    add(profile, (struct fact){.track = sample->track, .time = sample->time, .stack = stack},
        profile_metric(profile, "samples"), sample->value);
}

static bool has_call(const struct sample *sample, function_id function)
{
    for (size_t i = 0; i < sample->depth; i++)
        if (sample->calls[i] == function)
            return true;
    return false;
}

struct trial {
    struct profile *profile;
    struct selection selection;
    struct study study;
    struct sample samples[SAMPLES]; // as the filters should leave them
};

static void trial_deinit(struct trial *trial)
{
    study_deinit(&trial->study);
    selection_deinit(&trial->selection);
    profile_destroy(trial->profile);
}

// The bits of `uses` say which filters there are.
static void filter_by_hand(struct sample *sample, unsigned uses)
{
    if ((uses & 1 && !has_call(sample, 1)) || (uses & 2 && has_call(sample, 2)) ||
        (uses & 4 && sample->track == 2) || (uses & 8 && (sample->time < 20 || sample->time >= 70)))
        sample->value = 0;
    size_t kept = 0;
    for (size_t i = 0; i < sample->depth; i++)
        if (!(uses & 16) || (sample->calls[i] != 3 && sample->calls[i] != 4))
            sample->calls[kept++] = sample->calls[i];
    sample->depth = kept;
}

static void trial_init(struct trial *trial, uint64_t seed)
{
    unsigned uses = seed % 32;
    trial->profile = create_profile();
    for (size_t i = 0; i < SAMPLES; i++) {
        add_random_sample(trial->profile, &seed, &trial->samples[i]);
        filter_by_hand(&trial->samples[i], uses);
    }
    trial->selection = (struct selection){1, uses & 8 ? 20 : 0, uses & 8 ? 70 : 0};
    struct filters filters = {
        .focus = {(const char *[]){"f1"}, !!(uses & 1)},
        .ignore = {(const char *[]){"^f2$"}, !!(uses & 2)},
        .threads = {(const char *[]){"1,3"}, !!(uses & 4)},
        .hide = {(const char *[]){"f[34]"}, !!(uses & 16)},
    };
    assert_ok(filters_apply(&filters, trial->profile, &trial->selection));
    assert_ok(study_init(&trial->study, trial->profile, &trial->selection));
}

static bool key_has(struct tally_key key, unsigned by, function_id function)
{
    return by & BY_FUNCTION ? key.function == function
           : by & BY_MODULE ? key.module == (function ? 1 + function % 2 : 0)
                            : true;
}

static struct cost cost_by_hand(const struct trial *trial, struct tally_key key, unsigned by)
{
    struct cost cost = {0};
    for (const struct sample *sample = trial->samples; sample < trial->samples + SAMPLES;
         sample++) {
        if (by & BY_THREAD && key.thread != sample->track)
            continue;
        bool is_own = key_has(key, by, sample->depth ? sample->calls[sample->depth - 1] : 0);
        bool is_inside = is_own;
        for (size_t i = 0; i < sample->depth; i++)
            is_inside |= key_has(key, by, sample->calls[i]);
        cost.self += is_own ? sample->value : 0;
        cost.total += is_inside ? sample->value : 0;
    }
    return cost;
}

static void tallies_count_each_stack_once(void **state)
{
    static const unsigned keys[] = {BY_FUNCTION, BY_MODULE, BY_THREAD, BY_FUNCTION | BY_THREAD,
                                    BY_MODULE | BY_THREAD};
    for (uint64_t seed = 0; seed < ROUNDS; seed++) {
        CLEANUP(trial_deinit) struct trial trial = {0};
        trial_init(&trial, seed);
        unsigned by = keys[seed % ARRAY_LENGTH(keys)];
        CLEANUP(tally_deinit) struct tally tally = {0};
        tally_build(&tally, &trial.study, by);
        int64_t sum = 0;
        for (uint32_t row = 0; row < tally.keys.count; row++) {
            struct cost expected = cost_by_hand(&trial, tally.keys.items[row], by);
            assert_int_equal(tally_cost(&tally, 1, row).self, expected.self);
            assert_int_equal(tally_cost(&tally, 1, row).total, expected.total);
            sum += expected.self;
        }
        assert_int_equal(sum, cost_by_hand(&trial, (struct tally_key){0}, 0).total);
        assert_int_equal(sum, trial.study.total);
    }
}

static int64_t call_by_hand(const struct trial *trial, function_id caller, function_id callee)
{
    int64_t sum = 0;
    for (const struct sample *sample = trial->samples; sample < trial->samples + SAMPLES;
         sample++) {
        bool found = false;
        for (size_t i = 1; i < sample->depth; i++)
            found |= sample->calls[i - 1] == caller && sample->calls[i] == callee;
        sum += found ? sample->value : 0;
    }
    return sum;
}

static int64_t total_of(const struct tally *tally, function_id function)
{
    for (uint32_t row = 0; row < tally->keys.count; row++)
        if (tally->keys.items[row].function == function)
            return tally_cost(tally, 1, row).total;
    return 0;
}

static void callers_and_callees_count_each_stack_once(void **state)
{
    for (uint64_t seed = 0; seed < ROUNDS; seed++) {
        CLEANUP(trial_deinit) struct trial trial = {0};
        trial_init(&trial, seed);
        CLEANUP(call_tree_deinit) struct call_tree tree = {0};
        call_tree_build(&tree, trial.profile, &trial.study.weights, (struct call_tree_options){0});
        CLEANUP(tally_deinit) struct tally callers = {0};
        CLEANUP(tally_deinit) struct tally callees = {0};
        tally_callers(&callers, &trial.study, &tree, 5);
        tally_callees(&callees, &trial.study, &tree, 5);
        for (function_id other = 1; other <= FUNCTIONS; other++) {
            assert_int_equal(total_of(&callers, other), call_by_hand(&trial, other, 5));
            assert_int_equal(total_of(&callees, other), call_by_hand(&trial, 5, other));
        }
    }
}

static void check_node(const struct trial *trial, const struct call_tree *tree, node_id node,
                       size_t depth, bool is_inverted)
{
    const struct call_node *nodes = tree->nodes.items;
    struct cost expected = {0};
    for (const struct sample *sample = trial->samples; sample < trial->samples + SAMPLES;
         sample++) {
        bool fits = sample->depth >= depth;
        node_id at = node;
        for (size_t i = depth; fits && i--; at = nodes[at].place.parent)
            fits =
                nodes[at].place.function == sample->calls[is_inverted ? sample->depth - 1 - i : i];
        if (fits && nodes[at].place.track == sample->track) {
            expected.total += sample->value;
            expected.self += sample->depth == depth ? sample->value : 0;
        }
    }
    assert_int_equal(nodes[node].total, expected.total);
    assert_int_equal(nodes[node].self, expected.self);
}

static void check_tree(const struct trial *trial, struct call_tree *tree, bool is_inverted)
{
    call_tree_sort(tree);
    size_t depth = 0, visited = 1;
    int64_t sum = 0;
    for (node_id id = 0; (id = call_tree_next(tree, id, true, &depth)); visited++) {
        const struct call_node *node = &tree->nodes.items[id];
        check_node(trial, tree, id, depth - 1, is_inverted);
        sum += node->self;
        if (node->next_sibling)
            assert_true(llabs(node->total) >= llabs(tree->nodes.items[node->next_sibling].total));
    }
    assert_int_equal(visited, tree->nodes.count);
    assert_int_equal(sum, trial->study.total);
}

static void trees_hold_every_stack_both_ways(void **state)
{
    for (uint64_t seed = 0; seed < ROUNDS; seed++) {
        CLEANUP(trial_deinit) struct trial trial = {0};
        trial_init(&trial, seed);
        CLEANUP(call_tree_deinit) struct call_tree tree = {0};
        CLEANUP(call_tree_deinit) struct call_tree inverted = {0};
        call_tree_build(&tree, trial.profile, &trial.study.weights,
                        (struct call_tree_options){ROOTS_BY_THREAD});
        call_tree_weigh(&tree, &trial.study.weights, 1);
        assert_true(call_tree_invert(&inverted, &tree, 0));
        check_tree(&trial, &tree, false);
        check_tree(&trial, &inverted, true);
    }
}

static int64_t sum_between(struct profile *profile, metric_id metric, uint64_t from, uint64_t until)
{
    CLEANUP(weights_deinit) struct weights weights = {0};
    assert_ok(weights_sum(&weights, profile, &(struct selection){metric, from, until}));
    return weights_total(&weights, metric);
}

static void a_wait_is_clipped_and_counts_for_its_wholes(void **state)
{
    OWNED(profile) *profile = create_profile();
    metric_id time = profile_metric(profile, "time");
    metric_id blocked = profile_define_metric(
        profile, (struct metric){profile_string(profile, "blocked"), .part_of = time});
    metric_id waiting = profile_define_metric(
        profile, (struct metric){profile_string(profile, "waiting"), .part_of = blocked});
    add(profile, (struct fact){.time = 100, .duration = 300}, waiting, 1000);
    add(profile, (struct fact){.time = 150}, time, 7);
    assert_int_equal(sum_between(profile, time, 0, 0), 1007);
    assert_int_equal(sum_between(profile, blocked, 130, 160), 100);
    assert_int_equal(sum_between(profile, time, 400, 0), 0);
    assert_int_equal(sum_between(profile, time, 0, 150) + sum_between(profile, time, 150, 201) +
                         sum_between(profile, time, 201, 0),
                     1007);
}

static void a_snapshot_stands_until_the_next(void **state)
{
    OWNED(profile) *profile = create_profile();
    metric_id live = profile_metric(profile, "live-bytes");
    add(profile, (struct fact){.track = 1, .time = 30}, live, 5);
    add(profile, (struct fact){.track = 1, .time = 10}, live, 100);
    add(profile, (struct fact){.track = 2, .time = 20}, live, 1000);
    assert_int_equal(sum_between(profile, live, 0, 0), 1005);
    assert_int_equal(sum_between(profile, live, 0, 20), 100);
    assert_int_equal(sum_between(profile, live, 25, 28), 1100);
}

static void sums_that_would_overflow_are_refused(void **state)
{
    for (track_id other = 1; other <= 2; other++) {
        OWNED(profile) *profile = create_profile();
        metric_id metric = profile_metric(profile, "samples");
        add(profile, (struct fact){.track = 1}, metric, INT64_MAX);
        add(profile, (struct fact){.track = other}, metric, other == 1 ? 1 : -1);
        CLEANUP(weights_deinit) struct weights weights = {0};
        assert_fails_with(weights_sum(&weights, profile, &(struct selection){metric}), "too large");
    }
}

static void zones_inside_their_own_kind_count_once(void **state)
{
    OWNED(profile) *profile = create_profile();
    string_id outer = profile_string(profile, "outer"), inner = profile_string(profile, "inner");
    profile_add(profile, &(struct fact){FACT_SPAN, 1, 20, 30, .name = inner});
    profile_add(profile, &(struct fact){FACT_SPAN, 1, 10, 100, .name = outer});
    profile_add(profile, &(struct fact){FACT_SPAN, 1, 25, 10, .name = outer});
    profile_add(profile, &(struct fact){FACT_SPAN, 2, 30, 5, .name = inner});
    AUTO_FREE struct zones zones = {0};
    assert_ok(zones_sum(&zones, profile, &(struct selection){0}));
    assert_int_equal(zones.count, 2);
    const struct zone *first = &zones.items[0], *second = &zones.items[1];
    assert_true(first->name == outer && first->count == 2 && first->total == 100);
    assert_true(first->self == 80 && first->longest == 100);
    assert_true(second->total == 35 && second->self == 25);
}

static void cycles_are_the_nodes_that_reach_each_other(void **state)
{
    enum {
        NODES = 9
    };
    for (uint64_t round = 0, seed = 1; round < ROUNDS; round++) {
        struct edge edges[16];
        size_t count = random_below(&seed, ARRAY_LENGTH(edges));
        bool reaches[NODES][NODES] = {0};
        for (size_t i = 0; i < count; i++) {
            edges[i] = (struct edge){random_below(&seed, NODES), random_below(&seed, NODES)};
            reaches[edges[i].from][edges[i].to] = true;
        }
        for (size_t via = 0; via < NODES; via++)
            for (size_t a = 0; a < NODES; a++)
                for (size_t b = 0; b < NODES; b++)
                    reaches[a][b] |= a == b || (reaches[a][via] && reaches[via][b]);
        AUTO_FREE uint32_t *cycles = cycles_find(edges, count, NODES);
        for (size_t a = 0; a < NODES; a++)
            for (size_t b = 0; b < NODES; b++)
                assert_int_equal(cycles[a] == cycles[b], reaches[a][b] && reaches[b][a]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tallies_count_each_stack_once),
        cmocka_unit_test(callers_and_callees_count_each_stack_once),
        cmocka_unit_test(trees_hold_every_stack_both_ways),
        cmocka_unit_test(a_wait_is_clipped_and_counts_for_its_wholes),
        cmocka_unit_test(a_snapshot_stands_until_the_next),
        cmocka_unit_test(sums_that_would_overflow_are_refused),
        cmocka_unit_test(zones_inside_their_own_kind_count_once),
        cmocka_unit_test(cycles_are_the_nodes_that_reach_each_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

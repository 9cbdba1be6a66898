#include "analyse/pairing.h"

#include <math.h>

#include "analyse/names.h"
#include "analyse/spread.h"
#include "analyse/wobble.h"

enum side {
    BEFORE,
    AFTER,
    SIDES
};

// Both are in the difference's `names`.
struct identity {
    uint32_t name, module;
};

struct row {
    struct identity identity;
};

struct member {
    const struct study *study;
    enum side side;
    struct identity *identities; // by function
};

struct pairing {
    struct difference *difference;
    VECTOR(struct member) members; // one for each side, and then any separate runs
    TABLE(struct row) rows;        // as in the difference's `functions`
};

static void pairing_deinit(struct pairing *pairing)
{
    FOR_EACH (member, &pairing->members)
        free(member->identities);
    vector_deinit(&pairing->members);
    table_deinit(&pairing->rows);
}

static uint32_t intern(struct pairing *pairing, const char *text)
{
    return string_table_intern(&pairing->difference->names, text, strlen(text));
}

// By module: whether the other profile has another build under that name, and not this one.
static bool *find_rebuilt(const struct profile *profile, const struct profile *other)
{
    bool *rebuilt = NEW_ARRAY(bool, profile->modules.count);
    CLEANUP(string_table_deinit) struct string_table named = {0};
    for (module_id module = 1; module < other->modules.count; module++) {
        const char *name = module_name(other, module);
        if (other->modules.items[module].build_id)
            string_table_intern(&named, name, strlen(name));
    }
    for (module_id module = 1; module < profile->modules.count; module++) {
        const char *name = module_name(profile, module);
        const char *build = profile_text(profile, profile->modules.items[module].build_id);
        rebuilt[module] = string_table_find(&named, name, strlen(name)) != NOT_FOUND &&
                          string_table_find(&other->strings, build, strlen(build)) == NOT_FOUND;
    }
    return rebuilt;
}

static void identify(struct pairing *pairing, struct member *member)
{
    const struct profile *profile = member->study->profile;
    AUTO_FREE bool *rebuilt =
        find_rebuilt(profile, pairing->members.items[!member->side].study->profile);
    member->identities = NEW_ARRAY(struct identity, profile->functions.count);
    for (function_id id = 0; id < profile->functions.count; id++) {
        const struct function *function = &profile->functions.items[id];
        const char *module = module_name(profile, function->module);
        AUTO_FREE char *anywhere = function->flags & FUNCTION_UNNAMED && rebuilt[function->module]
                                       ? string_format("%s+?", module)
                                       : NULL;
        member->identities[id] =
            (struct identity){intern(pairing, anywhere ? anywhere : function_name(profile, id)),
                              intern(pairing, module)};
    }
}

// Where a name is in several modules, a module that only one profile has may be the other's
// program under a new name. So only modules that both have tell functions apart.
static void forget_needless_modules(struct pairing *pairing)
{
    struct use {
        uint32_t module[SIDES]; // of a name, plus one
        bool is_ambiguous, is_module[SIDES];
    };
    AUTO_FREE struct use *uses = NEW_ARRAY(struct use, pairing->difference->names.count);
    for (enum side side = 0; side < SIDES; side++) {
        const struct member *member = &pairing->members.items[side];
        for (size_t id = 1; id < member->study->profile->functions.count; id++) {
            struct identity identity = member->identities[id];
            struct use *use = &uses[identity.name];
            use->is_ambiguous |= use->module[side] && use->module[side] != identity.module + 1;
            use->module[side] = identity.module + 1;
            uses[identity.module].is_module[side] = true;
        }
    }
    FOR_EACH (member, &pairing->members) {
        for (size_t id = 0; id < member->study->profile->functions.count; id++) {
            struct identity *identity = &member->identities[id];
            if (!uses[identity->name].is_ambiguous ||
                !uses[identity->module].is_module[!member->side])
                identity->module = NOT_FOUND;
        }
    }
}

// By function: the first with the same identity, so that a stack through several counts once.
static function_id *find_stand_ins(const struct member *member)
{
    size_t count = member->study->profile->functions.count;
    struct first {
        struct identity identity;
        function_id function;
    };
    AUTO_TABLE(struct first) firsts = {0};
    function_id *stand_ins = NEW_ARRAY(function_id, count);
    for (function_id id = 0; id < count; id++) {
        uint32_t row = table_intern_by(&firsts, identity, {member->identities[id], id});
        stand_ins[id] = firsts.items[row].function;
    }
    return stand_ins;
}

// What one stored unit of the member's metric counts for.
static double unit_of(const struct pairing *pairing, const struct member *member)
{
    double scale = member->side == BEFORE ? pairing->difference->scale : 1;
    return scale * metric_real(member->study->profile, member->study->metric, 1);
}

static void add_side(struct pairing *pairing, const struct member *member)
{
    struct difference *difference = pairing->difference;
    const struct study *study = member->study;
    const struct profile *profile = study->profile;
    AUTO_FREE function_id *stand_ins = find_stand_ins(member);
    CLEANUP(tally_deinit) struct tally tally = {.stand_ins = stand_ins};
    tally_build(&tally, study, BY_FUNCTION);
    for (uint32_t row = 0; row < tally.keys.count; row++) {
        struct cost cost = tally_cost(&tally, study->metric, row);
        if (!cost.self && !cost.total)
            continue;
        struct tally_key key = tally.keys.items[row];
        struct identity identity = member->identities[key.function];
        uint32_t index = table_intern(&pairing->rows, {identity});
        vector_extend(&difference->functions, index + 1);
        struct function_change *change = &difference->functions.items[index];
        change->name = difference->names.items[identity.name].text;
        change->module = module_name(profile, key.module);
        change->is_kernel = profile->modules.items[key.module].kind == MODULE_KERNEL ||
                            function_is_marker(profile, key.function, MARKER_TRUNCATED);
        double self = metric_real(profile, study->metric, cost.self);
        double total = metric_real(profile, study->metric, cost.total);
        if (member->side == BEFORE) {
            change->before = key.function;
            change->self.before = self * difference->scale;
            change->total.before = total * difference->scale;
        } else {
            change->after = key.function;
            change->self.after = self;
            change->total.after = total;
        }
    }
}

// Fills a column with what the difference's functions cost in a study of the member's profile.
static void fill_column(struct pairing *pairing, const struct member *member,
                        const struct study *study, struct run_costs *costs, size_t column)
{
    AUTO_FREE function_id *stand_ins = find_stand_ins(member);
    CLEANUP(tally_deinit) struct tally tally = {.stand_ins = stand_ins};
    tally_build(&tally, study, BY_FUNCTION);
    for (uint32_t row = 0; row < tally.keys.count; row++) {
        struct cost cost = tally_cost(&tally, study->metric, row);
        struct identity identity = member->identities[tally.keys.items[row].function];
        uint32_t index = table_find_by(&pairing->rows, identity, {identity});
        if (index == NOT_FOUND)
            continue;
        costs->self[index * costs->runs + column] = unit_of(pairing, member) * (double)cost.self;
        costs->total[index * costs->runs + column] = unit_of(pairing, member) * (double)cost.total;
    }
}

static void add_wobbles(struct pairing *pairing, const struct member *member)
{
    struct difference *difference = pairing->difference;
    CLEANUP(wobble_deinit) struct wobble wobble = {0};
    if (!wobble_measure(&wobble, member->study)) {
        difference->has_phases |= profile_time_range(member->study->profile).end != 0;
        return;
    }
    CLEANUP(run_costs_deinit) struct run_costs costs = run_costs_for(difference, 1);
    fill_column(pairing, member, &wobble.study, &costs, 0);
    double sum = 0;
    for (size_t row = 0; row < difference->functions.count; row++) {
        struct function_change *function = &difference->functions.items[row];
        function->self.wobble = hypot(function->self.wobble, costs.self[row]);
        function->total.wobble = hypot(function->total.wobble, costs.total[row]);
        sum += costs.self[row];
    }
    difference->total.wobble = hypot(difference->total.wobble, sum);
}

static void add_spreads(struct pairing *pairing, enum side side, size_t runs)
{
    CLEANUP(run_costs_deinit) struct run_costs costs = run_costs_for(pairing->difference, runs);
    size_t column = 0;
    for (size_t i = SIDES; i < pairing->members.count; i++) {
        const struct member *member = &pairing->members.items[i];
        if (member->side == side)
            fill_column(pairing, member, member->study, &costs, column++);
    }
    spread_add(pairing->difference, &costs);
}

void pairing_add_functions(struct difference *difference, struct difference_options options)
{
    CLEANUP(pairing_deinit) struct pairing pairing = {difference};
    vector_push(&pairing.members, {difference->before, BEFORE});
    vector_push(&pairing.members, {difference->after, AFTER});
    struct runs runs[SIDES] = {options.runs_before, options.runs_after};
    for (enum side side = 0; side < SIDES; side++)
        FOR_EACH (run, &runs[side])
            vector_push(&pairing.members, {*run, side});
    FOR_EACH (member, &pairing.members)
        identify(&pairing, member);
    forget_needless_modules(&pairing);
    for (enum side side = 0; side < SIDES; side++)
        add_side(&pairing, &pairing.members.items[side]);
    for (enum side side = 0; side < SIDES; side++) {
        if (runs[side].count > 1)
            add_spreads(&pairing, side, runs[side].count);
        else
            add_wobbles(&pairing, &pairing.members.items[side]);
    }
}

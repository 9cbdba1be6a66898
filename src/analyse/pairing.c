#include "analyse/pairing.h"

#include "analyse/names.h"

enum side {
    BEFORE,
    AFTER,
    SIDES
};

// Both are in the difference's `names`.
struct identity {
    uint32_t name, module;
};

struct pairing {
    struct difference *difference;
    const struct study *studies[SIDES];
    struct identity *identities[SIDES]; // by function
    TABLE(struct identity) rows;        // as in the difference's `functions`
};

static void pairing_deinit(struct pairing *pairing)
{
    for (enum side side = 0; side < SIDES; side++)
        free(pairing->identities[side]);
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

static void identify(struct pairing *pairing, enum side side)
{
    const struct profile *profile = pairing->studies[side]->profile;
    AUTO_FREE bool *rebuilt = find_rebuilt(profile, pairing->studies[!side]->profile);
    pairing->identities[side] = NEW_ARRAY(struct identity, profile->functions.count);
    for (function_id id = 0; id < profile->functions.count; id++) {
        const struct function *function = &profile->functions.items[id];
        const char *module = module_name(profile, function->module);
        AUTO_FREE char *anywhere = function->flags & FUNCTION_UNNAMED && rebuilt[function->module]
                                       ? string_format("%s+?", module)
                                       : NULL;
        pairing->identities[side][id] =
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
        for (size_t id = 1; id < pairing->studies[side]->profile->functions.count; id++) {
            struct identity identity = pairing->identities[side][id];
            struct use *use = &uses[identity.name];
            use->is_ambiguous |= use->module[side] && use->module[side] != identity.module + 1;
            use->module[side] = identity.module + 1;
            uses[identity.module].is_module[side] = true;
        }
    }
    for (enum side side = 0; side < SIDES; side++) {
        for (size_t id = 0; id < pairing->studies[side]->profile->functions.count; id++) {
            struct identity *identity = &pairing->identities[side][id];
            if (!uses[identity->name].is_ambiguous || !uses[identity->module].is_module[!side])
                identity->module = NOT_FOUND;
        }
    }
}

// By function: the first with the same identity, so that a stack through several counts once.
static function_id *find_stand_ins(const struct identity *identities, size_t count)
{
    struct first {
        struct identity identity;
        function_id function;
    };
    AUTO_TABLE(struct first) firsts = {0};
    function_id *stand_ins = NEW_ARRAY(function_id, count);
    for (function_id id = 0; id < count; id++) {
        uint32_t row = table_intern_by(&firsts, identity, {identities[id], id});
        stand_ins[id] = firsts.items[row].function;
    }
    return stand_ins;
}

static void add_side(struct pairing *pairing, enum side side)
{
    struct difference *difference = pairing->difference;
    const struct study *study = pairing->studies[side];
    const struct profile *profile = study->profile;
    AUTO_FREE function_id *stand_ins =
        find_stand_ins(pairing->identities[side], profile->functions.count);
    CLEANUP(tally_deinit) struct tally tally = {.stand_ins = stand_ins};
    tally_build(&tally, study, BY_FUNCTION);
    for (uint32_t row = 0; row < tally.keys.count; row++) {
        struct cost cost = tally_cost(&tally, study->metric, row);
        if (!cost.self && !cost.total)
            continue;
        struct tally_key key = tally.keys.items[row];
        struct identity identity = pairing->identities[side][key.function];
        uint32_t index = table_intern(&pairing->rows, identity);
        vector_extend(&difference->functions, index + 1);
        struct function_change *change = &difference->functions.items[index];
        change->name = difference->names.items[identity.name].text;
        change->module = module_name(profile, key.module);
        change->is_kernel = profile->modules.items[key.module].kind == MODULE_KERNEL;
        double self = metric_real(profile, study->metric, cost.self);
        double total = metric_real(profile, study->metric, cost.total);
        if (side == BEFORE) {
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

void pairing_add_functions(struct difference *difference)
{
    CLEANUP(pairing_deinit)
    struct pairing pairing = {difference, {difference->before, difference->after}};
    for (enum side side = 0; side < SIDES; side++)
        identify(&pairing, side);
    forget_needless_modules(&pairing);
    for (enum side side = 0; side < SIDES; side++)
        add_side(&pairing, side);
}

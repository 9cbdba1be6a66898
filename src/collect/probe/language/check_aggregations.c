// Statements such as `@name[keys] = function(value)`, and aggregations as operands of actions.
#include "collect/probe/language/checking.h"
#include "collect/probe/wire.h"

#define MAX_LINEAR_BUCKETS 2000
#define MAX_CELL_BYTES (256 * KIB) // of one update, on each CPU

static const struct function {
    const char *name;
    size_t least, most;
    uint32_t word_count;
} functions[] = {
    [AGGREGATE_COUNT] = {"count", 0, 0, 1},
    [AGGREGATE_SUM] = {"sum", 1, 1, 2},
    [AGGREGATE_AVERAGE] = {"avg", 1, 1, 2},
    [AGGREGATE_MINIMUM] = {"min", 1, 1, 2},
    [AGGREGATE_MAXIMUM] = {"max", 1, 1, 2},
    [AGGREGATE_DEVIATION] = {"stddev", 1, 1, 4},
    [AGGREGATE_QUANTIZE] = {"quantize", 1, 2, QUANTIZE_BUCKETS},
    [AGGREGATE_LINEAR] = {"lquantize", 3, 5},
};

static struct aggregation *find_aggregation(const struct checker *checker, const char *name)
{
    FOR_EACH (aggregation, &checker->plan->aggregations)
        if (is_same((*aggregation)->name, name))
            return *aggregation;
    return NULL;
}

static void give_epochs(struct checker *checker, struct aggregation *aggregation)
{
    if (aggregation->epoch)
        return;
    aggregation->epoch = variable_create(checker, aggregation->name, SCOPE_GLOBAL, LONG_TYPE);
    aggregation->cut = variable_create(checker, aggregation->name, SCOPE_FIRING, LONG_TYPE);
}

static struct node *set_cut(struct checker *checker, const struct aggregation *aggregation,
                            struct node *value)
{
    return NODE(checker, NODE_ASSIGNMENT, LONG_TYPE, variable_node(checker, aggregation->cut, NULL),
                value);
}

// The actions of one firing share a cut, so nothing falls between a printa() and its trunc().
static struct node *cut_of(struct checker *checker, const struct aggregation *aggregation)
{
    if (!aggregation->epoch)
        return node_number(checker, LONG_TYPE, 0);
    struct node *cut = variable_node(checker, aggregation->cut, NULL);
    struct node *next = modify(checker, variable_node(checker, aggregation->epoch, NULL), "+",
                               node_number(checker, INT_TYPE, 1));
    return choose(checker, cut, cut, set_cut(checker, aggregation, next));
}

struct aggregation *check_aggregation_operand(struct checker *checker, const struct syntax *syntax,
                                              struct nodes *fields)
{
    bool is_aggregation = syntax->kind == SYNTAX_AGGREGATION;
    struct aggregation *aggregation =
        is_aggregation ? find_aggregation(checker, syntax->text) : NULL;
    if (!is_aggregation)
        checker_fail(checker, "this action needs an aggregation, without its keys");
    else if (!aggregation)
        checker_fail(checker, "the aggregation %s is never assigned a function", syntax->text);
    if (!aggregation)
        return NULL;
    if (checker->hook->firing != FIRES_AT_END)
        give_epochs(checker, aggregation);
    vector_push(fields, cut_of(checker, aggregation));
    return aggregation;
}

static struct node *check_linear(struct checker *checker, struct node **arguments, size_t count,
                                 struct aggregation *shape)
{
    int64_t low = as_constant(checker, arguments[1], "the lower bound");
    int64_t high = as_constant(checker, arguments[2], "the upper bound");
    int64_t step = count > 3 ? as_constant(checker, arguments[3], "the step") : 1, range;
    if (__builtin_sub_overflow(high, low, &range) || step < 1 || range < step ||
        range / step > MAX_LINEAR_BUCKETS)
        return checker_fail(checker, "lquantize() needs 1 to %d steps between its bounds",
                            MAX_LINEAR_BUCKETS);
    shape->low = low;
    shape->step = step;
    shape->word_count = range / step + 2;
    return EXPAND(checker, "__linear_bucket", arguments[0], arguments[1],
                  node_number(checker, LONG_TYPE, step),
                  node_number(checker, LONG_TYPE, range / step));
}

static void check_function(struct checker *checker, const struct syntax *call,
                           struct aggregation *shape, struct action *update)
{
    const struct function *function = functions;
    while (call->kind != SYNTAX_CALL || !is_same(call->text, function->name)) {
        if (++function == functions + ARRAY_LENGTH(functions)) {
            checker_fail(checker, "an aggregation is assigned one of count(), sum(), avg(), min(), "
                                  "max(), stddev(), quantize() and lquantize()");
            return;
        }
    }
    if (!check_argument_count(checker, call->text, call->count, function->least, function->most))
        return;
    shape->function = function - functions;
    shape->function_name = function->name;
    shape->word_count = function->word_count;
    struct node **arguments = check_parts(checker, call, 0);
    for (size_t i = 0; i < call->count; i++)
        arguments[i] = as_type(checker, arguments[i], LONG_TYPE, "what is aggregated");
    update->value = call->count ? arguments[0] : NULL;
    if (shape->function == AGGREGATE_QUANTIZE)
        update->value = EXPAND(checker, "__power_bucket", update->value);
    if (shape->function == AGGREGATE_LINEAR)
        update->value = check_linear(checker, arguments, call->count, shape);
    if (shape->function >= AGGREGATE_QUANTIZE)
        update->increment = call->count == function->most ? arguments[call->count - 1]
                                                          : node_number(checker, LONG_TYPE, 1);
}

static void check_agreement(struct checker *checker, struct aggregation *first,
                            const struct aggregation *shape)
{
    if (first->function != shape->function || first->low != shape->low ||
        first->step != shape->step || first->word_count != shape->word_count)
        checker_fail(checker, "%s has another function, or other bounds, on line %u", first->name,
                     first->place.line);
    if (first->key_count != shape->key_count)
        checker_fail(checker, "%s has %zu keys here, but %zu on line %u", first->name,
                     shape->key_count, first->key_count, first->place.line);
    for (size_t i = 0; i < first->key_count && !checker->error; i++) {
        if (first->keys[i].kind != shape->keys[i].kind)
            checker_fail(checker, "key %zu of %s is %s here, but %s on line %u", i + 1, first->name,
                         type_describe(shape->keys[i]), type_describe(first->keys[i]),
                         first->place.line);
        else if (first->keys[i].size < shape->keys[i].size)
            first->keys[i] = shape->keys[i];
    }
}

static struct aggregation *define(struct checker *checker, struct aggregation shape,
                                  const struct nodes *keys)
{
    AUTO_VECTOR(struct type) types = {0};
    FOR_EACH (key, keys) {
        struct type type = (*key)->type;
        vector_push(&types,
                    type.kind != TYPE_INTEGER && type_is_scalar(type) ? UNSIGNED_LONG_TYPE : type);
    }
    shape.keys = KEEP_ITEMS(checker->arena, &types);
    shape.key_count = types.count;
    shape.id = checker->plan->aggregations.count;
    struct aggregation *aggregation = find_aggregation(checker, shape.name);
    if (aggregation) {
        check_agreement(checker, aggregation, &shape);
        return aggregation;
    }
    vector_push(&checker->plan->aggregations, KEEP(checker->arena, shape));
    return *vector_last(&checker->plan->aggregations);
}

static void choose_path(const struct checker *checker, struct action *update,
                        const struct nodes *keys)
{
    const struct aggregation *aggregation = update->aggregations[0];
    update->path = aggregation->epoch ? PATH_HASH : PATH_CELL;
    FOR_EACH (key, keys) {
        enum type_kind kind = (*key)->type.kind;
        update->has_row |= (*key)->kind == NODE_PROBE_PART && checker->hook->sites.count > 1;
        if (kind == TYPE_USER_STACK || kind == TYPE_USER_SYMBOL)
            update->path = PATH_RECORD;
        else if (field_size(*key))
            update->path = MAX(update->path, PATH_HASH);
    }
    if (update->has_row &&
        checker->hook->row_count * sizeof(uint64_t) * aggregation->word_count > MAX_CELL_BYTES)
        update->path = MAX(update->path, PATH_HASH);
    update->key_size = sizeof(struct key_header) + update->has_row * sizeof(uint64_t);
}

static struct node *check_key(struct checker *checker, const char *name, size_t index,
                              const struct syntax *syntax)
{
    struct node *key = as_printable(checker, check_expression(checker, syntax), "a key");
    const struct aggregation *known = find_aggregation(checker, name);
    enum type_kind kind = known && index < known->key_count ? known->keys[index].kind : TYPE_VOID;
    bool is_symbol = kind == TYPE_KERNEL_SYMBOL || kind == TYPE_USER_SYMBOL;
    return is_symbol && type_is_scalar(key->type) ? as_symbol(checker, key, kind) : key;
}

struct node *check_update(struct checker *checker, const struct syntax *assignment)
{
    if (assignment->kind != SYNTAX_ASSIGNMENT || *assignment->text)
        return NULL;
    const struct syntax *target = assignment->parts[0];
    const struct syntax *name = target->kind == SYNTAX_INDEX ? target->parts[0] : target;
    if (name->kind != SYNTAX_AGGREGATION)
        return NULL;
    AUTO_FREE struct nodes keys = {0};
    for (size_t i = 1; i < target->count; i++)
        vector_push(&keys, check_key(checker, name->text, i - 1, target->parts[i]));
    struct aggregation shape = {name->text, .place = name->place};
    struct action update = {ACTION_UPDATE, .aggregation_count = 1};
    check_function(checker, assignment->parts[1], &shape, &update);
    if (checker->error)
        return node_number(checker, INT_TYPE, 0);
    struct aggregation *aggregation = define(checker, shape, &keys);
    if (checker->hook->firing == FIRES_AT_END)
        give_epochs(checker, aggregation);
    update.aggregations = KEEP(checker->arena, aggregation);
    choose_path(checker, &update, &keys);
    if (update.path == PATH_RECORD)
        update.words_offset =
            reserve_in_record(checker, aggregation->word_count * sizeof(uint64_t));
    if (!aggregation->epoch)
        return add_action(checker, update, &keys);
    update.epoch = variable_node(checker, aggregation->epoch, NULL);
    return NODE(checker, NODE_SEQUENCE, VOID_TYPE, add_action(checker, update, &keys),
                set_cut(checker, aggregation, node_number(checker, LONG_TYPE, 0)));
}

// Variables and associative arrays: declaring, reading and assigning them.
#include "collect/probe/language/checking.h"

#define MAX_KEYS 16

static const char *const scope_prefixes[] = {
    [SCOPE_GLOBAL] = "", [SCOPE_THREAD] = "self->", [SCOPE_FIRING] = "this->"};

struct reference {
    const char *name;
    enum variable_scope scope;
    const struct syntax *index; // or NULL
    size_t key_count;
};

static bool find_reference(const struct syntax *syntax, struct reference *reference)
{
    *reference = (struct reference){0};
    if (syntax->kind == SYNTAX_INDEX) {
        *reference = (struct reference){.index = syntax, .key_count = syntax->count - 1};
        syntax = syntax->parts[0];
    }
    reference->name = syntax->text;
    if (syntax->kind != SYNTAX_MEMBER || syntax->parts[0]->kind != SYNTAX_NAME)
        return syntax->kind == SYNTAX_NAME;
    const char *owner = syntax->parts[0]->text;
    reference->scope = is_same(owner, "self") ? SCOPE_THREAD : SCOPE_FIRING;
    return is_same(owner, "self") || is_same(owner, "this");
}

static struct variable *find_variable(const struct checker *checker, const char *name,
                                      enum variable_scope scope)
{
    FOR_EACH (variable, &checker->variables)
        if ((*variable)->scope == scope && is_same((*variable)->name, name))
            return *variable;
    return NULL;
}

struct variable *variable_create(struct checker *checker, const char *name,
                                 enum variable_scope scope, struct type type)
{
    struct variable *variable =
        KEEP(checker->arena, (struct variable){name, scope, type, .id = checker->variables.count});
    if (scope != SCOPE_BOUND)
        vector_push(&checker->variables, variable);
    return variable;
}

static void declare(struct checker *checker, struct reference reference, struct type type,
                    const struct type *keys)
{
    if (!type_is_scalar(type) && type.kind != TYPE_STRING)
        checker_fail(checker, "a variable holds an integer, a pointer or a string, not %s",
                     type_describe(type));
    if (reference.key_count && reference.scope == SCOPE_FIRING)
        checker_fail(checker, "this-> variables cannot be associative arrays");
    if (checker->error)
        return;
    struct variable *variable = variable_create(checker, reference.name, reference.scope, type);
    variable->keys = keep_bytes(checker->arena, keys, reference.key_count * sizeof *keys);
    variable->key_count = reference.key_count;
}

static bool has_few_keys(struct checker *checker, size_t count)
{
    if (count > MAX_KEYS)
        checker_fail(checker, "an array has at most %d keys", MAX_KEYS);
    return count <= MAX_KEYS;
}

void check_declaration(struct checker *checker, const struct declaration *declaration)
{
    struct reference reference = {declaration->name, declaration->scope, NULL,
                                  declaration->key_count};
    struct type keys[MAX_KEYS];
    checker->place = declaration->place;
    if (!has_few_keys(checker, reference.key_count))
        return;
    for (size_t i = 0; i < reference.key_count; i++)
        keys[i] = resolve_type(checker, declaration->keys[i]);
    if (reference.scope == SCOPE_GLOBAL && find_definition(checker, reference.name, false))
        checker_fail(checker, "%s is built in", reference.name);
    if (!find_variable(checker, reference.name, reference.scope))
        declare(checker, reference, resolve_type(checker, declaration->type), keys);
}

// An integer gets 64 bits, so that a total that starts as `n = 0` does not wrap.
static struct type type_to_hold(const struct checker *checker, struct type type)
{
    if (type.kind == TYPE_INTEGER)
        return type.size == 8 ? type : LONG_TYPE;
    return type.kind == TYPE_STRING ? checker_string_type(checker) : type;
}

static bool is_zero(const struct syntax *syntax)
{
    return (syntax->kind == SYNTAX_NUMBER && !syntax->number) ||
           (syntax->kind == SYNTAX_NAME && is_same(syntax->text, "NULL"));
}

// `value` is NULL where the variable is only counted up or down.
static void declare_if_new(struct checker *checker, const struct syntax *target,
                           const struct syntax *value)
{
    struct reference reference;
    struct type keys[MAX_KEYS];
    if (target->place.source->is_internal || !find_reference(target, &reference) ||
        find_variable(checker, reference.name, reference.scope) ||
        (reference.scope == SCOPE_GLOBAL &&
         check_defined_name(checker, reference.index ? target->parts[0] : target)) ||
        (checker->reading == READING_VALUES && value && is_zero(value)) ||
        !has_few_keys(checker, reference.key_count))
        return;
    for (size_t i = 0; i < reference.key_count; i++)
        keys[i] = type_to_hold(
            checker, as_value(checker, check_expression(checker, target->parts[i + 1]))->type);
    struct type type = value ? as_value(checker, check_expression(checker, value))->type : INT_TYPE;
    if (!find_variable(checker, reference.name, reference.scope))
        declare(checker, reference, type_to_hold(checker, type), keys);
}

static void give_room(struct checker *checker, struct variable *variable)
{
    bool is_shared = variable->scope == SCOPE_GLOBAL;
    if (variable->has_room || variable->key_count ||
        (!is_shared && variable->scope != SCOPE_THREAD))
        return;
    uint32_t *used = is_shared ? &checker->plan->globals_size : &checker->plan->thread_size;
    variable->has_room = true;
    variable->offset = *used;
    *used += round_to_words(variable->type.size);
}

struct node *variable_node(struct checker *checker, struct variable *variable, struct node **keys)
{
    AUTO_FREE struct nodes parts = {0};
    for (size_t i = 0; i < variable->key_count; i++) {
        const char *role = keep_format(checker->arena, "key %zu of %s", i + 1, variable->name);
        vector_push(&parts, as_type(checker, keys[i], variable->keys[i], role));
    }
    if (variable->key_count && variable->scope == SCOPE_THREAD)
        vector_push(&parts, expand_named(checker, "__thread_key", NULL, 0));
    give_room(checker, variable);
    struct node *node =
        node_create(checker, NODE_VARIABLE, variable->type, parts.items, parts.count);
    node->variable = variable;
    return node;
}

struct node *check_variable(struct checker *checker, const struct syntax *syntax)
{
    struct reference reference;
    if (!find_reference(syntax, &reference))
        return NULL;
    struct variable *variable = find_variable(checker, reference.name, reference.scope);
    // A plain variable may be indexed too, if it is a string or a pointer.
    if (reference.index && (!variable || !variable->key_count))
        return NULL;
    const char *prefix = scope_prefixes[reference.scope];
    if (!variable)
        return fail_unknown(checker, keep_format(checker->arena, "%s%s", prefix, reference.name),
                            false);
    if (variable->key_count != reference.key_count)
        return checker_fail(checker, "%s%s is an array with %zu key%s, not %zu", prefix,
                            reference.name, variable->key_count,
                            variable->key_count == 1 ? "" : "s", reference.key_count);
    return variable_node(checker, variable,
                         reference.index ? check_parts(checker, syntax, 1) : NULL);
}

struct node *bind_value(struct checker *checker, struct node *value, struct type type,
                        struct nodes *bindings)
{
    struct node *binding = NODE(checker, NODE_BINDING, VOID_TYPE, value, NULL);
    binding->variable = variable_create(checker, "", SCOPE_BOUND, type);
    vector_push(bindings, binding);
    return variable_node(checker, binding->variable, NULL);
}

struct node *with_bindings(const struct nodes *bindings, struct node *body)
{
    for (size_t i = bindings->count; i--;) {
        bindings->items[i]->parts[1] = body;
        bindings->items[i]->type = body->type;
        body = bindings->items[i];
    }
    return body;
}

static struct node *assign(struct checker *checker, struct node *target, struct node *value)
{
    bool is_character = target->kind == NODE_CHARACTER && target->parts[0]->kind == NODE_VARIABLE &&
                        target->parts[0]->variable->scope == SCOPE_BOUND;
    bool is_copied =
        target->kind == NODE_LOAD && target->type.kind == TYPE_INTEGER && target->type.size == 1;
    if (target->kind != NODE_VARIABLE && !is_character && !is_copied)
        return checker_fail(checker, "only a script's own variables can be changed, and the "
                                     "characters that copyin() has copied");
    const char *role =
        target->kind != NODE_VARIABLE
            ? "a character"
            : keep_format(checker->arena, "what is assigned to %s", target->variable->name);
    return NODE(checker, NODE_ASSIGNMENT, target->type, target,
                as_type(checker, value, target->type, role));
}

static bool is_shared_counter(const struct node *target)
{
    return target->kind == NODE_VARIABLE && target->variable->scope == SCOPE_GLOBAL &&
           target->type.kind == TYPE_INTEGER && target->type.size == 8;
}

struct node *modify(struct checker *checker, struct node *target, const char *mark,
                    struct node *value)
{
    if (is_shared_counter(target) && (*mark == '+' || *mark == '-')) {
        value = operate(checker, mark, node_number(checker, target->type, 0), value);
        return NODE(checker, NODE_INCREASE, target->type, target, value);
    }
    AUTO_FREE struct nodes bindings = {0};
    for (size_t i = 0; target->kind == NODE_VARIABLE && i < target->count; i++)
        target->parts[i] = bind_value(checker, target->parts[i], target->parts[i]->type, &bindings);
    return with_bindings(&bindings, assign(checker, target, operate(checker, mark, target, value)));
}

// Also for `++` and `--`.
struct node *check_assignment(struct checker *checker, const struct syntax *syntax)
{
    const struct syntax *value = syntax->kind == SYNTAX_ASSIGNMENT ? syntax->parts[1] : NULL;
    declare_if_new(checker, syntax->parts[0], *syntax->text ? NULL : value);
    struct node *target = check_expression(checker, syntax->parts[0]);
    if (value && !*syntax->text)
        return assign(checker, target, check_expression(checker, value));
    if (value)
        return modify(checker, target, syntax->text, check_expression(checker, value));
    struct node *one = node_number(checker, INT_TYPE, 1);
    bool is_up = *syntax->text == '+';
    struct node *changed = modify(checker, target, is_up ? "+" : "-", one);
    if (syntax->kind == SYNTAX_PREFIX)
        return changed;
    return convert(checker, operate(checker, is_up ? "-" : "+", changed, one), changed->type);
}

// Names that stand for expressions: a script's inlines, and the definitions of the library and of
// the hook. Each use is checked anew, with the types of its own arguments.
#include "base/text.h"
#include "collect/probe/language/checking.h"

static const struct definition *find_in(const struct definitions *definitions, const char *name,
                                        bool is_function)
{
    FOR_EACH (definition, definitions)
        if (definition->is_function == is_function && is_same(definition->name, name))
            return definition;
    return NULL;
}

const struct definition *find_definition(const struct checker *checker, const char *name,
                                         bool is_function)
{
    return find_in(&checker->hook_definitions, name, is_function)
               ?: find_in(&checker->library, name, is_function);
}

static bool may_use(const struct syntax *syntax)
{
    return syntax->place.source->is_internal || !text_starts_with(syntax->text, "__");
}

static void consider(const char *name, const char *candidate, const char **near)
{
    size_t distance = text_distance(name, candidate);
    if (distance <= MIN(strlen(name) / 3, 2U) && *candidate != '_' &&
        (!*near || distance < text_distance(name, *near)))
        *near = candidate;
}

// What to do without a part of Solaris's D; NULL if the name is of none.
static const char *find_substitute(const char *name)
{
    static const struct {
        const char *names, *advice;
    } lacks[] = {
        {" speculation speculate commit discard ",
         "keep the values in self-> and print them later"},
        {" zonename zoneid ", "Linux has no zones"},
        {" curcpu chip lgrp pset ", "`cpu` is the CPU's number"},
        {" stackdepth ustackdepth ", "count entries and returns in self->"},
        {" id epid ", "a probe goes by probeprov, probemod, probefunc and probename"},
        {" mod umod uaddr ", "func() and ufunc() give the module and the function"},
        {" jstack ", "use ustack()"},
        {" alloca bcopy copyinto tracemem ", "read the bytes through copyin()"},
    };
    AUTO_FREE char *word = string_format(" %s ", name);
    for (size_t i = 0; i < ARRAY_LENGTH(lacks); i++)
        if (strstr(lacks[i].names, word))
            return lacks[i].advice;
    return NULL;
}

struct node *fail_unknown(struct checker *checker, const char *name, bool is_function)
{
    if (find_substitute(name))
        return checker_fail(checker, "sonde's D has no %s%s; %s", name, is_function ? "()" : "",
                            find_substitute(name));
    const char *near = NULL, *bare = strchr(name, '>') ? strchr(name, '>') + 1 : name;
    FOR_EACH (definition, &checker->library)
        if (definition->is_function == is_function && bare == name)
            consider(name, definition->name, &near);
    FOR_EACH (variable, &checker->variables)
        if (!is_function && !is_same(bare, (*variable)->name))
            consider(bare, (*variable)->name, &near);
    if (is_function)
        consider(name, "printf", &near);
    return checker_fail(checker, "%s%s%s%s%s", name,
                        is_function ? "() is no function that sonde's D has"
                                    : " is not built in, and is never declared or assigned",
                        near ? "; did you mean " : "", near ?: "", near ? "?" : "");
}

bool check_argument_count(struct checker *checker, const char *name, size_t count, size_t least,
                          size_t most)
{
    size_t bound = count < least ? least : most;
    if (count < least || count > most)
        checker_fail(checker, "%s() takes %s%zu argument%s, not %zu", name,
                     least == most   ? ""
                     : count < least ? "at least "
                                     : "at most ",
                     bound, bound == 1 ? "" : "s", count);
    return !checker->error;
}

// A parameter is never assigned, so it needs no variable if its value cannot change either.
static struct node *pass(struct checker *checker, struct node *value, struct nodes *bindings)
{
    bool is_bound = value->kind == NODE_VARIABLE && value->variable->scope == SCOPE_BOUND;
    if (is_bound || value->kind == NODE_NUMBER || value->kind == NODE_TEXT)
        return value;
    if (!type_is_scalar(value->type) && value->type.kind != TYPE_STRING)
        return checker_fail(checker, "%s cannot be an argument", type_describe(value->type));
    return bind_value(checker, value, value->type, bindings);
}

static struct node *start_variable(struct checker *checker, struct node *value,
                                   struct nodes *bindings)
{
    bool is_string = value->type.kind == TYPE_STRING;
    return bind_value(checker, value, is_string ? checker_string_type(checker) : value->type,
                      bindings);
}

struct node *expand(struct checker *checker, const struct definition *definition,
                    struct node **arguments, size_t count)
{
    size_t least = 0;
    while (least < definition->parameter_count && !definition->parameters[least].value)
        least++;
    if (!check_argument_count(checker, definition->name, count, least, definition->parameter_count))
        return node_number(checker, INT_TYPE, 0);
    const struct binding *outer = TAKE(checker->bindings);
    AUTO_FREE struct nodes bindings = {0};
    for (size_t i = 0; i < definition->parameter_count + definition->variable_count; i++) {
        const struct parameter *parameter = &definition->parameters[i];
        struct node *value = as_value(
            checker, i < count ? arguments[i] : check_expression(checker, parameter->value));
        if (parameter->type.name)
            value = as_type(checker, value, resolve_type(checker, parameter->type), "the key");
        value = i < definition->parameter_count ? pass(checker, value, &bindings)
                                                : start_variable(checker, value, &bindings);
        checker->bindings =
            KEEP(checker->arena, (struct binding){parameter->name, value, checker->bindings});
    }
    struct node *body = check_expression(checker, definition->value);
    checker->bindings = outer;
    if (definition->type.name)
        body = as_type(checker, body, resolve_type(checker, definition->type), definition->name);
    return with_bindings(&bindings, body);
}

struct node *expand_named(struct checker *checker, const char *name, struct node **arguments,
                          size_t count)
{
    return expand(checker, find_definition(checker, name, count > 0), arguments, count);
}

struct node *check_defined_name(struct checker *checker, const struct syntax *syntax)
{
    for (const struct binding *binding = checker->bindings; binding; binding = binding->outer)
        if (is_same(binding->name, syntax->text))
            return binding->node;
    const struct definition *definition = NULL;
    if (!syntax->place.source->is_internal)
        definition = find_in(&checker->script->inlines, syntax->text, false);
    if (!definition && may_use(syntax))
        definition = find_definition(checker, syntax->text, false);
    return definition ? expand(checker, definition, NULL, 0) : NULL;
}

struct node *check_inline_element(struct checker *checker, const struct syntax *element)
{
    const struct syntax *name = element->parts[0];
    const struct definition *array = name->kind == SYNTAX_NAME && !name->place.source->is_internal
                                         ? find_in(&checker->script->inlines, name->text, true)
                                         : NULL;
    return array ? expand(checker, array, check_parts(checker, element, 1), element->count - 1)
                 : NULL;
}

struct node *check_call(struct checker *checker, const struct syntax *call)
{
    if (!may_use(call))
        return fail_unknown(checker, call->text, true);
    const struct definition *definition = find_definition(checker, call->text, true);
    if (definition)
        return expand(checker, definition, check_parts(checker, call, 0), call->count);
    if (is_action(call->text))
        return checker_fail(checker, "%s() has no value, and must stand as a statement",
                            call->text);
    return check_primitive(checker, call) ?: fail_unknown(checker, call->text, true);
}

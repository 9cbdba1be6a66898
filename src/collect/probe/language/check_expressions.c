#include <inttypes.h>

#include "collect/probe/language/checking.h"

// Inlines may multiply what the parser has bounded, or refer to themselves.
#define MAX_DEPTH 1500
#define MAX_STEPS 200000

struct node **check_parts(struct checker *checker, const struct syntax *syntax, size_t first)
{
    AUTO_FREE struct nodes parts = {0};
    for (size_t i = first; i < syntax->count; i++)
        vector_push(&parts, check_expression(checker, syntax->parts[i]));
    return KEEP_ITEMS(checker->arena, &parts);
}

static struct node *check_prefix(struct checker *checker, const struct syntax *syntax)
{
    if (syntax->text[1])
        return check_assignment(checker, syntax);
    struct node *operand = check_expression(checker, syntax->parts[0]);
    struct node *zero = node_number(checker, INT_TYPE, 0);
    switch (*syntax->text) {
    case '*':
        return dereference(checker, operand);
    case '&':
        return address_of(checker, operand);
    case '!':
        return operate(checker, "==", as_condition(checker, operand), zero);
    case '~':
        return operate(checker, "^", operand, node_number(checker, INT_TYPE, -1));
    default:
        return operate(checker, syntax->text, zero, operand);
    }
}

static bool is_named(const struct syntax *syntax, const char *name)
{
    return syntax->kind == SYNTAX_NAME && is_same(syntax->text, name);
}

// `args[N]` and `args->name`.
static struct node *check_typed_argument(struct checker *checker, const char *which)
{
    const struct definition *definition =
        find_definition(checker, keep_format(checker->arena, "args.%s", which), false);
    if (definition)
        return expand(checker, definition, NULL, 0);
    CLEANUP(buffer_deinit) struct buffer known = {0};
    FOR_EACH (other, &checker->hook_definitions)
        if (strncmp(other->name, "args.", 5) == 0)
            buffer_format(&known, "%s%s", known.count ? ", " : ", only ", other->name + 5);
    return checker_fail(checker, "%s has no argument %s in args%s",
                        probe_spell(checker->arena, checker->hook->sites.items->probe), which,
                        buffer_string(&known));
}

static struct node *check_index(struct checker *checker, const struct syntax *syntax)
{
    const struct syntax *base = syntax->parts[0];
    if (is_named(base, "fds") || is_named(base, "uregs"))
        return expand_named(checker, keep_format(checker->arena, "__%s", base->text),
                            check_parts(checker, syntax, 1), syntax->count - 1);
    struct node *index = check_expression(checker, syntax->parts[1]);
    if (is_named(base, "args")) {
        int64_t number = as_constant(checker, index, "the index of args[]");
        return check_typed_argument(checker, keep_format(checker->arena, "%" PRId64, number));
    }
    struct node *object = check_expression(checker, base);
    if (syntax->count > 2 || (!object->type.target && object->type.kind != TYPE_STRING))
        return checker_fail(checker, "this is %s, and no associative array",
                            type_describe(object->type));
    index = as_scalar(checker, index, "an index");
    if (object->type.kind == TYPE_STRING)
        return NODE(checker, NODE_CHARACTER, CHAR_TYPE, object, index);
    return dereference(checker, operate(checker, "+", object, index));
}

static struct node *check_member(struct checker *checker, const struct syntax *syntax)
{
    if (is_named(syntax->parts[0], "args"))
        return check_typed_argument(checker, syntax->text);
    return member_of(checker, check_expression(checker, syntax->parts[0]), syntax->text);
}

static struct node *check_kind(struct checker *checker, const struct syntax *syntax)
{
    struct node **parts;
    switch (syntax->kind) {
    case SYNTAX_NUMBER:
        return node_number(checker, syntax->number_type, syntax->number);
    case SYNTAX_STRING:
        return node_text(checker, syntax->text);
    case SYNTAX_NAME:
        return check_defined_name(checker, syntax) ?: check_variable(checker, syntax);
    case SYNTAX_PREFIX:
        return check_prefix(checker, syntax);
    case SYNTAX_POSTFIX:
    case SYNTAX_ASSIGNMENT:
        return check_assignment(checker, syntax);
    case SYNTAX_BINARY:
        parts = check_parts(checker, syntax, 0);
        return operate(checker, syntax->text, parts[0], parts[1]);
    case SYNTAX_CHOICE:
        parts = check_parts(checker, syntax, 0);
        return choose(checker, parts[0], parts[1], parts[2]);
    case SYNTAX_CALL:
        return check_call(checker, syntax);
    case SYNTAX_INDEX:
        return (syntax->place.source->is_internal ? NULL : check_variable(checker, syntax))
                   ?: check_inline_element(checker, syntax) ?: check_index(checker, syntax);
    case SYNTAX_MEMBER:
        return check_variable(checker, syntax) ?: check_member(checker, syntax);
    case SYNTAX_CAST:
        parts = check_parts(checker, syntax, 0);
        return cast(checker, parts[0], resolve_type(checker, syntax->type_name));
    case SYNTAX_SIZE:
        return node_number(checker, UNSIGNED_LONG_TYPE,
                           syntax->count ? check_expression(checker, syntax->parts[0])->type.size
                                         : resolve_type(checker, syntax->type_name).size);
    case SYNTAX_OFFSET:
        return offset_of(checker, resolve_type(checker, syntax->type_name), syntax->text);
    default:
        return checker_fail(checker,
                            "an aggregation has no value in the kernel; assign it a function, as "
                            "in `%s = count();`, or give it to printa()",
                            syntax->text);
    }
}

struct node *check_expression(struct checker *checker, const struct syntax *syntax)
{
    struct place outer = checker->place;
    if (!syntax->place.source->is_internal)
        checker->place = syntax->place;
    if (++checker->depth > MAX_DEPTH || ++checker->steps > MAX_STEPS)
        checker_fail(checker, "this clause is too large, or an inline refers to itself");
    struct node *node =
        checker->error ? node_number(checker, INT_TYPE, 0) : check_kind(checker, syntax);
    checker->depth--;
    checker->place = outer;
    return node;
}

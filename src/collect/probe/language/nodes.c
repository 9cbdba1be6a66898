// Making nodes, and converting them to the types that their uses need.
#include "collect/probe/language/checking.h"

struct node *checker_fail(struct checker *checker, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    complain_at(&checker->error, checker->place, format, arguments);
    va_end(arguments);
    return node_number(checker, INT_TYPE, 0);
}

struct node *node_create(struct checker *checker, enum node_kind kind, struct type type,
                         struct node **parts, size_t count)
{
    return KEEP(checker->arena,
                (struct node){kind, type, checker->place,
                              keep_bytes(checker->arena, parts, count * sizeof *parts), count});
}

struct node *node_number(struct checker *checker, struct type type, uint64_t number)
{
    struct node *node = node_create(checker, NODE_NUMBER, type, NULL, 0);
    node->number = type_wrap(type, number);
    return node;
}

struct node *node_text(struct checker *checker, const char *text)
{
    uint32_t size = MIN(round_to_words(strlen(text) + 1), checker_string_type(checker).size);
    struct node *node = node_create(checker, NODE_TEXT, STRING_TYPE(size), NULL, 0);
    node->text = text;
    return node;
}

struct type checker_string_type(const struct checker *checker)
{
    return STRING_TYPE(checker->script->options.string_size);
}

struct node *convert(struct checker *checker, struct node *node, struct type type)
{
    if (node->kind == NODE_NUMBER)
        return node_number(checker, type, node->number);
    return NODE(checker, NODE_CONVERSION, type, node);
}

static struct node *mismatch(struct checker *checker, const struct node *node, struct type wanted,
                             const char *role)
{
    return checker_fail(checker, "%s must be %s, not %s", role, type_describe(wanted),
                        type_describe(node->type));
}

struct node *as_scalar(struct checker *checker, struct node *node, const char *role)
{
    if (node->type.kind == TYPE_ARRAY)
        return convert(checker, node, (struct type){TYPE_POINTER, 8, .target = node->type.target});
    return type_is_scalar(node->type) ? node : mismatch(checker, node, INT_TYPE, role);
}

static bool leads_to_characters(struct type type)
{
    return type.target && type.target->kind == TYPE_INTEGER && type.target->size == 1;
}

struct node *as_string(struct checker *checker, struct node *node, const char *role)
{
    if (node->type.kind == TYPE_STRING)
        return node;
    if (node->kind == NODE_NUMBER && !node->number)
        return node_text(checker, "");
    if (leads_to_characters(node->type))
        return cast(checker, node, checker_string_type(checker));
    if (node->type.kind == TYPE_INTEGER)
        checker_fail(checker,
                     "%s must be a string, not an integer; copyinstr() reads one from a process",
                     role);
    mismatch(checker, node, STRING_TYPE(0), role);
    return node_text(checker, "");
}

struct node *as_condition(struct checker *checker, struct node *node)
{
    if (node->type.kind == TYPE_STRING)
        return operate(checker, "!=", node, node_text(checker, ""));
    return as_scalar(checker, node, "a condition");
}

int64_t as_constant(struct checker *checker, struct node *node, const char *role)
{
    if (node->kind != NODE_NUMBER)
        node = checker_fail(checker, "%s must be a constant integer", role);
    return node->number;
}

struct node *as_type(struct checker *checker, struct node *node, struct type type, const char *role)
{
    if (type.kind == TYPE_STRING)
        return as_string(checker, node, role);
    if (!type_is_scalar(type))
        return checker_fail(checker, "%s cannot be declared as %s", role, type_describe(type));
    return convert(checker, as_scalar(checker, node, role), type);
}

struct node *as_value(struct checker *checker, struct node *node)
{
    if (node->type.kind != TYPE_ARRAY)
        return node;
    return leads_to_characters(node->type) ? as_string(checker, node, "")
                                           : as_scalar(checker, node, "");
}

// Statements, and the actions that they ask of the consumer.
#include "collect/probe/language/checking.h"
#include "collect/probe/wire.h"

uint32_t reserve_in_record(struct checker *checker, uint32_t size)
{
    uint32_t offset = MAX(checker->routine->record_size, sizeof(struct record_header));
    checker->routine->record_size = offset + size;
    return offset;
}

struct field add_field(struct checker *checker, struct node *node)
{
    return (struct field){node, reserve_in_record(checker, field_size(node))};
}

struct node *add_action(struct checker *checker, struct action action, const struct nodes *fields)
{
    AUTO_VECTOR(struct field) placed = {0};
    if (action.kind != ACTION_UPDATE || action.path == PATH_RECORD) {
        uint32_t guard = reserve_in_record(checker, checker->is_conditional * sizeof(uint64_t));
        action.guard = checker->is_conditional ? guard : 0;
        FOR_EACH (field, fields)
            vector_push(&placed, add_field(checker, *field));
    } else {
        FOR_EACH (field, fields) {
            vector_push(&placed, {*field, action.key_size});
            action.key_size += field_size(*field);
        }
    }
    action.routine = checker->routine;
    action.fields = KEEP_ITEMS(checker->arena, &placed);
    action.field_count = placed.count;
    checker->routine->is_visible |= action.kind != ACTION_UPDATE;
    checker->routine->is_control |= action.kind >= ACTION_PRINTA || action.kind == ACTION_EXIT;
    struct node *node = node_create(checker, NODE_ACTION, VOID_TYPE, NULL, 0);
    node->action = KEEP(checker->arena, action);
    vector_push(&checker->actions, node->action);
    return node;
}

struct node *as_printable(struct checker *checker, struct node *node, const char *role)
{
    if (node->type.kind == TYPE_VOID || node->type.kind == TYPE_STRUCT)
        return checker_fail(checker, "%s cannot be %s", role, type_describe(node->type));
    return as_value(checker, node);
}

static void check_format(struct checker *checker, const struct syntax *syntax,
                         struct format *format)
{
    const struct node *text = check_expression(checker, syntax);
    OWNED(error) *error = text->kind == NODE_TEXT
                              ? format_parse(checker->arena, text->text, format)
                              : error_create("the format must be a constant string");
    if (error)
        checker_fail(checker, "%s", error->message);
}

static bool suits(char letter, struct type type)
{
    switch (letter) {
    case 's':
    case 'S':
        return type.kind == TYPE_STRING;
    case 'k':
        return type_is_stack(type);
    case 'a':
    case 'A':
        return type.kind == TYPE_KERNEL_SYMBOL || type.kind == TYPE_USER_SYMBOL;
    default:
        return type_is_scalar(type);
    }
}

static void check_conversion(struct checker *checker, char letter, struct type type)
{
    if (!suits(letter, type))
        checker_fail(checker, "%%%c cannot print %s", letter, type_describe(type));
}

static void add_printf_argument(struct checker *checker, const struct syntax *call, char letter,
                                struct nodes *fields)
{
    if (fields->count + 1 >= call->count) {
        checker_fail(checker, "printf() has no argument for its %%%c", letter);
        return;
    }
    const struct syntax *argument = call->parts[fields->count + 1];
    struct node *node = check_expression(checker, argument);
    checker->place = argument->place;
    if (letter == 's' || letter == 'S')
        node = as_string(checker, node, "the argument of %s");
    else if (letter == 'a' || letter == 'A')
        node = as_symbol(checker, node, letter == 'a' ? TYPE_KERNEL_SYMBOL : TYPE_USER_SYMBOL);
    else if (node->type.kind == TYPE_ARRAY)
        node = as_scalar(checker, node, "");
    check_conversion(checker, letter, node->type);
    checker->place = call->place;
    vector_push(fields, node);
}

static void check_printf(struct checker *checker, const struct syntax *call, struct action *action,
                         struct nodes *fields)
{
    check_format(checker, call->parts[0], &action->format);
    for (size_t i = 0; i < action->format.count; i++) {
        const struct conversion *conversion = &action->format.items[i];
        if (conversion->is_aggregate)
            checker_fail(checker, "%%@ is for printa()");
        if (conversion->width == FORMAT_FROM_ARGUMENT)
            add_printf_argument(checker, call, '*', fields);
        if (conversion->precision == FORMAT_FROM_ARGUMENT)
            add_printf_argument(checker, call, '*', fields);
        if (conversion->letter)
            add_printf_argument(checker, call, conversion->letter, fields);
    }
    if (fields->count + 1 < call->count)
        checker_fail(checker, "printf() has more arguments than its format has conversions");
}

// A key that is printed as a symbol becomes one, where it is added, while its process is there.
static void check_key(struct checker *checker, const struct action *action, size_t key, char letter)
{
    for (size_t i = 0; i < action->aggregation_count; i++) {
        struct type *type = &action->aggregations[i]->keys[key];
        if (type->kind == TYPE_INTEGER && (letter == 'a' || letter == 'A'))
            *type = (struct type){letter == 'a' ? TYPE_KERNEL_SYMBOL : TYPE_USER_SYMBOL, 8};
        check_conversion(checker, letter, *type);
    }
}

static void check_printa_format(struct checker *checker, const struct action *action)
{
    const struct aggregation *first = action->aggregations[0];
    for (size_t i = 0, key = 0; i < action->format.count; i++) {
        const struct conversion *conversion = &action->format.items[i];
        if (conversion->width == FORMAT_FROM_ARGUMENT ||
            conversion->precision == FORMAT_FROM_ARGUMENT)
            checker_fail(checker, "printa() takes no width from `*`");
        else if (conversion->is_aggregate)
            check_conversion(checker, conversion->letter, LONG_TYPE);
        else if (conversion->letter && key == first->key_count)
            checker_fail(checker, "%s has no key for %%%c; its value is printed by %%@d",
                         first->name, conversion->letter);
        else if (conversion->letter)
            check_key(checker, action, key++, conversion->letter);
    }
}

static bool have_like_keys(const struct aggregation *a, const struct aggregation *b)
{
    for (size_t i = 0; i < a->key_count && i < b->key_count; i++)
        if (a->keys[i].kind != b->keys[i].kind)
            return false;
    return a->key_count == b->key_count;
}

static void check_aggregations(struct checker *checker, const struct syntax *const *operands,
                               size_t count, struct action *action, struct nodes *fields)
{
    AUTO_VECTOR(struct aggregation *) found = {0};
    for (size_t i = 0; i < count && !checker->error; i++) {
        vector_push(&found, check_aggregation_operand(checker, operands[i], fields));
        if (!checker->error && !have_like_keys(found.items[0], found.items[i]))
            checker_fail(checker, "%s and %s have different keys", found.items[0]->name,
                         found.items[i]->name);
    }
    action->aggregations = KEEP_ITEMS(checker->arena, &found);
    action->aggregation_count = found.count;
}

static void check_printa(struct checker *checker, const struct syntax *call, struct action *action,
                         struct nodes *fields)
{
    bool has_format = call->count > 1 && call->parts[0]->kind != SYNTAX_AGGREGATION;
    if (has_format)
        check_format(checker, call->parts[0], &action->format);
    check_aggregations(checker, call->parts + has_format, call->count - has_format, action, fields);
    if (!checker->error)
        check_printa_format(checker, action);
}

// trunc(), clear(), normalize() and denormalize(): an aggregation and a number.
static void check_adjustment(struct checker *checker, const struct syntax *call,
                             struct action *action, struct nodes *fields)
{
    check_aggregations(checker, call->parts, 1, action, fields);
    struct node *number = call->count > 1
                              ? check_expression(checker, call->parts[1])
                              : node_number(checker, INT_TYPE, action->kind == ACTION_NORMALIZE);
    vector_push(fields, as_scalar(checker, number, "the second argument"));
}

static void check_trace(struct checker *checker, const struct syntax *call, struct action *action,
                        struct nodes *fields)
{
    struct node *value = check_expression(checker, call->parts[0]);
    vector_push(fields, as_printable(checker, value, "what is traced"));
}

static void check_exit(struct checker *checker, const struct syntax *call, struct action *action,
                       struct nodes *fields)
{
    struct node *status = check_expression(checker, call->parts[0]);
    action->value = as_scalar(checker, status, "the exit status");
    checker->routine->exits = true;
}

static const struct known_action {
    const char *name;
    enum action_kind kind;
    size_t least, most;
    void (*check)(struct checker *, const struct syntax *, struct action *, struct nodes *fields);
} known_actions[] = {
    {"printf", ACTION_PRINTF, 1, SIZE_MAX, check_printf},
    {"trace", ACTION_TRACE, 1, 1, check_trace},
    {"exit", ACTION_EXIT, 1, 1, check_exit},
    {"printa", ACTION_PRINTA, 1, SIZE_MAX, check_printa},
    {"trunc", ACTION_TRUNCATE, 1, 2, check_adjustment},
    {"clear", ACTION_CLEAR, 1, 1, check_adjustment},
    {"normalize", ACTION_NORMALIZE, 2, 2, check_adjustment},
    {"denormalize", ACTION_NORMALIZE, 1, 1, check_adjustment},
};

static const struct known_action *find_action(const char *name)
{
    for (size_t i = 0; i < ARRAY_LENGTH(known_actions); i++)
        if (is_same(name, known_actions[i].name))
            return &known_actions[i];
    return NULL;
}

bool is_action(const char *name)
{
    return find_action(name);
}

static bool is_destructive(const char *name)
{
    static const char *const names[] = {"stop",  "raise", "system",     "copyout",
                                        "chill", "panic", "copyoutstr", "breakpoint"};
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++)
        if (is_same(name, names[i]))
            return true;
    return false;
}

static struct node *check_simple_statement(struct checker *checker, const struct syntax *syntax)
{
    AUTO_FREE struct nodes fields = {0};
    const char *called = syntax->kind == SYNTAX_CALL ? syntax->text : "";
    const struct known_action *known = find_action(called);
    if (is_destructive(called))
        return checker_fail(checker, "%s() is destructive, and sonde only observes", called);
    if (known) {
        struct action action = {known->kind};
        if (check_argument_count(checker, called, syntax->count, known->least, known->most))
            known->check(checker, syntax, &action, &fields);
        return add_action(checker, action, &fields);
    }
    struct node *node = check_update(checker, syntax) ?: check_expression(checker, syntax);
    // A stack or a symbol that stands alone is printed.
    if (node->type.kind < TYPE_KERNEL_STACK)
        return node;
    vector_push(&fields, node);
    return add_action(checker, (struct action){ACTION_TRACE}, &fields);
}

static struct node *check_if(struct checker *checker, const struct syntax *syntax)
{
    struct node *condition = as_condition(checker, check_expression(checker, syntax->parts[0]));
    bool was_conditional = checker->is_conditional;
    checker->is_conditional = true;
    struct node *then = check_statement(checker, syntax->parts[1]);
    struct node *otherwise = check_statement(checker, syntax->parts[2]);
    checker->is_conditional = was_conditional;
    return NODE(checker, NODE_CHOICE, VOID_TYPE, condition, then, otherwise);
}

struct node *check_statement(struct checker *checker, const struct syntax *syntax)
{
    if (checker->reading != READING_FINAL)
        error_destroy(TAKE(checker->error));
    checker->place = syntax->place;
    // Before D had `if`, scripts wrote `condition ? printf(...) : 1;`.
    if (syntax->kind == SYNTAX_IF || syntax->kind == SYNTAX_CHOICE)
        return check_if(checker, syntax);
    if (syntax->kind != SYNTAX_BLOCK)
        return check_simple_statement(checker, syntax);
    AUTO_FREE struct nodes statements = {0};
    for (size_t i = 0; i < syntax->count; i++)
        vector_push(&statements, check_statement(checker, syntax->parts[i]));
    return node_create(checker, NODE_SEQUENCE, VOID_TYPE, statements.items, statements.count);
}

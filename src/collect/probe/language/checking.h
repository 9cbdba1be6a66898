// What the checker's files share. It keeps its first error and goes on with a zero in place of
// what was wrong, so no function here returns NULL for a node.
#pragma once

#include "collect/probe/language/checker.h"

// A variable takes its type from its first assignment, which may stand below its first use. So
// the script is read until nothing new turns up, and then once more for good.
enum reading {
    READING_VALUES, // `x = 0` is passed over, as it also frees a string
    READING_ZEROS,
    READING_FINAL,
};

struct binding {
    const char *name;
    struct node *node;
    const struct binding *outer;
};

struct nodes {
    VECTOR_FIELDS(struct node *);
};

struct checker {
    struct script *script;
    struct arena *arena;
    struct kernel_types *kernel;
    struct plan *plan;
    struct definitions library;
    VECTOR(struct variable *) variables;
    enum reading reading;
    struct error *error;

    const struct hook *hook;
    struct definitions hook_definitions;
    struct routine *routine;
    VECTOR(struct action *) actions;
    bool is_conditional, names_user_code, copies_user_stack;
    const struct binding *bindings;
    struct place place; // the innermost that is in the user's own text
    size_t depth, steps;
};

#define NODE(checker, kind, type, ...)                                                             \
    node_create(checker, kind, type, (struct node *[]){__VA_ARGS__},                               \
                sizeof((struct node *[]){__VA_ARGS__}) / sizeof(struct node *))
#define EXPAND(checker, name, ...)                                                                 \
    expand_named(checker, name, (struct node *[]){__VA_ARGS__},                                    \
                 sizeof((struct node *[]){__VA_ARGS__}) / sizeof(struct node *))

// nodes.c
struct node *checker_fail(struct checker *checker, const char *format, ...) PRINTF(2);
struct node *node_create(struct checker *checker, enum node_kind kind, struct type type,
                         struct node **parts, size_t count);
struct node *node_number(struct checker *checker, struct type type, uint64_t number);
struct node *node_text(struct checker *checker, const char *text);
struct type checker_string_type(const struct checker *checker);
// `role` names the node in a message, as in "the operand of '+'".
struct node *as_scalar(struct checker *checker, struct node *node, const char *role);
struct node *as_string(struct checker *checker, struct node *node, const char *role);
struct node *as_condition(struct checker *checker, struct node *node);
int64_t as_constant(struct checker *checker, struct node *node, const char *role);
// As an assignment converts.
struct node *as_type(struct checker *checker, struct node *node, struct type type,
                     const char *role);
// An array of characters becomes a string, and any other a pointer.
struct node *as_value(struct checker *checker, struct node *node);
struct node *convert(struct checker *checker, struct node *node, struct type type);

// check_operators.c
struct node *operate(struct checker *checker, const char *mark, struct node *left,
                     struct node *right);
struct node *choose(struct checker *checker, struct node *condition, struct node *then,
                    struct node *otherwise);

// check_memory.c
struct type resolve_type(struct checker *checker, struct type_name name);
struct node *cast(struct checker *checker, struct node *node, struct type type);
struct node *dereference(struct checker *checker, struct node *pointer);
struct node *address_of(struct checker *checker, struct node *node);
struct node *member_of(struct checker *checker, struct node *object, const char *name);
struct node *offset_of(struct checker *checker, struct type type, const char *name);

// check_variables.c
struct variable *variable_create(struct checker *checker, const char *name,
                                 enum variable_scope scope, struct type type);
struct node *variable_node(struct checker *checker, struct variable *variable, struct node **keys);
void check_declaration(struct checker *checker, const struct declaration *declaration);
// NULL if the syntax is no variable's name, with or without keys.
struct node *check_variable(struct checker *checker, const struct syntax *syntax);
struct node *check_assignment(struct checker *checker, const struct syntax *syntax);
// `target mark= value`
struct node *modify(struct checker *checker, struct node *target, const char *mark,
                    struct node *value);
// A variable that holds the value, which is then worked out once, inside with_bindings().
struct node *bind_value(struct checker *checker, struct node *value, struct type type,
                        struct nodes *bindings);
struct node *with_bindings(const struct nodes *bindings, struct node *body);

// check_definitions.c
const struct definition *find_definition(const struct checker *checker, const char *name,
                                         bool is_function);
// What a name stands for that is no variable; NULL if nothing.
struct node *check_defined_name(struct checker *checker, const struct syntax *syntax);
// NULL if what is indexed is no inline array.
struct node *check_inline_element(struct checker *checker, const struct syntax *element);
struct node *expand(struct checker *checker, const struct definition *definition,
                    struct node **arguments, size_t count);
struct node *expand_named(struct checker *checker, const char *name, struct node **arguments,
                          size_t count);
struct node *check_call(struct checker *checker, const struct syntax *call);
struct node *fail_unknown(struct checker *checker, const char *name, bool is_function);
bool check_argument_count(struct checker *checker, const char *name, size_t count, size_t least,
                          size_t most);

// check_primitives.c: NULL if it calls none.
struct node *check_primitive(struct checker *checker, const struct syntax *call);
struct node *as_symbol(struct checker *checker, struct node *address, enum type_kind kind);

// check_expressions.c
struct node *check_expression(struct checker *checker, const struct syntax *syntax);
struct node **check_parts(struct checker *checker, const struct syntax *syntax, size_t first);

// check_actions.c
struct node *check_statement(struct checker *checker, const struct syntax *syntax);
bool is_action(const char *name);
struct node *add_action(struct checker *checker, struct action action, const struct nodes *fields);
// Gives the value room in the routine's record.
struct field add_field(struct checker *checker, struct node *node);
uint32_t reserve_in_record(struct checker *checker, uint32_t size);
struct node *as_printable(struct checker *checker, struct node *node, const char *role);

// check_aggregations.c
struct node *check_update(struct checker *checker, const struct syntax *assignment);
// Adds the aggregation's cut to the fields. NULL after an error.
struct aggregation *check_aggregation_operand(struct checker *checker, const struct syntax *syntax,
                                              struct nodes *fields);

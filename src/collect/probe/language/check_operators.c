// C's binary operators and `?:`, worked out at once where their operands are constants.
#include "collect/probe/language/checking.h"

static const char *const marks[] = {
    [OPERATOR_ADD] = "+",          [OPERATOR_SUBTRACT] = "-",  [OPERATOR_MULTIPLY] = "*",
    [OPERATOR_DIVIDE] = "/",       [OPERATOR_REMAINDER] = "%", [OPERATOR_AND] = "&",
    [OPERATOR_OR] = "|",           [OPERATOR_XOR] = "^",       [OPERATOR_SHIFT_LEFT] = "<<",
    [OPERATOR_SHIFT_RIGHT] = ">>", [OPERATOR_EQUAL] = "==",    [OPERATOR_UNEQUAL] = "!=",
    [OPERATOR_LESS] = "<",         [OPERATOR_AT_MOST] = "<=",  [OPERATOR_GREATER] = ">",
    [OPERATOR_AT_LEAST] = ">=",
};

static uint64_t fold(enum operation operation, struct type type, uint64_t a, uint64_t b)
{
    int64_t signed_a = (int64_t)a, signed_b = (int64_t)b;
    int order = type.is_signed ? COMPARE(signed_a, signed_b) : COMPARE(a, b);
    unsigned shift = b & (8 * type.size - 1);
    switch (operation) {
    case OPERATOR_ADD:
        return a + b;
    case OPERATOR_SUBTRACT:
        return a - b;
    case OPERATOR_MULTIPLY:
        return a * b;
    case OPERATOR_DIVIDE:
        return !type.is_signed ? a / b : signed_b == -1 ? -a : (uint64_t)(signed_a / signed_b);
    case OPERATOR_REMAINDER:
        return !type.is_signed ? a % b : signed_b == -1 ? 0 : (uint64_t)(signed_a % signed_b);
    case OPERATOR_AND:
        return a & b;
    case OPERATOR_OR:
        return a | b;
    case OPERATOR_XOR:
        return a ^ b;
    case OPERATOR_SHIFT_LEFT:
        return a << shift;
    case OPERATOR_SHIFT_RIGHT:
        return type.is_signed ? (uint64_t)(signed_a >> shift) : a >> shift;
    case OPERATOR_EQUAL:
        return order == 0;
    case OPERATOR_UNEQUAL:
        return order != 0;
    case OPERATOR_LESS:
        return order < 0;
    case OPERATOR_AT_MOST:
        return order <= 0;
    case OPERATOR_GREATER:
        return order > 0;
    default:
        return order >= 0;
    }
}

static struct node *combine(struct checker *checker, enum operation operation, struct node *left,
                            struct node *right)
{
    bool is_comparison = operation >= OPERATOR_EQUAL;
    bool divides = operation == OPERATOR_DIVIDE || operation == OPERATOR_REMAINDER;
    struct type type = is_comparison ? INT_TYPE : left->type;
    // A division by zero is left for ERROR to report: the clause may never get there.
    if (left->kind == NODE_NUMBER && right->kind == NODE_NUMBER && (!divides || right->number))
        return node_number(checker, type, fold(operation, left->type, left->number, right->number));
    struct node *node =
        NODE(checker, is_comparison ? NODE_COMPARISON : NODE_ARITHMETIC, type, left, right);
    node->operation = operation;
    return node;
}

static struct node *operate_on_integers(struct checker *checker, enum operation operation,
                                        struct node *left, struct node *right)
{
    bool is_shift = operation == OPERATOR_SHIFT_LEFT || operation == OPERATOR_SHIFT_RIGHT;
    struct type type = type_common(left->type, is_shift ? left->type : right->type);
    return combine(checker, operation, convert(checker, left, type),
                   is_shift ? right : convert(checker, right, type));
}

static struct node *move_pointer(struct checker *checker, enum operation operation,
                                 struct node *pointer, struct node *other)
{
    struct node *stride = node_number(checker, LONG_TYPE, MAX(pointer->type.target->size, 1U));
    if (other->type.kind == TYPE_POINTER) {
        struct node *distance = operate_on_integers(checker, operation, pointer, other);
        return operate(checker, "/", convert(checker, distance, LONG_TYPE), stride);
    }
    struct node *step = operate(checker, "*", other, stride);
    return convert(checker, operate_on_integers(checker, operation, pointer, step), pointer->type);
}

static struct node *truth(struct checker *checker, struct node *node)
{
    return operate(checker, "!=", as_condition(checker, node), node_number(checker, INT_TYPE, 0));
}

static struct node *operate_logically(struct checker *checker, char mark, struct node *left,
                                      struct node *right)
{
    if (mark == '^')
        return operate(checker, "!=", truth(checker, left), truth(checker, right));
    left = as_condition(checker, left);
    right = as_condition(checker, right);
    if (left->kind == NODE_NUMBER)
        return truth(checker, (left->number != 0) == (mark == '|') ? left : right);
    return NODE(checker, mark == '&' ? NODE_BOTH : NODE_EITHER, INT_TYPE, left, right);
}

static bool has_string(const struct node *a, const struct node *b)
{
    return a->type.kind == TYPE_STRING || b->type.kind == TYPE_STRING;
}

struct node *operate(struct checker *checker, const char *mark, struct node *left,
                     struct node *right)
{
    if (is_same(mark, ","))
        return NODE(checker, NODE_SEQUENCE, right->type, left, right);
    if (is_same(mark, "&&") || is_same(mark, "||") || is_same(mark, "^^"))
        return operate_logically(checker, *mark, left, right);
    enum operation operation = 0;
    while (!is_same(marks[operation], mark))
        operation++;
    if (operation >= OPERATOR_EQUAL && has_string(left, right)) {
        const char *role = "what is compared with a string";
        return combine(checker, operation, as_string(checker, left, role),
                       as_string(checker, right, role));
    }
    const char *role = keep_format(checker->arena, "an operand of '%s'", mark);
    left = as_scalar(checker, left, role);
    right = as_scalar(checker, right, role);
    if (operation <= OPERATOR_SUBTRACT && left->type.kind == TYPE_POINTER)
        return move_pointer(checker, operation, left, right);
    if (operation == OPERATOR_ADD && right->type.kind == TYPE_POINTER)
        return move_pointer(checker, operation, right, left);
    return operate_on_integers(checker, operation, left, right);
}

struct node *choose(struct checker *checker, struct node *condition, struct node *then,
                    struct node *otherwise)
{
    const char *role = "the other result of '?:'";
    struct type type;
    condition = as_condition(checker, condition);
    then = as_value(checker, then);
    otherwise = as_value(checker, otherwise);
    if (has_string(then, otherwise)) {
        then = as_string(checker, then, role);
        otherwise = as_string(checker, otherwise, role);
        type = STRING_TYPE(MAX(then->type.size, otherwise->type.size));
    } else {
        then = as_scalar(checker, then, role);
        otherwise = as_scalar(checker, otherwise, role);
        type = then->type.kind != TYPE_INTEGER        ? then->type
               : otherwise->type.kind != TYPE_INTEGER ? otherwise->type
                                                      : type_common(then->type, otherwise->type);
        then = convert(checker, then, type);
        otherwise = convert(checker, otherwise, type);
    }
    if (condition->kind == NODE_NUMBER)
        return condition->number ? then : otherwise;
    return NODE(checker, NODE_CHOICE, type, condition, then, otherwise);
}

// The functions that the code generator knows. library.d describes those that are its own.
#include "collect/probe/language/checking.h"

#define NUMBER                                                                                     \
    {                                                                                              \
        TYPE_INTEGER, 8                                                                            \
    }
#define STRING                                                                                     \
    {                                                                                              \
        TYPE_STRING                                                                                \
    }

static const struct type nothing = {TYPE_VOID};

// In a signature, `c` is a constant, `i` an integer and `s` a string.
static const struct primitive {
    const char *name;
    enum node_kind kind;
    const char *signature;
    struct type result;
} primitives[] = {
    {"__helper", NODE_HELPER, "c", NUMBER},
    {"__context", NODE_CONTEXT, "cc", NUMBER},
    {"__context_address", NODE_CONTEXT_ADDRESS, "", NUMBER},
    {"__register", NODE_REGISTER, "c", NUMBER},
    {"__thread_status", NODE_THREAD_STATUS, "", NUMBER},
    {"__state", NODE_STATE, "", NUMBER},
    {"__site", NODE_SITE_FACT, "c", NUMBER},
    {"__fault", NODE_FAULT_FACT, "c", NUMBER},
    {"__probe_part", NODE_PROBE_PART, "c", STRING},
    {"__thread_name", NODE_THREAD_NAME, "", {TYPE_STRING, 16}},
    {"__logarithm", NODE_LOGARITHM, "i", NUMBER},
    {"__while", NODE_LOOP, "i", NUMBER},
    {"__address", NODE_ADDRESS, "s", NUMBER},
    {"__kernel_string", NODE_KERNEL_STRING, "ii", STRING},
    {"__user_string", NODE_USER_STRING, "ii", STRING},
    {"strlen", NODE_LENGTH, "s", NUMBER},
    {"strjoin", NODE_JOIN, "ss", STRING},
    {"copyin", NODE_COPY, "ii", {TYPE_POINTER, 8, .target = &nothing}},
};

static uint32_t longest_probe_part(const struct hook *hook, enum probe_part part)
{
    size_t longest = 0;
    FOR_EACH (site, &hook->sites)
        longest = MAX(longest, strlen(site->probe->parts[part]));
    return longest;
}

// Short strings make for cheap keys and records.
static uint32_t string_size(const struct checker *checker, const struct node *node)
{
    uint64_t most = checker_string_type(checker).size, length = most;
    if (node->kind == NODE_PROBE_PART)
        length = longest_probe_part(checker->hook, node->number);
    else if (node->kind == NODE_JOIN)
        length = node->parts[0]->type.size + node->parts[1]->type.size - 2;
    else if (node->parts[1]->kind == NODE_NUMBER)
        length = node->parts[1]->number;
    return round_to_words(MIN(length, most - 1) + 1);
}

static struct node *call_primitive(struct checker *checker, const struct primitive *primitive,
                                   const struct syntax *call)
{
    size_t count = strlen(primitive->signature);
    if (!check_argument_count(checker, call->text, call->count, count, count))
        return node_number(checker, INT_TYPE, 0);
    struct node *node = node_create(checker, primitive->kind, primitive->result,
                                    check_parts(checker, call, 0), count);
    for (size_t i = 0; i < count; i++) {
        const char *role = keep_format(checker->arena, "argument %zu", i + 1);
        if (primitive->signature[i] == 's')
            node->parts[i] = as_string(checker, node->parts[i], role);
        else
            node->parts[i] = as_scalar(checker, node->parts[i], role);
    }
    if (*primitive->signature == 'c')
        node->number = as_constant(checker, node->parts[0], "this");
    if (node->type.kind == TYPE_STRING && !node->type.size)
        node->type.size = string_size(checker, node);
    return node;
}

static struct node *check_stack(struct checker *checker, const struct syntax *call, bool is_user)
{
    const struct script_options *options = &checker->script->options;
    int64_t most = is_user ? 100000 : 127;
    int64_t frames = is_user ? options->user_frames : options->kernel_frames;
    if (check_argument_count(checker, call->text, call->count, 0, 1 + is_user) && call->count)
        frames = as_constant(checker, check_parts(checker, call, 0)[0], "the number of frames");
    if (frames < 1 || frames > most)
        return checker_fail(checker, "%s() shows 1 to %d frames", call->text, (int)most);
    if (checker->hook->thread_offset)
        return checker_fail(checker, "this probe fires before its thread's stack is in place; "
                                     "take the stack at off-cpu");
    checker->names_user_code |= is_user;
    checker->copies_user_stack |= is_user;
    struct type type = {is_user ? TYPE_USER_STACK : TYPE_KERNEL_STACK, is_user ? 0 : 8 * frames};
    struct node *node = node_create(checker, NODE_STACK, type, NULL, 0);
    node->number = frames;
    return node;
}

struct node *as_symbol(struct checker *checker, struct node *address, enum type_kind kind)
{
    if (address->type.kind == kind)
        return address;
    checker->names_user_code |= kind == TYPE_USER_SYMBOL;
    return convert(checker, as_scalar(checker, address, "an address"), (struct type){kind, 8});
}

static struct node *check_kernel_cast(struct checker *checker, const struct syntax *call)
{
    struct type type = kernel_type(checker->kernel, call->parts[0]->number);
    return cast(checker, check_expression(checker, call->parts[1]), type);
}

struct node *check_primitive(struct checker *checker, const struct syntax *call)
{
    const char *name = call->text, *bare = name + (*name == 'u');
    if (is_same(name, "__if")) {
        bool is_true = as_constant(checker, check_expression(checker, call->parts[0]), "this");
        return check_expression(checker, call->parts[is_true ? 1 : 2]);
    }
    if (is_same(name, "__refuse"))
        return checker_fail(checker, "%s", call->parts[0]->text);
    if (is_same(name, "__kernel_cast"))
        return check_kernel_cast(checker, call);
    if (is_same(bare, "stack"))
        return check_stack(checker, call, bare != name);
    if ((is_same(bare, "func") || is_same(bare, "sym")) &&
        check_argument_count(checker, name, call->count, 1, 1))
        return as_symbol(checker, check_expression(checker, call->parts[0]),
                         bare != name ? TYPE_USER_SYMBOL : TYPE_KERNEL_SYMBOL);
    for (size_t i = 0; i < ARRAY_LENGTH(primitives); i++)
        if (is_same(name, primitives[i].name))
            return call_primitive(checker, &primitives[i], call);
    return NULL;
}

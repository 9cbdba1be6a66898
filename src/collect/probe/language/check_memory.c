// The names of types, casts, pointers and members.
#include <linux/btf.h>

#include "base/text.h"
#include "collect/probe/language/checking.h"

static struct type pointer_to(struct checker *checker, struct type target)
{
    return (struct type){TYPE_POINTER, 8, .target = KEEP(checker->arena, target)};
}

// The members of a translated type, with commas between them; "" if the name is of none.
static const char *translated_members(struct checker *checker, const char *name)
{
    CLEANUP(buffer_deinit) struct buffer members = {0};
    size_t length = strlen(name);
    FOR_EACH (definition, &checker->library)
        if (text_starts_with(definition->name, name) && definition->name[length] == '.')
            buffer_format(&members, "%s%s", members.count ? ", " : "",
                          definition->name + length + 1);
    return keep_format(checker->arena, "%s", buffer_string(&members));
}

static struct type resolve_kernel_type(struct checker *checker, struct type_name name)
{
    OWNED(error) *error = kernel_types_load(checker->kernel);
    if (error)
        return checker_fail(checker, "%s", error->message)->type;
    struct kernel_types *kernel = checker->kernel;
    uint32_t id = name.is_struct ? kernel_types_find(kernel, name.name, BTF_KIND_STRUCT)
                                       ?: kernel_types_find(kernel, name.name, BTF_KIND_UNION)
                                 : kernel_types_find(kernel, name.name, BTF_KIND_TYPEDEF);
    if (id)
        return kernel_type(kernel, id);
    return checker_fail(checker, "neither D nor this kernel has the type %s%s",
                        name.is_struct ? "struct " : "", name.name)
        ->type;
}

struct type resolve_type(struct checker *checker, struct type_name name)
{
    struct type type = VOID_TYPE;
    if (is_same(name.name, "string"))
        return checker_string_type(checker);
    if (is_same(name.name, "caddr_t"))
        type = pointer_to(checker, CHAR_TYPE);
    else if (is_same(name.name, "void") || type_find_integer(name.name, &type))
        ;
    else if (!name.is_struct && *translated_members(checker, name.name))
        return (struct type){TYPE_TRANSLATED, 8, .name = name.name};
    else
        type = resolve_kernel_type(checker, name);
    for (; name.stars; name.stars--)
        type = pointer_to(checker, type);
    return type;
}

struct node *cast(struct checker *checker, struct node *node, struct type type)
{
    if (type_is_scalar(type))
        return convert(checker, as_scalar(checker, node, "what is cast"), type);
    if (type.kind != TYPE_STRING)
        return checker_fail(checker, "a cast gives an integer, a pointer or a string");
    if (node->type.kind == TYPE_STRING)
        return node;
    // That way no more is copied than a string can hold.
    if (node->kind == NODE_COPY)
        return expand_named(checker, "copyinstr", node->parts, node->count);
    uint32_t limit = node->type.kind == TYPE_ARRAY && node->type.size ? node->type.size : type.size;
    return NODE(checker, NODE_KERNEL_STRING, STRING_TYPE(MIN(round_to_words(limit + 1), type.size)),
                as_scalar(checker, node, "what is cast"), node_number(checker, INT_TYPE, limit));
}

static struct node *value_at(struct checker *checker, struct node *address, struct type type)
{
    if (type.kind == TYPE_STRUCT || type.kind == TYPE_ARRAY)
        return convert(checker, address, type);
    if (type.kind == TYPE_VOID)
        return checker_fail(checker, "this points to no type that D can read; cast it");
    return NODE(checker, NODE_LOAD, type, address);
}

struct node *dereference(struct checker *checker, struct node *pointer)
{
    if (!pointer->type.target)
        return checker_fail(checker, "this needs a pointer, not %s", type_describe(pointer->type));
    return value_at(checker, pointer, *pointer->type.target);
}

struct node *address_of(struct checker *checker, struct node *node)
{
    bool is_address = node->type.kind == TYPE_STRUCT || node->type.kind == TYPE_ARRAY;
    if (!is_address && node->kind != NODE_LOAD)
        return checker_fail(checker, "only what lies in the kernel's memory has an address");
    return convert(checker, is_address ? node : node->parts[0], pointer_to(checker, node->type));
}

static bool find_member(struct checker *checker, struct type type, const char *name,
                        struct kernel_member *member)
{
    if (type.kind != TYPE_STRUCT)
        checker_fail(checker, "%s has no members such as %s", type_describe(type), name);
    else if (!kernel_type_member(checker->kernel, type.kernel_id, name, member))
        checker_fail(checker, "this kernel's struct %s has no member %s", type.name, name);
    return !checker->error;
}

static struct node *translate(struct checker *checker, struct node *object, const char *name)
{
    const char *type = object->type.name;
    const struct definition *definition =
        find_definition(checker, keep_format(checker->arena, "%s.%s", type, name), true);
    if (definition)
        return expand(checker, definition, &object, 1);
    return checker_fail(checker, "%s has no member %s on Linux, only %s", type, name,
                        translated_members(checker, type));
}

struct node *member_of(struct checker *checker, struct node *object, const char *name)
{
    if (object->type.kind == TYPE_TRANSLATED)
        return translate(checker, object, name);
    struct kernel_member member = {0};
    if (!find_member(checker, object->type.target ? *object->type.target : object->type, name,
                     &member))
        return node_number(checker, INT_TYPE, 0);
    // A bit field is cut out of the whole unit of its type that holds it.
    uint32_t unit_bits = 8 * member.type.size;
    uint32_t shift = member.bit_count ? member.bit_offset % unit_bits : 0;
    struct node *address = operate(checker, "+", convert(checker, object, UNSIGNED_LONG_TYPE),
                                   node_number(checker, INT_TYPE, (member.bit_offset - shift) / 8));
    struct node *value = value_at(checker, address, member.type);
    if (!member.bit_count)
        return value;
    value = operate(checker, "<<", convert(checker, value, INTEGER_TYPE(8, member.type.is_signed)),
                    node_number(checker, INT_TYPE, 64 - shift - member.bit_count));
    value = operate(checker, ">>", value, node_number(checker, INT_TYPE, 64 - member.bit_count));
    return convert(checker, value, member.type);
}

struct node *offset_of(struct checker *checker, struct type type, const char *name)
{
    struct kernel_member member = {0};
    find_member(checker, type, name, &member);
    return node_number(checker, UNSIGNED_LONG_TYPE, member.bit_offset / 8);
}

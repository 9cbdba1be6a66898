#include "collect/probe/language/kernel_types.h"

#include "collect/probe/libbpf.h"
#include "collect/probe/storage.h"

#define KERNEL_BTF "/sys/kernel/btf/vmlinux"

struct error *kernel_types_load(struct kernel_types *types)
{
    TRY(libbpf_load());
    types->btf = types->btf ?: libbpf.btf__parse_raw(KERNEL_BTF);
    if (types->btf)
        return NULL;
    return error_advise(error_from_errno("cannot read the kernel's types from " KERNEL_BTF),
                        "this needs a kernel built with CONFIG_DEBUG_INFO_BTF");
}

void kernel_types_deinit(struct kernel_types *types)
{
    if (types->btf)
        libbpf.btf__free(TAKE(types->btf));
    string_table_deinit(&types->sought);
    vector_deinit(&types->found);
}

uint32_t kernel_types_find(struct kernel_types *types, const char *name, unsigned kind)
{
    AUTO_FREE char *key = string_format("%u %s", kind, name);
    uint32_t index = string_table_intern(&types->sought, key, strlen(key));
    if (index == types->found.count) {
        int id = libbpf.btf__find_by_name_kind(types->btf, name, kind);
        vector_push(&types->found, MAX(id, 0));
    }
    return types->found.items[index];
}

// Looks through typedefs and qualifiers.
static const struct btf_type *resolve(const struct kernel_types *types, uint32_t *id)
{
    const struct btf_type *type = libbpf.btf__type_by_id(types->btf, *id);
    while (btf_is_mod(type) || btf_is_typedef(type))
        type = libbpf.btf__type_by_id(types->btf, *id = type->type);
    return type;
}

struct type kernel_type(const struct kernel_types *types, uint32_t id)
{
    const struct btf_type *type = resolve(types, &id);
    if (btf_is_int(type) && type->size <= 8)
        return INTEGER_TYPE(type->size, btf_int_encoding(type) & BTF_INT_SIGNED);
    if (btf_is_any_enum(type))
        return INTEGER_TYPE(type->size, btf_kflag(type));
    if (btf_is_ptr(type))
        return (struct type){TYPE_POINTER, 8,
                             .target = KEEP(types->arena, kernel_type(types, type->type))};
    if (btf_is_array(type))
        return (struct type){TYPE_ARRAY, libbpf.btf__resolve_size(types->btf, id),
                             .target =
                                 KEEP(types->arena, kernel_type(types, btf_array(type)->type))};
    if (btf_is_composite(type))
        return (struct type){TYPE_STRUCT, type->size, .kernel_id = id,
                             .name = libbpf.btf__name_by_offset(types->btf, type->name_off)};
    return VOID_TYPE;
}

bool kernel_type_member(const struct kernel_types *types, uint32_t id, const char *name,
                        struct kernel_member *found)
{
    const struct btf_type *type = resolve(types, &id);
    for (unsigned i = 0; btf_is_composite(type) && i < btf_vlen(type); i++) {
        const struct btf_member *member = &btf_members(type)[i];
        if (is_same(name, libbpf.btf__name_by_offset(types->btf, member->name_off)))
            *found = (struct kernel_member){kernel_type(types, member->type), 0,
                                            btf_member_bitfield_size(type, i)};
        else if (member->name_off || !kernel_type_member(types, member->type, name, found))
            continue;
        found->bit_offset += btf_member_bit_offset(type, i);
        return true;
    }
    return false;
}

static const struct btf_type *prototype_of(const struct kernel_types *types, uint32_t id)
{
    id = resolve(types, &id)->type;
    return resolve(types, &id);
}

unsigned kernel_parameter_count(const struct kernel_types *types, uint32_t id)
{
    return btf_vlen(prototype_of(types, id));
}

uint32_t kernel_parameter_type(const struct kernel_types *types, uint32_t id, unsigned index)
{
    const struct btf_type *prototype = prototype_of(types, id);
    return index < btf_vlen(prototype) ? btf_params(prototype)[index].type : prototype->type;
}

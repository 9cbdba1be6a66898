#include "collect/probe/language/kernel_types.h"

#include <bpf/btf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "collect/probe/storage.h"

#define KERNEL_BTF "/sys/kernel/btf/vmlinux"

static size_t description_size(const struct btf_type *type)
{
    static const struct {
        uint8_t once, each;
    } tails[BTF_KIND_ENUM64 + 1] = {
        [BTF_KIND_INT] = {sizeof(uint32_t)},
        [BTF_KIND_ARRAY] = {sizeof(struct btf_array)},
        [BTF_KIND_STRUCT] = {0, sizeof(struct btf_member)},
        [BTF_KIND_UNION] = {0, sizeof(struct btf_member)},
        [BTF_KIND_ENUM] = {0, sizeof(struct btf_enum)},
        [BTF_KIND_FUNC_PROTO] = {0, sizeof(struct btf_param)},
        [BTF_KIND_VAR] = {sizeof(struct btf_var)},
        [BTF_KIND_DATASEC] = {0, sizeof(struct btf_var_secinfo)},
        [BTF_KIND_DECL_TAG] = {sizeof(struct btf_decl_tag)},
        [BTF_KIND_ENUM64] = {0, sizeof(struct btf_enum64)},
    };
    return sizeof *type + tails[btf_kind(type)].once +
           tails[btf_kind(type)].each * (size_t)btf_vlen(type);
}

// From Linux 6.16 on it can be mapped, but only for reading, which file_load() does not do.
static struct error *load_file(struct file_contents *file)
{
    AUTO_CLOSE int fd = open(KERNEL_BTF, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        return error_from_errno("cannot read the kernel's types from " KERNEL_BTF);
    void *data = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (data == MAP_FAILED)
        return file_load_fd(fd, KERNEL_BTF, file);
    *file = (struct file_contents){{data, status.st_size}, .mapped = true};
    return NULL;
}

struct error *kernel_types_load(struct kernel_types *types)
{
    if (types->names)
        return NULL;
    struct error *error = types->file.bytes.size ? NULL : load_file(&types->file);
    if (error)
        return error_advise(error, "this needs a kernel built with CONFIG_DEBUG_INFO_BTF");
    const uint8_t *bytes = types->file.bytes.data;
    const struct btf_header *header = (const void *)bytes;
    if (types->file.bytes.size < sizeof *header || header->magic != BTF_MAGIC)
        return error_create(KERNEL_BTF " does not hold the kernel's types");
    types->offsets.count = 0;
    vector_push(&types->offsets, 0);
    for (size_t at = header->hdr_len + header->type_off, end = at + header->type_len; at < end;) {
        const struct btf_type *type = (const void *)(bytes + at);
        if (btf_kind(type) > BTF_KIND_ENUM64)
            return error_create(KERNEL_BTF " has a kind of type that is newer than sonde");
        vector_push(&types->offsets, at);
        at += description_size(type);
    }
    types->names = (const char *)bytes + header->hdr_len + header->str_off;
    return NULL;
}

void kernel_types_deinit(struct kernel_types *types)
{
    file_contents_deinit(&types->file);
    vector_deinit(&types->offsets);
    string_table_deinit(&types->sought);
    vector_deinit(&types->found);
}

static const struct btf_type *type_by_id(const struct kernel_types *types, uint32_t id)
{
    static const struct btf_type nothing;
    return id ? (const void *)(types->file.bytes.data + types->offsets.items[id]) : &nothing;
}

static uint32_t search(const struct kernel_types *types, const char *name, unsigned kind)
{
    for (uint32_t id = 1; id < types->offsets.count; id++) {
        const struct btf_type *type = type_by_id(types, id);
        if (btf_kind(type) == kind && is_same(name, types->names + type->name_off))
            return id;
    }
    return 0;
}

uint32_t kernel_types_find(struct kernel_types *types, const char *name, unsigned kind)
{
    AUTO_FREE char *key = string_format("%u %s", kind, name);
    uint32_t index = string_table_intern(&types->sought, key, strlen(key));
    if (index == types->found.count)
        vector_push(&types->found, search(types, name, kind));
    return types->found.items[index];
}

// Looks through typedefs and qualifiers.
static const struct btf_type *resolve(const struct kernel_types *types, uint32_t *id)
{
    const struct btf_type *type = type_by_id(types, *id);
    while (btf_is_mod(type) || btf_is_typedef(type))
        type = type_by_id(types, *id = type->type);
    return type;
}

static struct type array_type(const struct kernel_types *types, const struct btf_array *array)
{
    struct type element = kernel_type(types, array->type);
    return (struct type){TYPE_ARRAY, array->nelems * element.size,
                         .target = KEEP(types->arena, element)};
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
        return array_type(types, btf_array(type));
    if (btf_is_composite(type))
        return (struct type){TYPE_STRUCT, type->size, .kernel_id = id,
                             .name = types->names + type->name_off};
    return VOID_TYPE;
}

bool kernel_type_member(const struct kernel_types *types, uint32_t id, const char *name,
                        struct kernel_member *found)
{
    const struct btf_type *type = resolve(types, &id);
    for (unsigned i = 0; btf_is_composite(type) && i < btf_vlen(type); i++) {
        const struct btf_member *member = &btf_members(type)[i];
        if (is_same(name, types->names + member->name_off))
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

#include "collect/probe/consumer/value.h"

uint64_t word_at(const uint8_t *bytes, uint32_t offset)
{
    uint64_t word;
    memcpy(&word, bytes + offset, sizeof word);
    return word;
}

const struct probe *probe_at(const struct hook *hook, uint32_t row)
{
    const struct probe_site *sites = hook->sites.items;
    if (row < hook->sites.count && sites[row].row == row)
        return sites[row].probe;
    size_t index = 0;
    for (size_t left = hook->sites.count; left > 1; left -= left / 2)
        index += sites[index + left / 2].row <= row ? left / 2 : 0;
    return sites[index].probe;
}

struct value value_read(struct field field, const struct origin *origin, struct stacks *stacks)
{
    const struct node *node = field.node;
    const uint8_t *bytes = origin->bytes + field.offset;
    struct value value = {node->type,
                          .is_scripted = node->kind == NODE_TEXT || node->kind == NODE_NUMBER};
    if (node->kind == NODE_NUMBER)
        value.number = node->number;
    else if (node->kind == NODE_TEXT)
        value.text = node->text;
    else if (node->kind == NODE_PROBE_PART)
        value.text = origin->probe->parts[node->number];
    else if (node->type.kind == TYPE_STRING)
        value.text = (const char *)bytes;
    else if (node->type.kind == TYPE_KERNEL_STACK)
        value.number = stacks_of_kernel(stacks, (struct bytes){bytes, node->type.size});
    else if (node->type.kind == TYPE_USER_STACK)
        value.number = stacks_of_user(stacks, origin->user, node->number);
    else
        value.number = (int64_t)word_at(bytes, 0);
    if (node->type.kind == TYPE_KERNEL_SYMBOL || node->type.kind == TYPE_USER_SYMBOL)
        value.text = stacks_name(stacks, node->type.kind == TYPE_USER_SYMBOL ? origin->user : NULL,
                                 value.number);
    return value;
}

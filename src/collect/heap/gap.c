#include "collect/heap/gap.h"

#include "machine/backtrace.h"

void heap_mirror_deinit(struct heap_mirror *mirror)
{
    free(TAKE(mirror->bytes));
}

static uint8_t *bytes_at(struct heap_mirror *mirror, uint64_t depth)
{
    mirror->bytes = mirror->bytes ?: NEW_ARRAY(uint8_t, HEAP_MIRROR_SIZE);
    return mirror->bytes + HEAP_MIRROR_SIZE - depth;
}

void heap_mirror_take_part(struct heap_mirror *mirror, uint64_t depth, struct bytes part)
{
    if (depth <= HEAP_MIRROR_SIZE && part.size <= depth)
        memcpy(bytes_at(mirror, depth), part.data, part.size);
}

bool heap_mirror_unwind(struct heap_mirror *mirror, struct machine *machine,
                        struct process *process, struct heap_gap gap)
{
    uint64_t depth = gap.stack_end - gap.sp;
    depth = depth <= HEAP_MIRROR_SIZE ? depth : 0;
    struct stack_memory memory = {gap.sp, {bytes_at(mirror, depth), depth}};
    struct walk walk = {.memory = &memory, .is_in_call = gap.is_in_call};
    register_set(&walk.registers, REGISTER_PC, gap.pc);
    register_set(&walk.registers, REGISTER_SP, gap.sp);
    register_set(&walk.registers, REGISTER_FP, gap.fp);
    backtrace_begin(machine);
    bool is_whole = backtrace_add_walk(machine, process, &walk) == BACKTRACE_WHOLE;
    mirror->outer = backtrace_end(machine, is_whole ? NULL : MARKER_TRUNCATED);
    return is_whole;
}

stack_id heap_graft(struct profile *profile, stack_id outer, stack_id inner, uint32_t depth)
{
    AUTO_VECTOR(frame_id) frames = {0};
    for (; frames.count < depth; inner = profile->stacks.items[inner].caller)
        vector_push(&frames, profile->stacks.items[inner].frame);
    while (frames.count)
        outer = profile_stack(profile, outer, frames.items[--frames.count]);
    return outer;
}

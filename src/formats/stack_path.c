#include "formats/stack_path.h"

void stack_path_deinit(struct stack_path *path)
{
    vector_deinit(&path->frames);
    hash_index_deinit(&path->forks);
}

static stack_id find_fork(struct stack_path *path, struct profile *profile, struct stack call)
{
    struct hash_probe probe = hash_index_probe(table_hash(&call, sizeof call));
    for (stack_id found; (found = hash_index_next(&path->forks, &probe)) != NOT_FOUND;)
        if (memcmp(&profile->stacks.items[found], &call, sizeof call) == 0)
            return found;
    hash_index_add(&path->forks, probe.hash, profile->stacks.count);
    vector_push(&profile->stacks, call);
    return profile->stacks.count - 1;
}

stack_id stack_path_call(struct stack_path *path, struct profile *profile, stack_id caller,
                         frame_id frame)
{
    struct stack call = {caller, frame};
    stack_id next = caller + 1;
    if (next == profile->stacks.count)
        vector_push(&profile->stacks, call);
    else if (memcmp(&profile->stacks.items[next], &call, sizeof call) != 0)
        return find_fork(path, profile, call);
    return next;
}

struct error *stack_path_too_deep(void)
{
    return error_create("a stack is deeper than the limit of %d frames", PROFILE_MAX_STACK_DEPTH);
}

struct error *stack_path_finish(struct stack_path *path, struct profile *profile, stack_id *stack)
{
    if (path->frames.count > PROFILE_MAX_STACK_DEPTH)
        return stack_path_too_deep();
    stack_id outer = 0;
    for (size_t i = path->frames.count; i--;)
        outer = stack_path_call(path, profile, outer, path->frames.items[i]);
    path->frames.count = 0;
    *stack = outer;
    return NULL;
}

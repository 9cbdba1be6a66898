#include "formats/stack_path.h"

void stack_path_deinit(struct stack_path *path)
{
    vector_deinit(&path->frames);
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
        outer = profile_stack(profile, outer, path->frames.items[i]);
    path->frames.count = 0;
    *stack = outer;
    return NULL;
}

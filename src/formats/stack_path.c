#include "formats/stack_path.h"

void stack_path_deinit(struct stack_path *path)
{
    vector_deinit(&path->frames);
    vector_deinit(&path->previous);
}

struct error *stack_path_finish(struct stack_path *path, struct profile *profile, stack_id *stack)
{
    size_t depth = path->frames.count, level = 0;
    if (depth > PROFILE_MAX_STACK_DEPTH)
        return error_create("a stack is deeper than the limit of %d frames",
                            PROFILE_MAX_STACK_DEPTH);
    const frame_id *frames = path->frames.items;
    while (level < MIN(depth, path->previous.count) &&
           path->previous.items[level].frame == frames[depth - 1 - level])
        level++;
    path->previous.count = level;
    stack_id outer = level ? vector_last(&path->previous)->stack : 0;
    for (; level < depth; level++) {
        outer = profile_stack(profile, outer, frames[depth - 1 - level]);
        vector_push(&path->previous, {frames[depth - 1 - level], outer});
    }
    path->frames.count = 0;
    *stack = outer;
    return NULL;
}

#include "calls/paths.h"

#include <sys/prctl.h>

#include "base/clock.h"
#include "calls/process.h"
#include "calls/vectors.h"
#include "system_call.h"

static struct call_path no_thread = {.slot = SLOT_OF_THREAD};

_Thread_local struct call_path *volatile current_path = &no_thread;
_Thread_local struct call_path *thread_path;

static struct call_path *claim(struct call_board *board, bool may_use_spare)
{
    size_t limit = may_use_spare ? board_capacity(board->path_limit) : board->path_limit;
    for (uint32_t index = board->path_count; index < limit;)
        if (atomic_compare_exchange_weak(&board->path_count, &index, index + 1))
            return &board->paths[index];
    return NULL;
}

static struct path_origin *origin_of(struct call_board *board, const struct call_path *path)
{
    return &board_origins(board, board->path_limit)[path - board->paths];
}

struct call_path *path_of_thread(struct call_board *board)
{
    if (LIKELY(thread_path))
        return thread_path;
    struct call_path *path = claim(board, true);
    if (!path)
        return NULL;
    path->slot = SLOT_OF_THREAD;
    struct timespec now = {0};
    system_call(SYS_clock_gettime, CLOCK_MONOTONIC, &now);
    struct path_origin *origin = origin_of(board, path);
    origin->pid = (int32_t)system_call(SYS_getpid);
    origin->tid = (int32_t)system_call(SYS_gettid);
    system_call(SYS_prctl, PR_GET_NAME, origin->name);
    origin->time = now.tv_sec * SECOND + now.tv_nsec;
    atomic_store_explicit(&origin->kind, PATH_THREAD, memory_order_release);
    return thread_path = path;
}

struct naming {
    uint64_t function;
    struct code_address address;
};

static void find_named(void *context)
{
    struct naming *naming = context;
    naming->address = module_address(module_at(naming->function), naming->function);
}

// The function that was inlined may be another module's.
static struct code_address named_address(const struct callee *callee)
{
    struct naming naming = {callee->function, module_address(callee->module, callee->function)};
    if (!naming.address.mapping && callee->function)
        call_keeping_vectors(find_named, &naming);
    return naming.address;
}

// With the kind and the code of `from`.
static struct call_path *add(struct call_board *board, struct call_path *caller, uint64_t hook,
                             uint64_t function, const struct path_origin *from, bool may_use_spare)
{
    struct call_path **link, *path = claim(board, may_use_spare);
    if (!path)
        return NULL;
    path->hook = hook;
    path->function = function;
    path->caller = caller;
    struct path_origin *origin = origin_of(board, path);
    origin->caller = (uint32_t)(caller - board->paths);
    origin->gate = board->is_paused;
    origin->code = from->code;
    origin->named = from->named;
    atomic_store_explicit(&origin->kind, from->kind, memory_order_release);
    path_seek(caller, hook, &link);
    atomic_signal_fence(memory_order_seq_cst);
    return *link = path;
}

struct call_path *path_callee(struct call_board *board, struct call_path *caller,
                              const struct callee *callee, bool may_use_spare)
{
    struct call_path *path = path_find(caller, callee->hook);
    if (LIKELY(path))
        return path;
    struct path_origin origin = {.kind = callee->kind,
                                 .code = module_address(callee->module, callee->address),
                                 .named = named_address(callee)};
    return add(board, caller, callee->hook, callee->function, &origin, may_use_spare);
}

static bool shares_callers_frame(const struct call_path *path)
{
    return origin_of(process_board(), path)->kind >= PATH_INLINED;
}

// NOLINTNEXTLINE(misc-no-recursion): only as deep as calls are inlined
struct call_path *path_copy_frame(struct call_board *board, struct call_path *caller,
                                  const struct call_path *model, uint64_t slot)
{
    if (shares_callers_frame(model) &&
        !(caller = path_copy_frame(board, caller, model->caller, slot)))
        return NULL;
    struct call_path *path =
        path_find(caller, model->hook)
            ?: add(board, caller, model->hook, model->function, origin_of(board, model), false);
    if (path)
        path->slot = slot;
    return path;
}

struct call_path *path_of_frame(const struct call_path *path)
{
    while (shares_callers_frame(path))
        path = path->caller;
    return (struct call_path *)path;
}

struct call_path *path_without_abandoned(struct call_path *innermost, uint64_t hook)
{
    for (struct call_path *path = innermost; path->slot == innermost->slot; path = path->caller)
        if (path->hook == hook)
            return path->caller;
    return innermost;
}

uint32_t paths_count(void)
{
    const struct call_board *board = process_board();
    return board ? board->path_count : 0;
}

void paths_forget_stack(void)
{
    current_path = &no_thread;
}

void paths_forget_thread(void)
{
    thread_path = NULL;
    paths_forget_stack();
}

void paths_retire(const struct module *module)
{
    struct call_board *board = process_board();
    for (uint32_t i = module->first_path, count = paths_count(); board && i < count; i++) {
        const struct path_origin *origin = origin_of(board, &board->paths[i]);
        if (origin->kind >= PATH_CALL && origin->code.mapping == module->mapping)
            board->paths[i].hook = 0;
    }
}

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

struct call_path *path_callee(struct call_board *board, struct call_path *caller,
                              const struct callee *callee, bool may_use_spare)
{
    struct call_path **link, *path = path_seek(caller, callee->hook, &link);
    if (LIKELY(path))
        return path;
    struct code_address named = named_address(callee);
    if (!(path = claim(board, may_use_spare)))
        return NULL;
    path->hook = callee->hook;
    path->function = callee->function;
    path->caller = caller;
    struct path_origin *origin = origin_of(board, path);
    origin->caller = (uint32_t)(caller - board->paths);
    origin->code = module_address(callee->module, callee->address);
    origin->named = named;
    atomic_store_explicit(&origin->kind, callee->kind, memory_order_release);
    atomic_signal_fence(memory_order_seq_cst);
    return *link = path;
}

uint32_t paths_count(void)
{
    const struct call_board *board = process_board();
    return board ? board->path_count : 0;
}

void paths_forget_thread(void)
{
    thread_path = NULL;
    current_path = &no_thread;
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

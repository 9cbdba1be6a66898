#include "calls/process.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "calls/callbacks.h"
#include "calls/counting.h"
#include "calls/trace.h"
#include "calls/vectors.h"
#include "interpose.h"
#include "preload/runtime.h"
#include "preload/segment.h"
#include "sonde/control.h"
#include "system_call.h"

#define ARENA_SIZE (256 * MIB)

static atomic_bool has_started;
static char *arena;
static atomic_size_t arena_used;

static _Thread_local const struct call_path *forking_path;

// Afterwards the parent changes the slots, which the child shares.
static void before_fork(void)
{
    forking_path = path_running_now();
}

static void after_fork(void)
{
    segment_follow_fork();
    callbacks_forget_thread();
    paths_forget_thread();
    trace_forget_thread();
    if (has_inlined_calls)
        resume_paths(forking_path);
}

static void start(void *unused)
{
    int saved_errno = errno;
    long memory = system_call(SYS_mmap, NULL, ARENA_SIZE, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    arena = memory < 0 ? NULL : (char *)memory;
    segment_attach(sizeof(struct call_board));
    struct call_board *board = (struct call_board *)segment();
    if (board) {
        system_call(SYS_madvise, board, board_size(board->path_limit, board->traces),
                    MADV_DONTDUMP);
        pthread_atfork(before_fork, NULL, after_fork);
        trace_start(board);
    }
    errno = saved_errno;
}

struct call_board *process_board(void)
{
    // Other libraries' constructors may run first. Before the C library's, there is no environment.
    if (UNLIKELY(!has_started) && environ && !atomic_exchange(&has_started, true))
        call_keeping_vectors(start, NULL);
    return (struct call_board *)segment();
}

__attribute__((constructor)) static void on_load(void)
{
    process_board();
}

void *process_allocate(size_t size)
{
    size = (size + 15) & ~(size_t)15;
    size_t offset = atomic_fetch_add(&arena_used, size);
    return arena && offset + size <= ARENA_SIZE ? arena + offset : NULL;
}

// The start-up code of a -pg program calls these, to start SIGPROF and to write gmon.out.
EXPORTED void __monstartup(unsigned long low, unsigned long high)
{
}

EXPORTED void monstartup(unsigned long low, unsigned long high)
{
}

EXPORTED void _mcleanup(void)
{
}

// gprof's way to pause.
EXPORTED void moncontrol(int is_on)
{
    is_on ? sonde_resume() : sonde_pause();
}

static void after_rename(const char *name)
{
    struct call_board *board = process_board();
    bool pauses = strcmp(name, SONDE_PAUSE_NAME) == 0;
    if (board && (pauses || strcmp(name, SONDE_RESUME_NAME) == 0))
        board_set_paused(board, board->path_limit, pauses);
}

static void before_sandbox(void)
{
    struct call_board *board = process_board();
    if (board)
        board->met_sandbox = true;
}

const struct runtime runtime = {
    .variable = CALLS_VARIABLE,
    .system_calls = (const int[]){SYS_clock_gettime, SYS_getpid, SYS_gettid, SYS_mmap, SYS_munmap,
                                  SYS_nanosleep, SYS_prctl, -1},
    .before_sandbox = before_sandbox,
    .after_rename = after_rename,
};

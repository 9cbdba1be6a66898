#include "translate/roots.h"

#include <sys/prctl.h>

#include "system_call.h"
#include "translate/lock.h"
#include "translate/open_calls.h"
#include "translate/paths.h"

struct process_record *translated_process;
static atomic_bool is_process_stopped;
static atomic_uint changes;

void roots_start_process(struct thread *thread, bool has_own_memory)
{
    if (has_own_memory)
        common_slab = (struct slab){0};
    if (!translated_process)
        is_process_stopped = board->starts_stopped;
    struct process_record *process = record_create(&common_slab, RECORD_PROCESS, sizeof *process);
    process->parent = translated_process;
    process->pid = (int32_t)system_call(SYS_getpid);
    system_call(SYS_prctl, PR_GET_NAME, process->name);
    thread->process = process;
    if (has_own_memory)
        translated_process = process;
}

static bool should_collect(const struct thread *thread)
{
    return !is_process_stopped && thread->is_toggled == board->starts_uncollected;
}

static bool fits(const struct root_record *root, const struct thread *thread)
{
    return root && root->epoch == thread->process->epoch &&
           root->is_collected == should_collect(thread);
}

static void create_root(struct thread *thread)
{
    struct root_record *root = record_create(&thread->slab, RECORD_ROOT, sizeof *root);
    root->process = thread->process;
    root->tid = (int32_t)system_call(SYS_gettid);
    root->epoch = thread->process->epoch;
    root->is_collected = should_collect(thread);
    thread->root = root;
    roots_read_name(thread);
}

void roots_start_thread(struct thread *thread)
{
    map_clear(&thread->paths);
    map_clear(&thread->tallies);
    thread->epoch = changes;
    thread->other_root = NULL;
    create_root(thread);
}

static void move(struct thread *thread)
{
    if (fits(thread->root, thread))
        return;
    struct root_record *left = thread->root;
    if (fits(thread->other_root, thread))
        thread->root = thread->other_root;
    else
        create_root(thread);
    thread->other_root = left;
    engine_lock();
    open_calls_park(thread);
    engine_unlock();
    thread->path = path_adopt(thread, thread->path);
}

void roots_update(struct thread *thread)
{
    if (thread->epoch == changes)
        return;
    thread->epoch = changes;
    move(thread);
}

void roots_toggle_thread(struct thread *thread)
{
    thread->is_toggled = !thread->is_toggled;
    move(thread);
}

void roots_set_stopped(struct thread *thread, bool is_stopped)
{
    is_process_stopped = is_stopped;
    changes++;
    roots_update(thread);
}

void roots_zero(struct thread *thread)
{
    thread->process->epoch++;
    changes++;
    roots_update(thread);
}

void roots_read_name(struct thread *thread)
{
    system_call(SYS_prctl, PR_GET_NAME, thread->root->name);
}

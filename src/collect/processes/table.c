#include "collect/processes/table.h"

#include <sys/resource.h>

#include "base/text.h"

// Sleepers that are read in each refresh for no reason but their turn.
#define LEAST_PER_TURN 64
#define MOST_TURNS 32
#define LARGE_SHARE 0.001 // of the memory

// What one refresh knows.
struct round {
    uint64_t turns; // refreshes until every task has had one
    double large;
    bool has_reclaimed;
    struct id_map ended; // by PID
};

static struct entry *entry_of(struct task *task)
{
    return (struct entry *)task;
}

static uint64_t key_of(int pid, int tid)
{
    return (uint64_t)pid << 32 | (uint32_t)tid;
}

static struct entry *find(const struct process_table *table, int pid, int tid)
{
    return id_map_get(&table->entries, key_of(pid, tid));
}

struct task *process_table_find(const struct process_table *table, int pid)
{
    struct entry *entry = find(table, pid, 0);
    return entry ? &entry->task : NULL;
}

void process_table_init(struct process_table *table)
{
    *table = (struct process_table){0};
    entry_source_init(&table->source);
}

void process_table_deinit(struct process_table *table)
{
    FOR_EACH (task, &table->tasks)
        entry_destroy(entry_of(*task));
    vector_deinit(&table->tasks);
    numbers_deinit(&table->only);
    id_map_deinit(&table->entries);
    kernel_file_deinit(&table->vmstat);
    newcomers_deinit(&table->newcomers);
    entry_source_deinit(&table->source);
}

static bool has_reclaimed(struct process_table *table)
{
    uint64_t before = table->reclaimed;
    table->reclaimed = 0;
    for (const char *at = kernel_file_read(&table->source.files, &table->vmstat, "/proc/vmstat");
         *at; at = next_line(at))
        if (text_starts_with(at, "pgsteal") || text_starts_with(at, "pswpout") ||
            text_starts_with(at, "zswpout"))
            table->reclaimed += first_figure(at + strcspn(at, " \n"));
    // Paging out on another's advice, as DAMON and process_madvise() do, is in no such counter.
    bool has_signs = table->reclaimed != before || table->sleeper_has_shrunk;
    table->sleeper_has_shrunk = false;
    return has_signs;
}

static bool may_have_changed(const struct process_table *table, const struct round *round,
                             const struct task *task, size_t position)
{
    char state = task->state;
    if (task->marks.is_on_screen || state == 'R' || state == 'D' ||
        (position + table->refreshes) % round->turns == 0)
        return true;
    if (!task->identity.tid && task->resident &&
        (round->has_reclaimed || (double)task->resident >= round->large))
        return true;
    return getpriority(PRIO_PROCESS, task_number(task->identity)) != task->nice;
}

// A thread comes after its process, and has not run unless that has.
static void probe(struct process_table *table, struct entry *entry)
{
    const struct entry *process =
        entry->task.identity.tid ? find(table, entry->task.identity.pid, 0) : NULL;
    entry->has_run = false;
    entry->is_gone = process && (process->is_gone || !table->has_threads);
    if (process && !process->has_run)
        entry->now.time = process->now.time;
    else if (!entry->is_gone)
        entry_probe(&table->source, entry);
}

static void update_known(struct process_table *table, struct round *round)
{
    for (size_t i = 0; i < table->tasks.count; i++) {
        struct entry *entry = entry_of(table->tasks.items[i]);
        const struct task *task = &entry->task;
        uint64_t resident = task->resident;
        probe(table, entry);
        if (!entry->is_gone && (entry->has_run || may_have_changed(table, round, task, i)))
            entry_read(&table->source, entry);
        if (!entry->has_run)
            entry_rest(entry);
        table->sleeper_has_shrunk |= !entry->has_run && task->resident < resident;
        if (!task->identity.tid && (entry->is_gone || task->state == 'Z'))
            id_map_put(&round->ended, task->identity.pid, entry);
    }
}

static void update_orphans(struct process_table *table, const struct round *round)
{
    FOR_EACH (task, &table->tasks) {
        struct entry *entry = entry_of(*task);
        if (entry->is_gone || !id_map_get(&round->ended, (*task)->parent))
            continue;
        entry_read(&table->source, entry);
        entry_rest(entry);
    }
}

static void drop_gone(struct process_table *table)
{
    size_t kept = 0;
    FOR_EACH (task, &table->tasks) {
        struct entry *entry = entry_of(*task);
        if (!entry->is_gone &&
            (!entry->task.identity.tid || find(table, entry->task.identity.pid, 0))) {
            table->tasks.items[kept++] = *task;
            continue;
        }
        struct entry *parent = find(table, (*task)->parent, 0);
        if (parent && !entry->task.identity.tid)
            entry_bequeath(entry, parent);
        id_map_remove(&table->entries, key_of(entry->task.identity.pid, entry->task.identity.tid));
        entry_destroy(entry);
    }
    table->tasks.count = kept;
}

static void add(struct process_table *table, int pid, int tid)
{
    struct entry *entry = find(table, pid, tid) ? NULL : entry_create(&table->source, pid, tid);
    if (!entry)
        return;
    if (table->refreshes && entry->task.identity.start + table->source.files.tick >= table->uptime)
        entry_count_from_birth(entry, table->refreshed_at);
    id_map_put(&table->entries, key_of(pid, tid), entry);
    vector_push(&table->tasks, &entry->task);
}

static void add_processes(struct process_table *table, const struct round *round, uint64_t forks)
{
    CLEANUP(numbers_deinit) struct numbers found = {0};
    if (!table->only.count)
        newcomers_find(&table->newcomers, &table->source, forks,
                       table->refreshes % round->turns == 0, &found);
    // One that was asked for by number is not whatever gets that number later.
    const struct numbers *pids = table->only.count && !table->refreshes ? &table->only : &found;
    FOR_EACH (pid, pids)
        add(table, *pid, 0);
}

static void add_threads(struct process_table *table)
{
    CLEANUP(numbers_deinit) struct numbers tids = {0};
    for (size_t i = 0, count = table->tasks.count; i < count; i++) {
        const struct entry *entry = entry_of(table->tasks.items[i]);
        if (entry->task.identity.tid || entry->task.threads <= 1 ||
            (table->had_threads && !entry->has_run))
            continue;
        tids.count = 0;
        procfs_threads(entry->task.identity.pid, &tids);
        FOR_EACH (tid, &tids)
            add(table, entry->task.identity.pid, *tid);
    }
}

static void update_rates(const struct process_table *table, struct task *task)
{
    entry_update_rates(entry_of(task));
    if (!task->identity.tid)
        return;
    const struct task *process = process_table_find(table, task->identity.pid);
    task->user = process->user;
    task->resident = process->resident;
    task->shared = process->shared;
    task->growth = process->growth;
}

void process_table_refresh(struct process_table *table, const struct system_reading *machine)
{
    uint64_t now = clock_now();
    size_t turns = MIN(table->tasks.count / LEAST_PER_TURN, MOST_TURNS);
    struct round round = {.turns = MAX(turns, 1),
                          .large = LARGE_SHARE * system_memory_size(machine),
                          .has_reclaimed = has_reclaimed(table)};
    update_known(table, &round);
    if (round.ended.count)
        update_orphans(table, &round);
    id_map_deinit(&round.ended);
    drop_gone(table);
    add_processes(table, &round, machine->forks);
    if (table->has_threads)
        add_threads(table);
    FOR_EACH (task, &table->tasks)
        update_rates(table, *task);
    table->had_threads = table->has_threads;
    table->refreshed_at = now;
    table->uptime = machine->uptime;
    table->refreshes++;
}

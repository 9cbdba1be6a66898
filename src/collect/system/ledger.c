#include "collect/system/ledger.h"

#define BLOCK_SIZE 512 // of struct rusage

struct member {
    struct process_reader reader;
    bool was_read, is_gone;
    uint64_t start;
    int parent;
    uint64_t counts[LEDGER_COUNTS]; // of a process, when it was last read
    uint64_t waiting;               // of a thread, likewise
};

static void member_destroy(struct member *member)
{
    process_reader_deinit(&member->reader);
    free(member);
}

void ledger_deinit(struct ledger *ledger)
{
    FOR_EACH (member, &ledger->by_age)
        member_destroy(*member);
    vector_deinit(&ledger->by_age);
    id_map_deinit(&ledger->processes);
    id_map_deinit(&ledger->threads);
}

static void add_member(struct ledger *ledger, struct id_map *map, int pid, int tid)
{
    if (id_map_get(map, tid ? tid : pid))
        return;
    struct member *member = NEW(struct member);
    member->reader = (struct process_reader){pid, tid};
    id_map_put(map, tid ? tid : pid, member);
    vector_push(&ledger->by_age, member);
}

void ledger_add(struct ledger *ledger, int pid, int tid)
{
    add_member(ledger, &ledger->processes, pid, 0);
    add_member(ledger, &ledger->threads, pid, tid);
}

static void add(double *sum, double amount)
{
    if (!isnan(amount))
        *sum = isnan(*sum) ? amount : *sum + amount;
}

// A figure that cannot be read for a while is caught up with when it can.
static void advance(uint64_t *last, uint64_t now, bool counts, double *sum)
{
    if (counts)
        add(sum, figure_rise(*last, now));
    if (now != FIGURE_UNKNOWN || !counts)
        *last = now;
}

static bool read_figures(struct kernel_files *files, struct member *member,
                         const struct rusage *usage, struct process_figures *figures)
{
    if (!usage)
        return process_read(files, &member->reader, PROCESS_STAT | PROCESS_IO, figures) &&
               (!member->was_read || figures->start == member->start);
    *figures = (struct process_figures){.major_faults = usage->ru_majflt,
                                        .resident = FIGURE_UNKNOWN,
                                        .io.disk_read = usage->ru_inblock * BLOCK_SIZE,
                                        .io.disk_written = usage->ru_oublock * BLOCK_SIZE};
    return true;
}

static void read_process(struct ledger *ledger, struct kernel_files *files, struct member *member,
                         struct ledger_usage *usage)
{
    struct process_figures figures;
    bool is_own_child = member->reader.pid == ledger->own_child;
    if (!read_figures(files, member, is_own_child ? ledger->own_child_usage : NULL, &figures)) {
        member->is_gone = !is_own_child;
        // Its parent has now gained all of its figures, of which these have been counted.
        for (size_t i = 0;
             i < LEDGER_COUNTS && member->is_gone && ledger_has(ledger, member->parent); i++)
            add(&usage->counts[i], -figure_real(member->counts[i]));
        return;
    }
    const uint64_t counts[LEDGER_COUNTS] = {figures.io.disk_read, figures.io.disk_written,
                                            figures.major_faults + figures.children_major_faults};
    for (size_t i = 0; i < LEDGER_COUNTS; i++)
        advance(&member->counts[i], counts[i], member->was_read || figures.start >= ledger->since,
                &usage->counts[i]);
    add(&usage->resident, figure_real(figures.resident));
    member->start = figures.start;
    member->parent = figures.parent;
}

static void read_thread(struct ledger *ledger, struct kernel_files *files, struct member *member,
                        struct ledger_usage *usage)
{
    struct process_figures figures = {0};
    bool may_be_older = !member->was_read && ledger->since;
    member->is_gone =
        !process_read(files, &member->reader, PROCESS_SCHEDULE | (may_be_older ? PROCESS_STAT : 0),
                      &figures) ||
        figures.schedule.waiting == FIGURE_UNKNOWN;
    if (!member->is_gone)
        advance(&member->waiting, figures.schedule.waiting,
                !may_be_older || figures.start >= ledger->since, &usage->waiting);
}

static void drop_the_gone(struct ledger *ledger)
{
    size_t kept = 0;
    FOR_EACH (member, &ledger->by_age) {
        const struct process_reader *task = &(*member)->reader;
        if (!(*member)->is_gone) {
            ledger->by_age.items[kept++] = *member;
            continue;
        }
        id_map_remove(task->tid ? &ledger->threads : &ledger->processes,
                      task->tid ? task->tid : task->pid);
        member_destroy(*member);
    }
    ledger->by_age.count = kept;
}

// A child that goes just after its parent was read leaves a debt, which the next reading pays. One
// that is still unpaid then was of a child that nobody waited for.
static void settle(double *count, double *owed)
{
    double balance = *count - *owed;
    *owed = *count < 0 ? -*count : 0;
    *count = balance < 0 ? 0 : balance;
}

struct ledger_usage ledger_read(struct ledger *ledger, struct kernel_files *files)
{
    struct ledger_usage usage = {NAN, {NAN, NAN, NAN}, NAN};
    FOR_EACH (member, &ledger->by_age) {
        ((*member)->reader.tid ? read_thread : read_process)(ledger, files, *member, &usage);
        (*member)->was_read = true;
    }
    drop_the_gone(ledger);
    for (size_t i = 0; i < LEDGER_COUNTS; i++)
        settle(&usage.counts[i], &ledger->owed[i]);
    return usage;
}

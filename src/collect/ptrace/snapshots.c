#include "collect/ptrace/snapshots.h"

#include <errno.h>

#include "base/clock.h"
#include "collect/ptrace/permission.h"
#include "collect/sample/waiting_stack.h"

// A thread that is on a CPU halts well within this time.
#define PROMPT_HALT (150 * MICROSECOND)
#define MAX_PENDING 256

struct task_state {
    char name[TASK_NAME_SIZE];
    bool is_runnable;
    uint64_t first_stack;
};

void snapshots_deinit(struct snapshots *snapshots)
{
    vector_deinit(&snapshots->halts);
}

// The line is like "412 (name) R 1 ...". Outside task/, the kernel would add up all threads.
static bool read_state(pid_t tid, struct task_state *state)
{
    AUTO_FREE char *line = file_read_text("/proc/%d/task/%d/stat", tid, tid);
    char *name = line ? strchr(line, '(') : NULL, *rest = name ? strrchr(name, ')') : NULL;
    if (!rest)
        return false;
    *state = (struct task_state){.is_runnable = strncmp(rest, ") R", 3) == 0};
    memcpy(state->name, name + 1, MIN(rest - name - 1, TASK_NAME_SIZE - 1));
    for (unsigned field = 2; rest && field < FIRST_STACK_FIELD; field++)
        rest = strchr(rest + 1, ' ');
    state->first_stack = rest ? strtoull(rest, NULL, 10) : 0;
    return true;
}

// An exec gives the thread a new record.
static struct traced *catch_up(struct roster *roster, struct traced *traced,
                               const struct task_state *state)
{
    struct machine *machine = roster->sampling->machine;
    struct thread *thread = machine_find_thread(machine, traced->member.tid);
    if (traced->first_stack && state->first_stack && traced->first_stack != state->first_stack) {
        pid_t pid = thread->tid;
        machine_exec(machine, pid, state->name);
        traced = (struct traced *)roster_add(roster, machine_find_thread(machine, pid), 0);
        traced->is_counted = true;
    } else if (strcmp(state->name, thread->name) != 0) {
        machine_rename(machine, thread, state->name);
    }
    if (state->first_stack)
        traced->first_stack = state->first_stack;
    return traced;
}

static void explain_refusal(struct profile *profile, pid_t tid)
{
    OWNED(error) *error = ptrace_check_task(tid);
    if (error && procfs_is_alive(tid))
        profile_add_note(profile, "ptrace was refused for some threads", error->message);
}

static stack_id trace_halted(struct machine *machine, struct thread *thread, void *context)
{
    return live_stack_read(machine, thread, &((const struct halt *)context)->registers);
}

// A thread that has been woken counts as running before it gets a CPU. Its stack is then that of
// its sleep, which is not where its CPU time went.
static bool may_have_just_woken(struct traced *traced, const struct halt *halt, uint64_t turns)
{
    if (!halt->is_in_system_call || turns == traced->turns)
        return false;
    int64_t before = traced->sleeps;
    traced->sleeps = member_count_sleeps(&traced->member);
    return traced->sleeps > before;
}

static void take(struct roster *roster, struct traced *traced, struct halt *halt)
{
    struct machine *machine = roster->sampling->machine;
    struct member *member = &traced->member;
    struct thread *thread = machine_find_thread(machine, halt->tid);
    struct schedule exact;
    member->halts++;
    if (!thread || !schedule_read(halt->tid, &exact) ||
        may_have_just_woken(traced, halt, exact.turns))
        return;
    int64_t cpu_time = traced->owed + (int64_t)(exact.running - member->seen.running);
    if (cpu_time <= 0)
        return;
    traced->owed -= cpu_time;
    stack_id stack = member_trace(member, machine, thread, trace_halted, halt);
    roster_add_sample(roster, member, stack, clock_now(), cpu_time, 1);
}

static void note_interruption(struct profile *profile, struct traced *traced,
                              const struct halt *halt)
{
    if (halt->interruption == INTERRUPTION_READ_AGAIN)
        traced->reads = interruption_count_reads(halt->tid);
    else if (halt->interruption == INTERRUPTION_SHORT_WRITE)
        profile_add_note(profile,
                         "ptrace made a large write return early, as a signal would; a program "
                         "that does not then write the rest loses it",
                         "allow perf events");
}

// Another halt would restart it again, and a long one would never end.
static bool is_repeating_read(struct traced *traced)
{
    if (traced->reads && traced->reads != interruption_count_reads(traced->member.tid))
        traced->reads = 0;
    return traced->reads;
}

// True once the thread is no longer traced.
static bool collect(struct roster *roster, struct halt *halt)
{
    enum halt_state state = halt_poll(halt);
    struct traced *traced = id_map_get(&roster->members, halt->tid);
    if (state == HALT_REACHED && traced && traced->member.is_halting) {
        note_interruption(roster->sampling->machine->profile, traced, halt);
        take(roster, traced, halt);
    }
    if (state == HALT_PENDING || (state == HALT_REACHED && !halt_release(halt)))
        return false;
    if (traced)
        traced->member.is_halting = false;
    return true;
}

void snapshots_collect(struct snapshots *snapshots)
{
    size_t kept = 0;
    FOR_EACH (halt, &snapshots->halts)
        if (!collect(snapshots->roster, halt))
            snapshots->halts.items[kept++] = *halt;
    snapshots->halts.count = kept;
}

static void halt_thread(struct snapshots *snapshots, struct traced *traced)
{
    struct sampling *sampling = snapshots->roster->sampling;
    struct thread *thread = machine_find_thread(sampling->machine, traced->member.tid);
    struct halt halt = {thread->process->pid, thread->tid,
                        .is_child = sampling->target && sampling->target->pid == thread->tid};
    traced->turns = traced->member.seen.turns;
    if (!halt_request(&halt)) {
        if (errno == EPERM)
            explain_refusal(sampling->machine->profile, halt.tid);
        return;
    }
    traced->member.is_halting = true;
    vector_push(&snapshots->halts, halt);
    halt_wait(PROMPT_HALT);
    snapshots_collect(snapshots);
}

void snapshots_request(struct snapshots *snapshots, struct traced *traced)
{
    struct machine *machine = snapshots->roster->sampling->machine;
    struct task_state state;
    if (traced->member.is_halting || snapshots->halts.count == MAX_PENDING ||
        !read_state(traced->member.tid, &state))
        return;
    traced = catch_up(snapshots->roster, traced, &state);
    if (!state.is_runnable || is_repeating_read(traced))
        return;
    halt_thread(snapshots, traced);
    member_refresh_maps(&traced->member, machine, machine_find_thread(machine, traced->member.tid));
}

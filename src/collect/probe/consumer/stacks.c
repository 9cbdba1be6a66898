#include "collect/probe/consumer/stacks.h"

#include <inttypes.h>

#include "analyse/names.h"
#include "base/clock.h"
#include "base/text.h"
#include "binary/symbol_table.h"
#include "collect/probe/consumer/task_events.h"
#include "machine/backtrace.h"

#define NAME_WAIT (50 * MICROSECOND)
#define USER_64_BIT_SEGMENT 0x33

struct frame_facts {
    const char *name; // "module`function", once that is known
    uint64_t function_start;
    bool is_met;
};

struct kernel_function {
    site_id site;
    frame_id frame;
};

struct stacks {
    struct profile *profile;
    struct debug_search search;
    struct machine machine;
    struct task_events events;
    VECTOR(struct frame_facts) frames; // by ID
    TABLE(struct kernel_function) kernel_functions;
    struct arena names;
};

static bool has_named_values(const struct routine *routine)
{
    for (size_t i = 0; i < routine->action_count; i++)
        for (size_t k = 0; k < routine->actions[i]->field_count; k++)
            if (routine->actions[i]->fields[k].node->type.kind >= TYPE_KERNEL_STACK)
                return true;
    return false;
}

// Each process that a probe is for is read now, as it may be gone when its first stack comes.
static struct error *follow_processes(struct stacks *stacks, const struct plan *plan, pid_t target)
{
    CLEANUP(numbers_deinit) struct numbers pids = {0};
    FOR_EACH (routine, &plan->routines)
        if ((*routine)->pid.node)
            vector_push(&pids, (*routine)->hook->pid);
    if (!pids.count)
        return NULL;
    TRY(task_events_init(&stacks->events, &stacks->machine, numbers_contain(&pids, 0)));
    vector_push(&pids, target);
    profile_lock(stacks->profile);
    FOR_EACH (pid, &pids)
        if (*pid)
            machine_thread(&stacks->machine, *pid, *pid);
    profile_unlock(stacks->profile);
    return NULL;
}

struct error *stacks_create(const struct plan *plan, pid_t target, bool is_saved,
                            struct stacks **result)
{
    struct stacks *stacks = *result = NEW(struct stacks);
    FOR_EACH (routine, &plan->routines) {
        if (has_named_values(*routine)) {
            stacks->profile = profile_create();
            stacks->search.skips_dwarf = !is_saved;
            TRY(machine_init(&stacks->machine, stacks->profile,
                             (struct machine_options){.is_live = true, &stacks->search}));
            return follow_processes(stacks, plan, target);
        }
    }
    return NULL;
}

void stacks_destroy(struct stacks *stacks)
{
    if (!stacks)
        return;
    task_events_deinit(&stacks->events);
    if (stacks->profile)
        machine_deinit(&stacks->machine);
    profile_destroy(stacks->profile);
    vector_deinit(&stacks->frames);
    table_deinit(&stacks->kernel_functions);
    arena_deinit(&stacks->names);
    free(stacks);
}

struct profile *stacks_profile(struct stacks *stacks)
{
    return stacks->profile;
}

bool stacks_follow_processes(const struct stacks *stacks)
{
    return stacks->events.machine;
}

void stacks_begin_round(struct stacks *stacks)
{
    if (stacks_follow_processes(stacks))
        task_events_gather(&stacks->events);
}

void stacks_end_round(struct stacks *stacks, uint64_t time)
{
    if (!stacks_follow_processes(stacks))
        return;
    profile_lock(stacks->profile);
    task_events_apply(&stacks->events, time);
    profile_unlock(stacks->profile);
}

void stacks_finish(struct stacks *stacks)
{
    if (stacks->profile)
        machine_finish(&stacks->machine);
}

// The functions from here to the next public one are called under the profile's lock.

static struct frame_facts *facts_of(struct stacks *stacks, frame_id frame)
{
    vector_extend(&stacks->frames, frame + 1);
    return &stacks->frames.items[frame];
}

// The site of the real function, and not of one that was inlined into it.
static site_id await_site(struct stacks *stacks, frame_id frame)
{
    struct profile *profile = stacks->profile;
    while (!profile->frames.items[frame].site) {
        namer_wake(stacks->machine.namer);
        profile_unlock(profile);
        usleep(NAME_WAIT / MICROSECOND);
        profile_lock(profile);
    }
    site_id site = profile->frames.items[frame].site;
    while (profile->sites.items[site].caller)
        site = profile->sites.items[site].caller;
    return site;
}

static const struct function *await_function(struct stacks *stacks, frame_id frame)
{
    site_id site = await_site(stacks, frame);
    return &stacks->profile->functions.items[stacks->profile->sites.items[site].function];
}

static const struct frame_facts *await_name(struct stacks *stacks, frame_id frame)
{
    struct frame_facts *facts = facts_of(stacks, frame);
    if (facts->name)
        return facts;
    const struct profile *profile = stacks->profile;
    const struct function *function = await_function(stacks, frame);
    const char *module =
        path_base_name(profile_text(profile, profile->modules.items[function->module].path));
    const char *name = profile_text(profile, function->name);
    CLEANUP(buffer_deinit) struct buffer plain = {0}, escaped = {0};
    if (*module)
        buffer_format(&plain, "%s`", is_same(module, "[kernel]") ? "vmlinux" : module);
    if (function->flags & FUNCTION_UNNAMED && strstr(name, "+0x"))
        buffer_add_string(&plain, strrchr(name, '+') + 1);
    else
        name_shorten(&plain, name, strlen(name));
    text_escape(&escaped, (const char *)plain.items, plain.count, TEXT_PLAIN);
    facts->name = keep_format(&stacks->names, "%s", buffer_string(&escaped));
    return facts;
}

// While the process still has the file.
static void find_function_starts(struct stacks *stacks, const struct process *process)
{
    FOR_EACH (id, &stacks->machine.frames) {
        struct frame_facts *facts = facts_of(stacks, *id);
        const struct frame *frame = &stacks->profile->frames.items[*id];
        struct range entry;
        if (facts->is_met)
            continue;
        facts->is_met = true;
        FOR_EACH (mapping, &process->space)
            if (mapping->code->module == frame->module && mapping->code->kind == CODE_FILE &&
                find_unwind_entry(mapping->code->image, frame->address, &entry))
                facts->function_start = entry.start;
    }
}

static struct process *begin_in_process(struct stacks *stacks, const struct user_moment *moment)
{
    task_events_apply(&stacks->events, moment->time);
    stacks->machine.time = moment->time;
    backtrace_begin(&stacks->machine);
    return machine_thread(&stacks->machine, moment->pid, moment->tid)->process;
}

static enum backtrace_end unwind(struct stacks *stacks, struct process *process,
                                 const struct user_moment *moment)
{
    const struct user_registers *saved = moment->registers;
    struct registers registers = {{saved->ax, saved->dx, saved->cx, saved->bx, saved->si, saved->di,
                                   saved->bp, saved->sp, saved->r8, saved->r9, saved->r10,
                                   saved->r11, saved->r12, saved->r13, saved->r14, saved->r15,
                                   saved->ip},
                                  (1U << REGISTER_COUNT) - 1};
    struct stack_memory memory = {saved->sp & -(uint64_t)STACK_PIECE, moment->stack};
    if (saved->cs != USER_64_BIT_SEGMENT)
        return BACKTRACE_STUCK;
    return backtrace_add_user(&stacks->machine, process, &registers, &memory);
}

stack_id stacks_of_user(struct stacks *stacks, const struct user_moment *moment, size_t most)
{
    struct machine *machine = &stacks->machine;
    if (!moment->stack.size)
        return 0;
    profile_lock(stacks->profile);
    struct process *process = begin_in_process(stacks, moment);
    bool is_whole =
        unwind(stacks, process, moment) == BACKTRACE_WHOLE || machine->frames.count >= most;
    machine->frames.count = MIN(machine->frames.count, most);
    find_function_starts(stacks, process);
    stack_id stack = backtrace_end(machine, is_whole ? NULL : MARKER_TRUNCATED);
    profile_unlock(stacks->profile);
    return stack;
}

static bool is_tracing_itself(const char *function)
{
    static const char *const prefixes[] = {
        "bpf_",           "__bpf_",        "perf_trace_", "__traceiter_",
        "trace_call_bpf", "perf_call_bpf", "[",           "trace_syscall_"};
    for (size_t i = 0; i < ARRAY_LENGTH(prefixes); i++)
        if (text_starts_with(function, prefixes[i]))
            return true;
    return false;
}

// The kernel's frames have no offsets to show, so those of one function become one.
stack_id stacks_of_kernel(struct stacks *stacks, struct bytes chain)
{
    struct machine *machine = &stacks->machine;
    size_t size = 0, kept = 0;
    while (size < chain.size && memcmp(chain.data + size, &(uint64_t){0}, WORD_SIZE) != 0)
        size += WORD_SIZE;
    profile_lock(stacks->profile);
    backtrace_begin(machine);
    backtrace_add_kernel(machine, (struct bytes){chain.data, size});
    FOR_EACH (frame, &machine->frames) {
        string_id name = await_function(stacks, *frame)->name;
        if (!kept && frame != vector_last(&machine->frames) &&
            is_tracing_itself(profile_text(stacks->profile, name)))
            continue;
        uint32_t index =
            table_intern_by(&stacks->kernel_functions, site, {await_site(stacks, *frame), *frame});
        machine->frames.items[kept++] = stacks->kernel_functions.items[index].frame;
    }
    machine->frames.count = kept;
    stack_id stack = backtrace_end(machine, NULL);
    profile_unlock(stacks->profile);
    return stack;
}

const char *stacks_name(struct stacks *stacks, const struct user_moment *moment, uint64_t address)
{
    struct machine *machine = &stacks->machine;
    struct bytes chain = {(const uint8_t *)&address, sizeof address};
    if (!address)
        return "0x0";
    profile_lock(stacks->profile);
    backtrace_begin(machine);
    if (moment)
        backtrace_add_chain(machine, begin_in_process(stacks, moment), chain);
    else
        backtrace_add_kernel(machine, chain);
    const char *name = await_name(stacks, machine->frames.items[0])->name;
    profile_unlock(stacks->profile);
    return name;
}

void stacks_print(struct stacks *stacks, stack_id stack, unsigned indent, struct buffer *into)
{
    const struct profile *profile = stacks->profile;
    profile_lock(stacks->profile);
    for (bool is_caller = false; stack; is_caller = true) {
        frame_id frame = profile->stacks.items[stack].frame;
        const struct frame_facts *facts = await_name(stacks, frame);
        uint64_t offset = profile->frames.items[frame].address + is_caller - facts->function_start;
        buffer_format(into, facts->function_start && offset ? "%*s%s+0x%" PRIx64 "\n" : "%*s%s\n",
                      indent, "", facts->name, offset);
        stack = profile->stacks.items[stack].caller;
    }
    profile_unlock(stacks->profile);
}

#include "perf/recorded_stacks.h"

#include "base/text.h"

#define DEFAULT_MAX_CHAIN 127
#define SHARE_THAT_MATTERS 0.01

static bool is_c_library(const char *path)
{
    static const char *const names[] = {"libc.so", "libc-2.", "libpthread", "ld-musl"};
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++)
        if (text_starts_with(path_base_name(path), names[i]))
            return true;
    return false;
}

// A chain of frame pointers gives no sign of why it ended. But a dynamically linked program's
// threads all start in the C library, which mostly keeps none, so that a sound chain ends in a
// caller there. Of other programs nothing is known.
static bool may_be_whole(const struct machine *machine, const struct thread *thread,
                         size_t kernel_frames)
{
    const struct profile *profile = machine->profile;
    const struct code *program = thread->process->program;
    if (!program || !program->image || !image_section(program->image, ".interp") ||
        machine->frames.count <= kernel_frames)
        return true;
    module_id outermost = profile->frames.items[*vector_last(&machine->frames)].module;
    // In execve() and exit(), the memory of the registers' program is gone.
    if (machine->frames.count == kernel_frames + 1)
        return kernel_frames && (!outermost || thread->exit_time);
    return is_c_library(profile_text(profile, profile->modules.items[outermost].path));
}

static enum backtrace_end judge_chain(struct recorded_stacks *stacks, const struct machine *machine,
                                      const struct thread *thread,
                                      const struct perf_event_attr *attributes,
                                      const struct record_sample *sample)
{
    size_t limit = attributes->sample_max_stack ? attributes->sample_max_stack : DEFAULT_MAX_CHAIN;
    if (machine->frames.count == limit)
        stacks->outgrew_chain++;
    else if (!may_be_whole(machine, thread,
                           record_chain(sample, PERF_CONTEXT_KERNEL).size / WORD_SIZE))
        stacks->broken_chain++;
    else
        return BACKTRACE_WHOLE;
    return BACKTRACE_STUCK;
}

static bool is_of_guest(const struct record *record)
{
    int mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
    return mode != PERF_RECORD_MISC_KERNEL && mode != PERF_RECORD_MISC_USER &&
           mode != PERF_RECORD_MISC_CPUMODE_UNKNOWN;
}

stack_id recorded_stack(struct recorded_stacks *stacks, struct machine *machine,
                        struct thread *thread, const struct layout *layout,
                        const struct perf_event_attr *attributes, struct record *record)
{
    struct record_sample *sample = &record->sample;
    stacks->all++;
    if (is_of_guest(record))
        return profile_stack(machine->profile, 0, profile_marker(machine->profile, "[guest]"));
    bool has_copy = attributes->sample_type & PERF_SAMPLE_STACK_USER;
    bool is_of_other_cpu = layout->architecture && strcmp(layout->architecture, "x86_64") != 0;
    if (!has_copy || is_of_other_cpu)
        sample->abi = PERF_SAMPLE_REGS_ABI_NONE;
    stacks->of_other_cpu += has_copy && is_of_other_cpu;
    stacks->in_branch_records += attributes->sample_type & PERF_SAMPLE_BRANCH_STACK &&
                                 attributes->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK;

    enum backtrace_end end = replay_frames(machine, thread, record, NULL);
    bool has_callers = attributes->sample_type & PERF_SAMPLE_CALLCHAIN;
    if (has_copy)
        stacks->outgrew_copy += end == BACKTRACE_LACKS_MEMORY;
    else if (!has_callers)
        end = BACKTRACE_WHOLE;
    else if (end != BACKTRACE_WHOLE && !attributes->exclude_callchain_user)
        end = judge_chain(stacks, machine, thread, attributes, sample);
    return backtrace_end(machine, replay_root(thread, record, end));
}

void recorded_stacks_explain(const struct recorded_stacks *stacks, struct profile *profile)
{
    const struct {
        uint64_t count;
        const char *text, *remedy;
    } shortfalls[] = {
        {stacks->outgrew_copy, "stacks were deeper than what perf copied of them",
         "record with `--call-graph dwarf,65528`, or with `sonde record`"},
        {stacks->outgrew_chain, "stacks were deeper than the kernel follows frame pointers",
         "record with `sonde record`"},
        {stacks->broken_chain, "stacks break off in code that keeps no frame pointer",
         "record with `--call-graph dwarf`, or with `sonde record`"},
        {stacks->in_branch_records, "sonde does not read the call stacks in branch records (LBR)",
         "give it the output of `perf script`"},
        {stacks->of_other_cpu, "sonde unwinds only copies of x86-64 stacks",
         "give it the output of `perf script`"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(shortfalls); i++)
        if ((double)shortfalls[i].count > (double)stacks->all * SHARE_THAT_MATTERS)
            profile_add_note(profile, shortfalls[i].text, shortfalls[i].remedy);
}

#include "machine/backtrace.h"

#include "base/cursor.h"

#define MAX_KERNEL_FRAMES 1024
#define MAX_USER_FRAMES (PROFILE_MAX_STACK_DEPTH - MAX_KERNEL_FRAMES - 1)

// A frame of the walk, with the code that it is in.
struct position {
    struct walk walk;
    const struct mapping *mapping;
    struct code_place place;
};

struct tracer {
    struct machine *machine;
    struct process *process;
};

void backtrace_begin(struct machine *machine)
{
    machine->frames.count = 0;
}

void backtrace_add_kernel(struct machine *machine, struct bytes chain)
{
    struct cursor addresses = cursor_over(chain);
    for (size_t i = 0; cursor_left(&addresses) && i < MAX_KERNEL_FRAMES; i++)
        vector_push(&machine->frames,
                    namer_kernel_frame(machine->namer, cursor_u64(&addresses) - (i > 0)));
}

static uint64_t elf_pc(const struct position *position)
{
    return position->walk.registers.value[REGISTER_PC] - position->mapping->bias;
}

// Finds the code at the walk's PC, trying the last frame's mapping first. False if there is none,
// or if no call can return there.
static inline bool locate(const struct tracer *tracer, struct position *position)
{
    uint64_t address = walk_address(&position->walk);
    const struct mapping *mapping = position->mapping;
    if (!mapping || address < mapping->start || address >= mapping->end)
        mapping = position->mapping = address_space_find(&tracer->process->space, address);
    if (!mapping)
        return false;
    bool is_file = mapping->code->kind == CODE_FILE;
    position->place =
        code_place(mapping->code, tracer->machine->namer, is_file ? elf_pc(position) : 0,
                   is_file && position->walk.is_in_call);
    return position->place.frame;
}

// The frame pointer of a function that keeps none is some caller's, and following it would skip
// frames. JIT compilers and their runtimes keep it throughout; other code must show that it does.
static bool confirms_frame_pointer(const struct tracer *tracer, const struct position *callee,
                                   const struct position *caller)
{
    return tracer->process->has_generated_code ||
           (caller->mapping->code == callee->mapping->code &&
            code_calls_framed_function(caller->mapping->code, elf_pc(caller), elf_pc(callee)));
}

static inline enum step try_rule(const struct tracer *tracer, const struct position *callee,
                                 const struct rule *rule, struct position *caller)
{
    *caller = *callee;
    uint64_t address = elf_pc(callee) - callee->walk.is_in_call;
    const struct cfi *cfi =
        rule->kind == RULE_EVALUATED ? code_cfi(callee->mapping->code, address) : NULL;
    enum step step = walk_step(&caller->walk, rule, cfi, address);
    if (step != STEP_TO_CALLER)
        return step;
    if (!locate(tracer, caller))
        return STEP_STUCK;
    // Any pointer to a function looks like a planted return address.
    if (caller->place.rule.kind == RULE_PLANTED && rule->kind != RULE_DESCRIBED)
        return STEP_STUCK;
    if (rule->kind == RULE_FRAME_POINTER && !confirms_frame_pointer(tracer, callee, caller))
        return STEP_STUCK;
    return STEP_TO_CALLER;
}

static inline enum step step_to_caller(const struct tracer *tracer, const struct position *callee,
                                       struct position *caller)
{
    const struct rule *rule = &callee->place.rule;
    enum step step = try_rule(tracer, callee, rule, caller);
    bool has_tables = rule->kind == RULE_DESCRIBED || rule->kind == RULE_EVALUATED;
    if (LIKELY(step != STEP_STUCK && step != STEP_LACKS_REGISTER) || !has_tables)
        return step;
    struct rule second =
        code_second_opinion(callee->mapping->code, elf_pc(callee), callee->walk.is_in_call);
    return try_rule(tracer, callee, &second, caller);
}

static void add_unknown_frame(struct machine *machine)
{
    struct frame frame = {.site = profile_unnamed_site(machine->profile, 0, 0)};
    vector_push(&machine->frames, profile_frame(machine->profile, frame));
}

enum backtrace_end backtrace_add_user(struct machine *machine, struct process *process,
                                      const struct registers *registers,
                                      const struct stack_memory *memory)
{
    const struct tracer tracer = {machine, process};
    struct position positions[2] = {{.walk = {*registers, memory}}};
    if (!locate(&tracer, &positions[0])) {
        // Inside execve() the registers are still those of the program that is gone.
        if (process->is_starting && machine->frames.count)
            return BACKTRACE_WHOLE;
        add_unknown_frame(machine);
        return BACKTRACE_STUCK;
    }
    process->is_starting = false;
    machine->signal_frame = 0;
    for (size_t depth = 0; depth < MAX_USER_FRAMES; depth++) {
        const struct position *callee = &positions[depth % 2];
        vector_push(&machine->frames, callee->place.frame);
        if (callee->place.rule.kind == RULE_SIGNAL_RETURN)
            machine->signal_frame = callee->walk.registers.value[REGISTER_SP];
        enum step step = step_to_caller(&tracer, callee, &positions[(depth + 1) % 2]);
        if (step == STEP_FINISHED)
            return BACKTRACE_WHOLE;
        if (step != STEP_TO_CALLER)
            return step == STEP_LACKS_MEMORY ? BACKTRACE_LACKS_MEMORY : BACKTRACE_STUCK;
    }
    return BACKTRACE_STUCK;
}

enum backtrace_end backtrace_add_chain(struct machine *machine, struct process *process,
                                       struct bytes chain)
{
    const struct tracer tracer = {machine, process};
    struct cursor addresses = cursor_over(chain);
    struct position position = {0};
    for (size_t i = 0; cursor_left(&addresses) && i < MAX_USER_FRAMES; i++) {
        position.walk.registers.value[REGISTER_PC] = cursor_u64(&addresses);
        position.walk.is_in_call = i > 0 && position.place.rule.kind != RULE_SIGNAL_RETURN;
        if (!locate(&tracer, &position)) {
            if (i == 0)
                add_unknown_frame(machine);
            break;
        }
        vector_push(&machine->frames, position.place.frame);
        if (position.place.rule.kind == RULE_OUTERMOST)
            return BACKTRACE_WHOLE;
    }
    return BACKTRACE_STUCK;
}

stack_id backtrace_end(struct machine *machine, const char *root)
{
    struct profile *profile = machine->profile;
    stack_id stack = root ? profile_stack(profile, 0, profile_marker(profile, root)) : 0;
    for (size_t i = machine->frames.count; i-- > 0;)
        stack = profile_stack(profile, stack, machine->frames.items[i]);
    return stack;
}

#include "machine/backtrace.h"

#include "base/cursor.h"
#include "base/text.h"
#include "machine/assembly.h"

#define MAX_KERNEL_FRAMES 1024
#define MAX_USER_FRAMES (PROFILE_MAX_STACK_DEPTH - MAX_KERNEL_FRAMES - 1)
#define MAX_SEARCHED_FRAME_SIZE (16 * KIB)

// A frame of the walk, with the code that it is in.
struct position {
    struct walk walk;
    const struct mapping *mapping;
    struct code_place place;
};

struct tracer {
    struct machine *machine;
    struct process *process;
    uint64_t time;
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

static bool is_generated(const struct tracer *tracer, const struct position *position)
{
    return position->mapping->code->kind == CODE_ANONYMOUS && tracer->process->generated;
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
    if (is_generated(tracer, position))
        position->place =
            generated_place(tracer->process->generated, position->walk.registers.value[REGISTER_PC],
                            position->walk.is_in_call, tracer->time);
    else
        position->place =
            code_place(mapping->code, tracer->machine->namer, is_file ? elf_pc(position) : 0,
                       is_file && position->walk.is_in_call);
    return position->place.frame;
}

static bool may_be_return_address(const struct process *process, uint64_t word)
{
    const struct mapping *mapping = address_space_find(&process->space, word);
    return mapping && code_may_return_to(mapping->code, word - mapping->bias);
}

// A frame that was skipped would have left its return address. HotSpot's adapters leave a second
// copy of the frame's own, but a skipped caller of a recursion would leave another.
static bool skips_no_frame(const struct process *process, const struct walk *walk)
{
    const uint64_t *registers = walk->registers.value;
    if (registers[REGISTER_FP] - registers[REGISTER_SP] > MAX_SEARCHED_FRAME_SIZE)
        return false;
    struct stack_memory memory = stack_memory_for_glances(walk->memory);
    for (uint64_t at = registers[REGISTER_SP], word; at < registers[REGISTER_FP]; at += WORD_SIZE)
        if (!stack_memory_read(&memory, at, &word) ||
            (word != registers[REGISTER_PC] && may_be_return_address(process, word)))
            return false;
    return true;
}

// The frame pointer of a function that keeps none is some caller's, and following it would skip
// frames. So the code must show that it keeps one, or the stack that nothing lies between.
static bool confirms_frame_pointer(const struct tracer *tracer, const struct position *callee,
                                   const struct position *caller)
{
    return (caller->mapping->code == callee->mapping->code &&
            code_calls_framed_function(caller->mapping->code, elf_pc(caller), elf_pc(callee))) ||
           skips_no_frame(tracer->process, &callee->walk);
}

// See `extends_callers`.
static void undo_extension(const struct position *callee, struct position *caller)
{
    uint64_t *stack_pointer = &caller->walk.registers.value[REGISTER_SP], saved;
    uint64_t slot = callee->walk.registers.value[REGISTER_FP] - WORD_SIZE;
    if (slot >= callee->walk.registers.value[REGISTER_SP] &&
        stack_memory_read(callee->walk.memory, slot, &saved) && saved % WORD_SIZE == 0 &&
        saved - *stack_pointer < MAX_SEARCHED_FRAME_SIZE)
        *stack_pointer = saved;
}

static inline void pass_base_register(const struct position *callee, struct position *caller)
{
    unsigned base = caller->place.rule.base_register;
    if (UNLIKELY(!register_is_known(&caller->walk.registers, base)) && !is_preserved(base) &&
        caller->place.rule.kind == RULE_DESCRIBED &&
        assembly_keeps_register(callee->mapping, &callee->walk, base))
        register_set(&caller->walk.registers, base, callee->walk.registers.value[base]);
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
    if (is_generated(tracer, callee) && is_generated(tracer, caller) &&
        rule->base_register == REGISTER_FP && process_runtime(tracer->process)->extends_callers)
        undo_extension(callee, caller);
    pass_base_register(callee, caller);
    return STEP_TO_CALLER;
}

// For when the place's own rule has failed. RULE_NONE if there is no other.
static struct rule second_opinion(const struct tracer *tracer, const struct position *position)
{
    const struct walk *walk = &position->walk;
    enum rule_kind failed = position->place.rule.kind;
    struct generated *generated = tracer->process->generated;
    bool may_be_stub = failed == RULE_FRAME_POINTER && generated;
    if (may_be_stub && is_generated(tracer, position))
        return generated_stub_rule(generated, walk->registers.value[REGISTER_PC], walk->is_in_call);
    if (may_be_stub || failed == RULE_DESCRIBED || failed == RULE_EVALUATED)
        return code_second_opinion(position->mapping->code, elf_pc(position), walk->is_in_call);
    return failed == RULE_DERIVED ? frame_pointer_rule : (struct rule){.kind = RULE_NONE};
}

static inline enum step step_to_caller(const struct tracer *tracer, const struct position *callee,
                                       struct position *caller)
{
    enum step step = try_rule(tracer, callee, &callee->place.rule, caller);
    // A frame pointer that holds just some number may also point beyond the stack.
    bool may_be_short = step == STEP_LACKS_MEMORY && callee->place.rule.kind != RULE_FRAME_POINTER;
    if (LIKELY(step == STEP_TO_CALLER || step == STEP_FINISHED) || may_be_short)
        return step;
    struct rule second = second_opinion(tracer, callee);
    enum step retried = try_rule(tracer, callee, &second, caller);
    if (retried != STEP_STUCK || callee->place.rule.kind != RULE_EVALUATED)
        return retried == STEP_STUCK ? step : retried;
    *caller = *callee;
    return assembly_step_without_red_zone(callee->mapping, &caller->walk) == STEP_TO_CALLER &&
                   locate(tracer, caller)
               ? STEP_TO_CALLER
               : step;
}

static void add_unknown_frame(struct machine *machine)
{
    struct frame frame = {.site = profile_unnamed_site(machine->profile, 0, 0)};
    vector_push(&machine->frames, profile_frame(machine->profile, frame));
}

static void note_stack_switch(struct profile *profile)
{
    profile_add_note(
        profile,
        "Go runs C code, the clock and much of its runtime on a system stack, so those "
        "stacks start where it switches, without the goroutine's callers",
        NULL);
}

enum backtrace_end backtrace_add_user(struct machine *machine, struct process *process,
                                      const struct registers *registers,
                                      const struct stack_memory *memory)
{
    return backtrace_add_walk(machine, process, &(struct walk){*registers, memory});
}

enum backtrace_end backtrace_add_walk(struct machine *machine, struct process *process,
                                      const struct walk *walk)
{
    const struct tracer tracer = {machine, process, machine_time(machine)};
    struct position positions[2] = {{.walk = *walk}};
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
        if (step == STEP_FINISHED && callee->place.rule.kind == RULE_STACK_SWITCH)
            note_stack_switch(machine->profile);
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
    const struct tracer tracer = {machine, process, machine_time(machine)};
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

struct code_place backtrace_place(struct machine *machine, struct process *process, uint64_t pc,
                                  bool is_in_call)
{
    struct position position = {.walk.is_in_call = is_in_call};
    position.walk.registers.value[REGISTER_PC] = pc;
    locate(&(struct tracer){machine, process, machine_time(machine)}, &position);
    return position.place;
}

static bool is_in_hook(const struct machine *machine)
{
    const struct profile *profile = machine->profile;
    FOR_EACH (frame, &machine->frames) {
        const struct module *module = &profile->modules.items[profile->frames.items[*frame].module];
        if (module->kind != MODULE_KERNEL)
            return text_ends_with(profile_text(profile, module->path), machine->hook_library);
    }
    return false;
}

stack_id backtrace_end(struct machine *machine, const char *root)
{
    struct profile *profile = machine->profile;
    if (machine->hook_library && is_in_hook(machine)) {
        machine->frames.count = 0;
        root = MARKER_HOOKS;
    }
    stack_id stack = root ? profile_stack(profile, 0, profile_marker(profile, root)) : 0;
    for (size_t left = machine->frames.count; left;)
        stack = profile_stack(profile, stack, machine->frames.items[--left]);
    return stack;
}

#include "machine/derive.h"

#include "base/table.h"
#include "machine/symbolic.h"

#define MAX_INSTRUCTIONS 20000
#define MAX_PROLOGUE_DISTANCE (64 * KIB)
#define SEARCH_BLOCK_SIZE (4 * KIB)

struct path {
    struct symbolic_state state;
    struct value stack_at_call; // the highest stack pointer at a call
};

struct visit {
    uint64_t pc;
    int64_t stack_offset;
};

// Paths are taken up in the order in which they were put off.
struct search {
    VECTOR(struct path) paths;
    size_t next_path;
    TABLE(struct visit) visits;
    bool takes_tail_calls;
};

static void search_deinit(struct search *search)
{
    vector_deinit(&search->paths);
    table_deinit(&search->visits);
}

static void put_off(struct search *search, const struct path *path, uint64_t pc)
{
    vector_push(&search->paths, *path);
    vector_last(&search->paths)->state.pc = pc;
}

// NULL at the first visit.
static const struct visit *visit(struct search *search, const struct symbolic_state *state)
{
    size_t count = search->visits.count;
    uint32_t index =
        table_intern_by(&search->visits, pc, {state->pc, state->registers[REGISTER_SP].offset});
    return index < count ? &search->visits.items[index] : NULL;
}

static uint8_t slot_of(struct value value, unsigned number, const struct rule *rule)
{
    if (value_equals(value, (struct value){VALUE_SUM, number, 0}))
        return SLOT_UNCHANGED;
    int64_t below = (int64_t)rule->cfa_offset - value.offset;
    bool is_slot = value.kind == VALUE_LOADED && value.base == rule->base_register && below > 0 &&
                   below % WORD_SIZE == 0 && below / WORD_SIZE < SLOT_LOST;
    return is_slot ? below / WORD_SIZE : SLOT_LOST;
}

static bool is_at_or_below(struct value a, struct value b)
{
    return a.kind == VALUE_SUM && b.kind == VALUE_SUM && a.base == b.base && a.offset <= b.offset;
}

// `stack` is where the return address lay at the start.
static struct rule rule_at_return(const struct path *path, struct value stack)
{
    // A function that calls has a frame to release. If nothing was released, the callee does not
    // return, and the path has run on into the next function.
    if (stack.kind != VALUE_SUM || is_at_or_below(stack, path->stack_at_call) ||
        (stack.base == REGISTER_SP && stack.offset < 0))
        return (struct rule){.kind = RULE_NONE};
    struct rule rule = {
        .kind = RULE_DERIVED, .base_register = stack.base, .cfa_offset = stack.offset + WORD_SIZE};
    for (size_t i = 0; i < PRESERVED_COUNT; i++)
        rule.slots[i] =
            slot_of(path->state.registers[preserved_registers[i]], preserved_registers[i], &rule);
    return rule;
}

// A stub may take the return address off the stack, and put it back on top of other things.
static struct rule rule_at_tail_call(const struct path *path)
{
    struct value pushed = path->state.pushed, stack = path->state.registers[REGISTER_SP];
    if (pushed.kind == VALUE_LOADED)
        stack = (struct value){VALUE_SUM, pushed.base, pushed.offset};
    return rule_at_return(path, stack.base == REGISTER_SP ? stack : (struct value){VALUE_UNKNOWN});
}

static struct rule derived_frame_pointer_rule(void)
{
    struct rule rule = frame_pointer_rule;
    rule.kind = RULE_DERIVED;
    return rule;
}

// Just after `leave`, in a frame that was there at the start.
static bool has_left_frame(const struct symbolic_state *state)
{
    return value_equals(state->registers[REGISTER_FP], (struct value){VALUE_LOADED, REGISTER_FP}) &&
           value_equals(state->registers[REGISTER_SP],
                        (struct value){VALUE_SUM, REGISTER_FP, WORD_SIZE});
}

// Runtimes leave their frames in ways that cannot be followed to a return: they move the return
// address over the arguments, or jump through a table. But on the way they restore the frame
// pointer through itself, or the stack pointer from the frame, and so show that they keep one.
static bool shows_frame_pointer(const struct symbolic_state *state, enum flow flow)
{
    struct value stack = state->registers[REGISTER_SP];
    bool is_restored =
        value_equals(state->registers[REGISTER_FP], (struct value){VALUE_LOADED, REGISTER_FP});
    if (flow == FLOW_COMPUTED_JUMP)
        return is_restored;
    if (stack.kind == VALUE_LOADED)
        return stack.base == REGISTER_FP && stack.offset < 0;
    return is_restored && flow == FLOW_RETURN && stack.base != REGISTER_FP;
}

static struct rule follow_to_return(struct search *search, struct path path,
                                    struct code_reader reader)
{
    while (search->visits.count < MAX_INSTRUCTIONS && !visit(search, &path.state)) {
        if (search->takes_tail_calls && cpu_starts_frame(reader.read(reader.source, path.state.pc)))
            return rule_at_tail_call(&path);
        uint64_t target;
        enum flow flow = symbolic_step(&path.state, reader, &target);
        if (shows_frame_pointer(&path.state, flow))
            return derived_frame_pointer_rule();
        if (flow == FLOW_RETURN || has_left_frame(&path.state))
            return rule_at_return(&path, path.state.registers[REGISTER_SP]);
        if (flow == FLOW_COMPUTED_JUMP && search->takes_tail_calls)
            return rule_at_tail_call(&path);
        if (flow == FLOW_BRANCH)
            put_off(search, &path, target);
        if (flow == FLOW_CALL) {
            // Paths with fewer calls are surer, so they go first.
            if (!is_at_or_below(path.state.registers[REGISTER_SP], path.stack_at_call))
                path.stack_at_call = path.state.registers[REGISTER_SP];
            put_off(search, &path, path.state.pc);
        }
        if (flow != FLOW_ON && flow != FLOW_BRANCH)
            break;
    }
    return (struct rule){.kind = RULE_NONE};
}

static void search_init(struct search *search, uint64_t pc, bool is_in_call)
{
    struct path path = {0};
    symbolic_init(&path.state, pc);
    if (is_in_call)
        path.stack_at_call = path.state.registers[REGISTER_SP];
    *search = (struct search){0};
    if (symbolic_is_available())
        vector_push(&search->paths, path);
}

static struct rule search_return(struct code_reader reader, uint64_t pc, bool is_in_call,
                                 bool takes_tail_calls)
{
    CLEANUP(search_deinit) struct search search;
    search_init(&search, pc, is_in_call);
    search.takes_tail_calls = takes_tail_calls;
    struct rule rule = {.kind = RULE_NONE};
    while (rule.kind == RULE_NONE && search.next_path < search.paths.count)
        rule = follow_to_return(&search, search.paths.items[search.next_path++], reader);
    return rule;
}

struct rule derive_rule(struct code_reader reader, uint64_t pc, bool is_in_call)
{
    return search_return(reader, pc, is_in_call, false);
}

struct rule derive_stub_rule(struct code_reader reader, uint64_t pc, bool is_in_call)
{
    return search_return(reader, pc, false, !is_in_call);
}

static bool goes_on(enum flow flow)
{
    return flow == FLOW_ON || flow == FLOW_BRANCH || flow == FLOW_CALL;
}

// These two read a state that began at a function's start.
static uint8_t saved_slot(const struct symbolic_state *state, unsigned number)
{
    const struct value original = {VALUE_SUM, number, 0};
    for (size_t i = 0; i < state->store_count; i++) {
        struct value address = state->stores[i].address;
        int64_t slot = 1 - address.offset / WORD_SIZE;
        if (value_equals(state->stores[i].value, original) && address.base == REGISTER_SP &&
            slot > 1 && slot < SLOT_LOST)
            return slot;
    }
    return value_equals(state->registers[number], original) ? SLOT_UNCHANGED : SLOT_LOST;
}

static struct rule rule_since_start(const struct symbolic_state *state)
{
    bool has_frame_pointer = value_equals(state->registers[REGISTER_FP],
                                          (struct value){VALUE_SUM, REGISTER_SP, -WORD_SIZE});
    struct rule rule = {.kind = RULE_DERIVED,
                        .base_register = has_frame_pointer ? REGISTER_FP : REGISTER_SP};
    struct value base = state->registers[rule.base_register];
    if (base.kind != VALUE_SUM || base.base != REGISTER_SP)
        return (struct rule){.kind = RULE_NONE};
    rule.cfa_offset = WORD_SIZE - base.offset;
    for (size_t i = 0; i < PRESERVED_COUNT; i++)
        rule.slots[i] = saved_slot(state, preserved_registers[i]);
    return rule;
}

// False if the path ends elsewhere.
static bool follow_to_place(struct search *search, struct path *path, struct code_reader reader,
                            uint64_t start, uint64_t pc)
{
    for (enum flow flow = FLOW_ON; goes_on(flow);) {
        if (path->state.pc == pc)
            return true;
        if (path->state.pc - start >= 2 * MAX_PROLOGUE_DISTANCE ||
            search->visits.count == MAX_INSTRUCTIONS || visit(search, &path->state))
            break;
        uint64_t target;
        flow = symbolic_step(&path->state, reader, &target);
        if (flow == FLOW_BRANCH)
            put_off(search, path, target);
    }
    return false;
}

static bool find_prologue(struct code_reader reader, uint64_t pc, uint64_t *start)
{
    for (uint64_t end = pc + 1; pc + 1 - end < MAX_PROLOGUE_DISTANCE;) {
        uint64_t block = (end - 1) & ~(uint64_t)(SEARCH_BLOCK_SIZE - 1);
        struct bytes code = reader.read(reader.source, block);
        if (code.size < end - block)
            return false;
        for (size_t at = end - block; at-- > 0;) {
            if (cpu_starts_frame((struct bytes){code.data + at, code.size - at})) {
                *start = block + at;
                return true;
            }
        }
        end = block;
    }
    return false;
}

static bool find_path(struct code_reader reader, uint64_t start, uint64_t pc, struct path *path)
{
    CLEANUP(search_deinit) struct search search;
    search_init(&search, start, false);
    while (search.next_path < search.paths.count) {
        *path = search.paths.items[search.next_path++];
        if (follow_to_place(&search, path, reader, start, pc))
            return true;
    }
    return false;
}

struct rule derive_rule_from_prologue(struct code_reader reader, uint64_t pc)
{
    uint64_t start;
    struct path path;
    return find_prologue(reader, pc, &start) && find_path(reader, start, pc, &path)
               ? rule_since_start(&path.state)
               : (struct rule){.kind = RULE_NONE};
}

bool derive_leads_to(struct code_reader reader, uint64_t start, uint64_t function)
{
    struct path path;
    return find_path(reader, start, function, &path) &&
           value_equals(path.state.registers[REGISTER_SP], (struct value){VALUE_SUM, REGISTER_SP});
}

bool derive_keeps_register(struct code_reader reader, uint64_t pc, uint64_t number)
{
    CLEANUP(search_deinit) struct search search;
    search_init(&search, pc, false);
    bool returns = false;
    while (search.next_path < search.paths.count) {
        struct path path = search.paths.items[search.next_path++];
        for (enum flow flow = FLOW_ON; goes_on(flow) && !visit(&search, &path.state);) {
            uint64_t target;
            flow = symbolic_step(&path.state, reader, &target);
            if (search.visits.count == MAX_INSTRUCTIONS || flow == FLOW_COMPUTED_JUMP ||
                !value_equals(path.state.registers[number], (struct value){VALUE_SUM, number}))
                return false;
            if (flow == FLOW_BRANCH)
                put_off(&search, &path, target);
            returns |= flow == FLOW_RETURN;
        }
    }
    return returns;
}

// False if the stack pointer is not at one fixed offset at each instruction of the path.
static bool follow_in_function(struct search *search, struct path path, struct code_reader reader,
                               uint64_t start, uint64_t end)
{
    for (enum flow flow = FLOW_ON; goes_on(flow);) {
        struct value stack = path.state.registers[REGISTER_SP];
        if (stack.kind != VALUE_SUM || stack.base != REGISTER_SP ||
            search->visits.count == MAX_INSTRUCTIONS)
            return false;
        // The end itself is the return address of a last call that never returns.
        if (path.state.pc < start || path.state.pc > end)
            return true;
        const struct visit *earlier = visit(search, &path.state);
        if (earlier || path.state.pc == end)
            return !earlier || earlier->stack_offset == stack.offset;
        uint64_t target;
        flow = symbolic_step(&path.state, reader, &target);
        if (flow == FLOW_BRANCH)
            put_off(search, &path, target);
    }
    return true;
}

bool derive_frame_size(struct code_reader reader, uint64_t start, uint64_t end, uint64_t pc,
                       int64_t *size)
{
    CLEANUP(search_deinit) struct search search;
    search_init(&search, start, false);
    while (search.next_path < search.paths.count)
        if (!follow_in_function(&search, search.paths.items[search.next_path++], reader, start,
                                end))
            return false;
    uint32_t found = table_find_by(&search.visits, pc, {pc});
    if (found != NOT_FOUND)
        *size = WORD_SIZE - search.visits.items[found].stack_offset;
    return found != NOT_FOUND;
}

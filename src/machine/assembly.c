#include "machine/assembly.h"

#include "machine/derive.h"

#define RED_ZONE_SIZE 128
#define MAX_FRAME_SIZE (8 * KIB)

// Following instructions is slow, so each question about the code is asked once.
static bool ask(struct code *code, struct code_question question,
                bool (*derive)(struct code_reader, uint64_t, uint64_t))
{
    uint32_t found = table_find_by(&code->answers, question, {question});
    if (found != NOT_FOUND)
        return code->answers.items[found].is_yes;
    bool is_yes = derive(code_reader(code), question.pc, question.subject);
    vector_push(&code->answers, {question, is_yes});
    return is_yes;
}

bool assembly_keeps_register(const struct mapping *mapping, const struct walk *walk,
                             unsigned number)
{
    uint64_t pc = walk->registers.value[REGISTER_PC] - mapping->bias;
    return mapping->code->kind == CODE_FILE && !walk->is_in_call &&
           register_is_known(&walk->registers, number) &&
           ask(mapping->code, (struct code_question){pc, number}, derive_keeps_register);
}

static bool follows_call_to(const struct mapping *mapping, uint64_t return_address,
                            uint64_t function)
{
    uint64_t callee = return_address >= mapping->start && return_address < mapping->end
                          ? code_direct_callee(mapping->code, return_address - mapping->bias)
                          : 0;
    // The callee may choose among versions for several CPUs, and jump to one.
    return callee && ask(mapping->code, (struct code_question){callee, function}, derive_leads_to);
}

// 0 if there is none, or if what an earlier call left behind makes it uncertain.
static uint64_t find_first_stack_pointer(const struct mapping *mapping, const struct walk *walk,
                                         uint64_t function)
{
    struct stack_memory memory = stack_memory_for_glances(walk->memory);
    uint64_t bottom = walk->registers.value[REGISTER_SP], top = bottom + MAX_FRAME_SIZE, found = 0;
    for (uint64_t at = bottom, word, pointee; at < top && stack_memory_read(&memory, at, &word);
         at += WORD_SIZE) {
        if (word <= at || word >= top || word == found ||
            !stack_memory_read(&memory, word, &pointee) ||
            !follows_call_to(mapping, pointee, function))
            continue;
        if (found)
            return 0;
        found = word;
    }
    return found;
}

struct red_zone {
    const struct walk *walk;
    uint64_t word;
};

static bool read_with_red_zone(void *context, uint64_t address, uint64_t *word)
{
    const struct red_zone *zone = context;
    *word = zone->word;
    return zone->walk->registers.value[REGISTER_SP] - address - 1 < RED_ZONE_SIZE ||
           stack_memory_read(zone->walk->memory, address, word);
}

enum step assembly_step_without_red_zone(const struct mapping *mapping, struct walk *walk)
{
    uint64_t address = walk_address(walk) - mapping->bias, start, end;
    const struct cfi *cfi = code_cfi(mapping->code, address);
    if (walk->is_in_call || !cfi_find_function(cfi, address, &start, &end))
        return STEP_STUCK;
    struct red_zone zone = {walk, find_first_stack_pointer(mapping, walk, start)};
    struct stack_memory memory = {.read_beyond = read_with_red_zone, .context = &zone};
    struct walk caller = {walk->registers, &memory};
    if (!zone.word ||
        walk_step(&caller, &(struct rule){.kind = RULE_EVALUATED}, cfi, address) !=
            STEP_TO_CALLER ||
        caller.registers.value[REGISTER_SP] != zone.word + WORD_SIZE)
        return STEP_STUCK;
    *walk = (struct walk){caller.registers, walk->memory, caller.is_in_call};
    return STEP_TO_CALLER;
}

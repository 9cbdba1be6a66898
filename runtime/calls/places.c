#include "calls/places.h"

#include <elf.h>
#include <sys/auxv.h>

#include "calls/process.h"
#include "calls/vectors.h"

#define ENTRY_CODE_MAX_SIZE 128

struct place *_Atomic place_buckets[PLACE_BUCKETS];

struct request {
    uint64_t pc;
    bool is_in_call;
    struct place *place;
};

static struct place *create(struct module *module, uint64_t key, uint64_t address, struct rule rule)
{
    struct place *place = process_allocate(sizeof *place);
    if (place)
        *place = (struct place){.pc = key,
                                .distance = DISTANCE_UNKNOWN,
                                .uses_fp = rule.base_register == REGISTER_FP,
                                .rule = rule,
                                .function = place,
                                .address = address,
                                .module = module};
    return place;
}

// Another thread, or a signal handler, may have been first.
static struct place *publish(struct place *place)
{
    struct place *_Atomic *bucket = &place_buckets[place->pc / 4 % PLACE_BUCKETS];
    do {
        place->next = *bucket;
        struct place *known = place_find(place->pc);
        if (known)
            return known;
    } while (!atomic_compare_exchange_weak(bucket, &place->next, place));
    place->next_in_module = atomic_exchange(&place->module->places, place);
    return place;
}

static struct place *function_at(struct module *module, uint64_t start)
{
    struct place *place = place_find(~start);
    if (place)
        return place;
    place = create(module, ~start, start, rule_from_cfi(&module->cfi, start));
    return place ? publish(place) : NULL;
}

// The dynamic loader's first instructions, which run constructors, have no unwind entry.
static bool is_entry_code(const struct module *module, uint64_t address)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)module->start;
    return module->start == getauxval(AT_BASE) &&
           address - module->start - header->e_entry < ENTRY_CODE_MAX_SIZE;
}

// The kernel plants a return address for a signal handler, and makecontext() for a fiber.
static bool is_planted(const struct module *module, uint64_t pc)
{
    uint64_t start, end;
    int64_t distance;
    size_t size = MIN(pc - module->code_start, CALL_MAX_SIZE);
    return cfi_find_function(&module->cfi, pc, &start, &end) &&
           !cpu_ends_with_call((struct bytes){(const uint8_t *)pc - size, size}, &distance);
}

static struct rule planted_rule(uint64_t pc)
{
    bool is_signal_return =
        cpu_signal_return_size((struct bytes){(const uint8_t *)pc, SIGNAL_RETURN_MAX_SIZE});
    return (struct rule){.kind = is_signal_return ? RULE_SIGNAL_RETURN : RULE_PLANTED};
}

static void learn(void *context)
{
    struct request *request = context;
    uint64_t pc = request->pc, address = pc - request->is_in_call, start, end;
    struct module *module = module_at(pc);
    if (!module)
        return;
    struct rule rule = rule_from_cfi(&module->cfi, address);
    bool is_described = cfi_find_function(&module->cfi, address, &start, &end);
    if (!is_described && is_entry_code(module, address))
        rule.kind = RULE_OUTERMOST;
    if (request->is_in_call && is_planted(module, pc)) {
        rule = planted_rule(pc);
        address = pc;
        is_described = false;
    }
    struct place *place = create(module, request->is_in_call ? pc : ~pc, address, rule);
    if (!place)
        return;
    place->is_plain = request->is_in_call && rule.kind == RULE_DESCRIBED &&
                      rule.slots[0] != SLOT_LOST &&
                      (place->uses_fp || rule.base_register == REGISTER_SP);
    if (is_described && !(place->function = function_at(module, start)))
        return;
    const struct rule *first = &place->function->rule;
    place->is_in_fragment =
        is_described && (first->base_register != REGISTER_SP || first->cfa_offset != WORD_SIZE);
    request->place = publish(place);
}

struct place *place_learn(uint64_t pc, bool is_in_call)
{
    struct request request = {pc, is_in_call};
    call_keeping_vectors(learn, &request);
    return request.place;
}

void place_learn_distance(struct place *place)
{
    if (place->distance == DISTANCE_UNKNOWN && place->function->has_hook && place->is_plain)
        place->distance = place->rule.cfa_offset - WORD_SIZE;
}

void places_retire(const struct module *module)
{
    for (struct place *place = module->places; place; place = place->next_in_module)
        place->pc = UINT64_MAX / 2;
}

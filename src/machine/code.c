#include "machine/code.h"

#include <elf.h>
#include <stdio.h>

#include "machine/go_rule.h"
#include "machine/namer.h"

#define ENTRY_CODE_MAX_SIZE 128
#define FUNCTION_MAX_SIZE (64 * KIB)

struct code *code_create(enum code_origin kind, const char *path, const char *build_id)
{
    struct code *code = NEW(struct code);
    code->kind = kind;
    code->path = string_copy(path);
    snprintf(code->build_id, sizeof code->build_id, "%s", build_id);
    return code;
}

void code_destroy(struct code *code)
{
    if (!code)
        return;
    symbols_destroy(code->symbols);
    image_destroy(code->image);
    places_deinit(&code->places[false]);
    places_deinit(&code->places[true]);
    places_deinit(&code->second_opinions);
    table_deinit(&code->answers);
    free(code->path);
    free(code);
}

static bool find_function(const struct cfi *cfi, uint64_t address, uint64_t *start)
{
    uint64_t end;
    return cfi_find_function(cfi, address, start, &end);
}

const struct cfi *code_cfi(const struct code *code, uint64_t address)
{
    const struct image *image = code->image;
    uint64_t start;
    bool has_choice = image->debug_frame.frames.bytes.size;
    return has_choice && !find_function(&image->eh_frame, address, &start) ? &image->debug_frame
                                                                           : &image->eh_frame;
}

static struct bytes read_image(const void *image, uint64_t address)
{
    return image_bytes_at(image, address);
}

struct code_reader code_reader(const struct code *code)
{
    return (struct code_reader){read_image, code->image};
}

// Up to `size` bytes that end at the address.
static struct bytes bytes_before(const struct image *image, uint64_t address, size_t size)
{
    for (; size; size--) {
        struct bytes bytes = image_bytes_at(image, address - size);
        if (bytes.size >= size)
            return (struct bytes){bytes.data, size};
    }
    return (struct bytes){0};
}

static bool follows_call(const struct image *image, uint64_t address, int64_t *distance)
{
    return cpu_ends_with_call(bytes_before(image, address, CALL_MAX_SIZE), distance);
}

// The dynamic loader's first instructions have no unwind entry.
static bool is_entry_code(const struct code *code, uint64_t address)
{
    uint64_t entry = code->image->entry, start;
    if (!entry || address - entry >= ENTRY_CODE_MAX_SIZE)
        return false;
    for (uint64_t between = entry; between < address; between++)
        if (find_function(code_cfi(code, between), between, &start))
            return false;
    return true;
}

static struct rule rule_without_tables(const struct code *code, uint64_t pc, bool is_in_call)
{
    struct rule rule = derive_rule(code_reader(code), pc, is_in_call);
    if (rule.kind != RULE_NONE) {
        if (!is_in_call && cpu_ends_with_clone(bytes_before(code->image, pc, CLONE_MAX_SIZE)))
            rule.kind = RULE_AFTER_CLONE;
        return rule;
    }
    return is_entry_code(code, pc - is_in_call) ? (struct rule){.kind = RULE_OUTERMOST}
                                                : frame_pointer_rule;
}

// A thread in rt_sigreturn has its PC past the trampoline's end.
static bool find_signal_return(const struct image *image, uint64_t pc, uint64_t *start)
{
    for (uint64_t at = pc - SIGNAL_RETURN_MAX_SIZE; at != pc + 1; at++) {
        size_t size = cpu_signal_return_size(image_bytes_at(image, at));
        if (size && pc - at <= size) {
            *start = at;
            return true;
        }
    }
    return false;
}

// Sets `*address` to where the frame is named. False if no call can return to `pc`.
static bool find_rule(const struct code *code, uint64_t pc, bool is_in_call, struct rule *rule,
                      uint64_t *address)
{
    *address = pc - is_in_call;
    *rule = go_rule(&code->go, *address);
    if (rule->kind == RULE_NONE)
        *rule = rule_from_cfi(code_cfi(code, *address), *address);
    // Go's table describes its trampoline like any function.
    bool is_ordinary = rule->kind == RULE_DESCRIBED && !code->go.function_count;
    if (!is_in_call && !is_ordinary && find_signal_return(code->image, pc, address))
        *rule = (struct rule){.kind = RULE_SIGNAL_RETURN};
    int64_t distance;
    if (!is_in_call || rule->kind == RULE_OUTERMOST || follows_call(code->image, pc, &distance)) {
        if (rule->kind == RULE_NONE)
            *rule = rule_without_tables(code, pc, is_in_call);
        return true;
    }
    // What is left are return addresses that were planted: by the kernel for a signal handler,
    // or by makecontext() and its kin under a fiber's first function.
    *address = pc;
    uint64_t start;
    bool is_signal_return = cpu_signal_return_size(image_bytes_at(code->image, pc));
    *rule = (struct rule){.kind = is_signal_return ? RULE_SIGNAL_RETURN : RULE_PLANTED};
    return is_signal_return || (find_function(code_cfi(code, pc), pc, &start) && start == pc);
}

static bool can_unwind(const struct code *code)
{
    return code->kind == CODE_FILE && code->image->machine == EM_X86_64 && !code->image->is_32_bit;
}

struct code_place code_add_place(struct code *code, struct namer *namer, uint64_t pc,
                                 bool is_in_call)
{
    struct code_place place = {.key = place_key(pc, is_in_call)};
    uint64_t address = pc - is_in_call;
    if (code->kind == CODE_ANONYMOUS)
        place.rule = frame_pointer_rule;
    if (!can_unwind(code) || find_rule(code, pc, is_in_call, &place.rule, &address))
        place.frame = namer_add_frame(namer, code, address);
    places_add(&code->places[is_in_call], place);
    return place;
}

// The tables' rule with the stack pointer as its base, if the frame has a fixed size.
static bool rebase_rule(const struct code *code, uint64_t pc, bool is_in_call, struct rule *rule)
{
    uint64_t address = pc - is_in_call, start, end;
    int64_t size;
    const struct cfi *cfi = code_cfi(code, address);
    *rule = rule_from_cfi(cfi, address);
    if (rule->kind != RULE_DESCRIBED || rule->base_register == REGISTER_SP ||
        !cfi_find_function(cfi, address, &start, &end) ||
        !derive_frame_size(code_reader(code), start, end, pc, &size))
        return false;
    rule->kind = RULE_DERIVED;
    rule->base_register = REGISTER_SP;
    rule->cfa_offset = (int32_t)size;
    return true;
}

struct rule code_second_opinion(struct code *code, uint64_t pc, bool is_in_call)
{
    struct code_place place = {.key = place_key(pc, is_in_call)};
    if (!can_unwind(code))
        return place.rule;
    const struct code_place *found = places_find(&code->second_opinions, place.key);
    if (found)
        return found->rule;
    if (!rebase_rule(code, pc, is_in_call, &place.rule))
        place.rule = place.rule.kind == RULE_NONE
                         ? derive_stub_rule(code_reader(code), pc, is_in_call)
                         : derive_rule(code_reader(code), pc, is_in_call);
    places_add(&code->second_opinions, place);
    return place.rule;
}

bool code_may_return_to(const struct code *code, uint64_t address)
{
    int64_t distance;
    return !can_unwind(code) || follows_call(code->image, address, &distance) ||
           cpu_signal_return_size(image_bytes_at(code->image, address));
}

uint64_t code_direct_callee(const struct code *code, uint64_t return_address)
{
    int64_t distance;
    return can_unwind(code) && follows_call(code->image, return_address, &distance) && distance
               ? return_address + distance
               : 0;
}

bool code_calls_framed_function(const struct code *code, uint64_t return_address,
                                uint64_t callee_pc)
{
    uint64_t callee = code_direct_callee(code, return_address);
    return callee && callee_pc - callee < FUNCTION_MAX_SIZE &&
           cpu_sets_frame_pointer(image_bytes_at(code->image, callee));
}

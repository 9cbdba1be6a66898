#include "heap/objects.h"
#include "heap/tracer_caches.h"
#include "unwind/unwind.h"

// No code lies lower, and the tables keep 0 for a free entry.
#define LOWEST_PC 2

// A stack is the first `kept` frames of the last one, and then `fresh` more.
struct split {
    uint32_t kept, fresh;
};

// How many of the first proofs reach up to the innermost one that fails; 0 if all hold. Going
// outwards, it reads only words that a walk would read.
static inline uint32_t find_broken_proof(const struct proof *proofs, uint32_t count)
{
    while (count && *proofs[count - 1].slot == proofs[count - 1].value)
        count--;
    return count;
}

// Nearly all frames are found from the stack pointer or the frame pointer alone.
static inline bool is_plain(const struct rule *rule)
{
    return rule->kind == RULE_DESCRIBED && rule->slots[0] != SLOT_LOST &&
           (rule->base_register == REGISTER_SP || rule->base_register == REGISTER_FP);
}

// False at a frame that needs more.
static inline bool walk_plainly(struct tracer *tracer, struct journal *journal,
                                const uint64_t *start, struct split *split)
{
    uint64_t fp = start[0], pc = start[1], sp = (uint64_t)&start[2];
    uint32_t kept = tracer->kept_count, broken_proof = UINT32_MAX;
    struct cached_rule *entry = tracer->rules;
    for (uint32_t fresh = 0; fresh < TRACER_DEPTH && pc >= LOWEST_PC; fresh++) {
        while (tracer->kept[kept].sp < sp && kept)
            kept--;
        const struct kept_frame *known = &tracer->kept[kept];
        if (known->sp == sp && known->pc == pc && known->proof_count < broken_proof &&
            (!known->needs_fp || known->fp == fp) &&
            !(broken_proof = find_broken_proof(tracer->proofs, known->proof_count))) {
            *split = (struct split){kept, fresh};
            return kept + fresh <= TRACER_DEPTH;
        }
        entry = tracer_rule_after(tracer, journal, entry, pc - 1);
        const struct rule *rule = &entry->rule;
        struct fresh_frame *frame = &tracer->fresh[fresh];
        *frame = (struct fresh_frame){sp, pc, fp, .is_in_call = true};
        if (UNLIKELY(!is_plain(rule))) {
            *split = (struct split){0, fresh + 1};
            // What the recorder makes of a gap may depend on the frame pointer.
            tracer->has_gap = frame->uses_fp = rule->kind == RULE_NONE;
            tracer->gap_is_in_call = true;
            return rule->kind == RULE_OUTERMOST || tracer->has_gap;
        }
        frame->uses_fp = rule->base_register == REGISTER_FP;
        uint64_t cfa = (UNLIKELY(frame->uses_fp) ? fp : sp) + rule->cfa_offset;
        frame->fp_slot = rule->slots[0] ? cfa - (uint64_t)rule->slots[0] * WORD_SIZE : 0;
        if (cfa <= sp || !readable_read(&tracer->readable, cfa - WORD_SIZE, &pc) ||
            (frame->fp_slot && !readable_read(&tracer->readable, frame->fp_slot, &fp)))
            return false;
        sp = cfa;
    }
    return false;
}

static bool read_word(void *readable, uint64_t address, uint64_t *word)
{
    return readable_read(readable, address, word);
}

// With all registers and every kind of rule: through signal handlers and realigned stacks.
__attribute__((noinline)) static uint32_t walk_fully(struct tracer *tracer, struct journal *journal)
{
    const struct stack_memory memory = {.read_beyond = read_word, .context = &tracer->readable};
    struct walk walk = {.memory = &memory};
    cpu_capture_registers(&walk.registers);
    const uint64_t *registers = walk.registers.value;
    uint32_t count = 0;
    enum step step = STEP_TO_CALLER;
    while (step == STEP_TO_CALLER && count < TRACER_DEPTH && registers[REGISTER_PC] >= LOWEST_PC) {
        uint64_t address = walk_address(&walk);
        tracer->fresh[count++] =
            (struct fresh_frame){registers[REGISTER_SP], registers[REGISTER_PC],
                                 registers[REGISTER_FP], .is_in_call = walk.is_in_call};
        const struct rule *rule = &tracer_rule(tracer, journal, address)->rule;
        struct object object =
            rule->kind == RULE_EVALUATED ? object_at(address) : (struct object){0};
        step = walk_step(&walk, rule, &object.cfi, address);
    }
    tracer->has_gap = step != STEP_TO_CALLER && step != STEP_FINISHED;
    tracer->gap_is_in_call = walk.is_in_call;
    return count;
}

// Also notes the words by which the walk went from each frame to its caller.
static inline uint32_t keep_fresh_frames(struct tracer *tracer, struct journal *journal,
                                         struct split split)
{
    struct kept_frame last = tracer->kept[split.kept];
    while (split.fresh) {
        const struct fresh_frame *frame = &tracer->fresh[--split.fresh];
        if (LIKELY(split.kept))
            tracer->proofs[last.proof_count++] =
                (struct proof){(const uint64_t *)(last.sp - WORD_SIZE), last.pc};
        if (last.needs_fp && frame->fp_slot) {
            tracer->proofs[last.proof_count++] =
                (struct proof){(const uint64_t *)frame->fp_slot, last.fp};
            last.needs_fp = false;
        }
        last.needs_fp |= frame->uses_fp;
        last.sp = frame->sp;
        last.pc = frame->pc;
        last.fp = frame->fp;
        last.path_hash = cache_hash(last.pc, last.path_hash);
        last.node = tracer_node(tracer, journal, last.path_hash, last.pc,
                                last.node * 2 + frame->is_in_call);
        tracer->kept[++split.kept] = last;
    }
    tracer->kept_count = split.kept;
    return last.node;
}

uint32_t tracer_trace(struct tracer *tracer, struct journal *journal, const uint64_t *frame)
{
    if (UNLIKELY(tracer->generation != objects_generation || !tracer->rule_fill.size))
        tracer_forget(tracer);
    for (;; tracer_make_room(tracer)) {
        struct split split;
        bool is_proven = walk_plainly(tracer, journal, frame, &split);
        if (UNLIKELY(!is_proven))
            split = (struct split){0, walk_fully(tracer, journal)};
        if (UNLIKELY(!tracer_has_room(tracer, split.fresh)))
            continue;
        uint32_t node = keep_fresh_frames(tracer, journal, split);
        if (UNLIKELY(!is_proven))
            tracer->kept_count = 0;
        const struct kept_frame *last = &tracer->kept[1];
        if (UNLIKELY(tracer->has_gap))
            mirror_send(&tracer->mirror, journal,
                        (struct heap_gap){last->pc, last->sp, last->fp, tracer->gap_is_in_call});
        return node;
    }
}

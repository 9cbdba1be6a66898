#include "translate/weights.h"

#include "translate/calls.h"
#include "translate/paths.h"
#include "translate/roots.h"

static uint32_t amounts[MAX_BLOCK_INSTRUCTIONS][COUNTED_METRIC_COUNT];
static unsigned term_count;

void block_weigh(struct translation *translation, const struct instruction *instruction,
                 enum counted_metric metric, uint32_t amount)
{
    term_count += amount && !amounts[instruction->index][metric];
    amounts[instruction->index][metric] += amount;
}

const struct weights_record *weights_finish(struct translation *translation)
{
    if (!term_count)
        return NULL;
    struct weights_record *weights = record_create(
        &common_slab, RECORD_WEIGHTS, sizeof *weights + term_count * sizeof *weights->terms);
    const struct instruction *instructions = translation->instructions;
    weights->process = translated_process;
    weights->routine = translation->routine;
    weights->start = instructions->position;
    weights->slot = routine_add_slot(translation->routine);
    for (unsigned i = 0; i < translation->count; i++) {
        for (unsigned metric = 0; metric < COUNTED_METRIC_COUNT; metric++) {
            if (amounts[i][metric])
                weights->terms[weights->term_count++] = (struct weight_term){
                    instructions[i].address - instructions->address, metric, amounts[i][metric]};
            amounts[i][metric] = 0;
        }
    }
    term_count = 0;
    return weights;
}

static unsigned ease_of_counting(const struct instruction *instruction)
{
    return instruction->has_dead_flags ? 3 + !!instruction->dead
                                       : __builtin_parity(instruction->dead & 3);
}

const struct instruction *cheapest_place_to_count(const struct translation *translation)
{
    const struct instruction *best = translation->instructions;
    for (unsigned i = 1; i < translation->count; i++)
        if (ease_of_counting(&translation->instructions[i]) > ease_of_counting(best))
            best = &translation->instructions[i];
    return best;
}

static void count_first_run(struct thread *thread, uint64_t slot, uint64_t unused)
{
    ++*path_slot(thread, thread->path, slot);
}

void emit_count(struct translation *translation, const struct weights_record *weights)
{
    struct slot_place place = slot_place_of(weights->slot);
    bool may_use_flags = translation->current->has_dead_flags;
    enum gpr path = may_use_flags ? borrow_any(translation) : RCX;
    borrow(translation, path);
    if (!may_use_flags)
        borrow(translation, RAX);
    emit_memory(translation, OP_LOAD, path, THREAD_FIELD(path));
    size_t first = offsetof(struct path_record, slots);
    if (place.group >= 0) {
        first = 0;
        emit_memory(translation, OP_LOAD, path,
                    AT(path, offsetof(struct path_record, groups) + 8UL * place.group));
        if (may_use_flags) {
            emit_registers(translation, WIDE | 0x85, path, path); // test
            emit_jump(translation, IF_EQUAL, translation->aside);
        } else {
            emit_jump_if_rcx_zero(translation, translation->aside);
        }
    }
    struct place count = AT(path, first + 8UL * place.index);
    if (may_use_flags)
        emit_memory(translation, WIDE | 0xff, 0, count); // inc
    else
        emit_increment(translation, count, RAX);
    const uint8_t *counted = translation->counted_from = translation->at;
    if (place.group >= 0) {
        emit_switch_stream(translation);
        emit_call(translation, count_first_run, weights->slot, NO_GPR);
        emit_jump(translation, ALWAYS, counted);
        emit_switch_stream(translation);
    }
    give_back(translation);
}

int64_t *tally_of(struct thread *thread, struct code_position position)
{
    void **known =
        map_at(&thread->tallies, (uint64_t)thread->path, position.mapping, position.offset);
    struct tally_record *tally = *known;
    if (!tally) {
        *known = tally = record_create(&thread->slab, RECORD_TALLY, sizeof *tally);
        tally->path = thread->path;
        tally->position = position;
    }
    return tally->values;
}

void weights_abandon(struct thread *thread, const struct block *block, const struct mark *mark,
                     uint64_t code)
{
    const struct weights_record *weights = block->weights;
    bool is_counted = code - (uint64_t)block->code >= block->counted_from;
    for (size_t i = 0; weights && i < weights->term_count; i++) {
        struct weight_term term = weights->terms[i];
        bool has_run = term.offset < mark->address_offset;
        struct code_position position = {weights->start.mapping,
                                         weights->start.offset + term.offset};
        if (has_run != is_counted)
            tally_of(thread, position)[term.metric] += (has_run ? 1 : -1) * (int64_t)term.amount;
    }
}

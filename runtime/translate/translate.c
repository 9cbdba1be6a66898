#include "translate/translate.h"

#include <signal.h>
#include <string.h>

#include "translate/branches.h"
#include "translate/cache.h"
#include "translate/exits.h"
#include "translate/operands.h"
#include "translate/reading.h"
#include "translate/weights.h"

static struct map blocks;

struct block *block_find(uint64_t address, const struct routine_record *routine)
{
    struct block *block = map_get(&blocks, address, (uint64_t)routine, 0);
    return block && !block->is_stale ? block : NULL;
}

// Compares the program's bytes with those that were translated, without the flags.
static void emit_self_check(struct translation *translation)
{
    const struct instruction *first = translation->instructions;
    size_t size = address_after(first + translation->count - 1) - first->address;
    // Java's virtual machine turns alignment checks on for a moment, to tell a 386 from a 486.
    size_t most = this_thread()->flags & ALIGNMENT_FLAG ? 1 : size;
    size_t width = most >= 8 ? 8 : most >= 4 ? 4 : most >= 2 ? 2 : 1;
    uint32_t load = width == 8 ? OP_LOAD : width == 4 ? 0x8b : width == 2 ? 0x0fb7 : 0x0fb6;
    translation->current = &(struct instruction){first->address}; // nothing is dead if it fails
    borrow(translation, RAX);
    borrow(translation, RCX);
    const uint8_t *changed = translation->aside;
    emit_switch_stream(translation);
    emit_reload(translation, translation->spilled);
    emit_exit(translation,
              exit_create((struct exit){EXIT_CHANGED, first->address, translation->start}));
    emit_switch_stream(translation);
    for (size_t done = 0; done < size; done += width) {
        size_t offset = MIN(done, size - width);
        uint64_t expected = 0;
        memcpy(&expected, first->bytes + offset, width);
        emit_constant(translation, RAX, first->address + offset);
        emit_memory(translation, load, RAX, AT(RAX, 0));
        emit_constant(translation, RCX, -expected);
        emit_memory(translation, OP_LEA, RCX, AT_INDEX(RCX, RAX, 1, 0));
        uint8_t *is_same = emit_short_jump(translation, SHORT_IF_RCX_ZERO);
        emit_jump(translation, ALWAYS, changed);
        short_jump_land(translation, is_same);
    }
    give_back(translation);
    translation->current = first;
}

static void emit_instructions(struct translation *translation, const struct weights_record *weights)
{
    const struct instruction *counted = weights ? cheapest_place_to_count(translation) : NULL;
    for (unsigned i = 0; i < translation->count; i++) {
        const struct instruction *instruction = translation->current =
            &translation->instructions[i];
        emit_mark(translation, true);
        if (instruction == counted)
            emit_count(translation, weights);
        FOR_EACH_TOOL_WITH(tool, instrument)
        {
            (*tool)->instrument(translation, instruction);
            give_back(translation);
        }
        // Here too, since a signal cannot wait for the end of an instruction that repeats.
        emit_mark(translation, true);
        if (i + 1 < translation->count)
            emit_copy(translation);
        else
            emit_ending(translation);
    }
}

static struct block *keep(const struct translation *translation, struct region *region,
                          const struct weights_record *weights)
{
    size_t marks_size = translation->mark_count * sizeof(struct mark);
    struct block *block = memory_take(sizeof *block + marks_size);
    *block = (struct block){
        .address = translation->instructions->address,
        .routine = translation->routine,
        .code = translation->start,
        .door = translation->start,
        .next_of_region = region->blocks,
        .weights = weights,
        .position = translation->instructions->position,
        .code_size = translation->at - translation->start,
        .mark_count = translation->mark_count,
        .counted_from = weights ? translation->counted_from - translation->start : 0,
        .instruction_count = translation->count,
    };
    memcpy(block->marks, translation->marks, marks_size);
    cache_add_block(block);
    // Those that check themselves need not be found when their memory changes.
    if (!region->may_change)
        region->blocks = block;
    void **known = map_at(&blocks, block->address, (uint64_t)block->routine, 0);
    if (*known) {
        block->door = ((struct block *)*known)->door;
        jump_aim(block->door, block->code);
    }
    return *known = block;
}

struct block *block_translate(uint64_t address, struct routine_record *routine, int *signal)
{
    struct region *region = region_at(address);
    struct translation *translation = cache_open();
    *signal = region ? read_block(translation, region, address) : SIGSEGV;
    if (*signal)
        return NULL;
    translation->routine = routine;
    FOR_EACH_TOOL_WITH(tool, study)
    (*tool)->study(translation);
    const struct weights_record *weights = weights_finish(translation);
    emit_alignment_for_patch(translation, JUMP_SIZE);
    translation->start = translation->at;
    translation->current = translation->instructions;
    emit_mark(translation, true);
    if (region->may_change)
        emit_self_check(translation);
    emit_instructions(translation, weights);
    cache_close(translation);
    return keep(translation, region, weights);
}

void block_retire(struct block *block)
{
    if (block->is_stale)
        return;
    block->is_stale = true;
    const uint8_t *stub = exit_stub_create((struct exit){EXIT_LINK, block->address});
    patch_in_jump(block->code, stub);
    patch_in_jump(block->door, stub);
}

const struct mark *block_mark_at(const struct block *block, uint64_t code)
{
    const struct mark *mark = block->marks + block->mark_count - 1;
    while (mark->code_offset > code - (uint64_t)block->code)
        mark--;
    return mark;
}

uint64_t block_abandon(struct thread *thread, const struct block *block, uint64_t code)
{
    const struct mark *mark = block_mark_at(block, code);
    weights_abandon(thread, block, mark, code);
    if (code != (uint64_t)block->code)
        FOR_EACH_TOOL_WITH(tool, abandon)
    (*tool)->abandon(thread, block, mark->index);
    return block->address + mark->address_offset;
}

#include "translate/tools/cache_entry.h"

#include "translate/memory.h"
#include "translate/tools/cache_ring.h"

#define OP_COMPARE_BYTE 0x80
#define OP_COMPARE_32 0x81
#define DIGIT_COMPARE 7

// An instruction's bytes in each line that the block has not reached before it.
struct fetches {
    uint32_t record, outline;
    uint64_t first_line, last_line;
    size_t count;
    uint64_t accesses[];
};

static unsigned line_shift;
// Each stands for whole sets of the cache, so the latest line of one is the latest of its own set.
static unsigned filter_sets;

void entry_configure(const struct trace_settings *settings)
{
    line_shift = __builtin_ctz(settings->line_size);
    filter_sets = 1U << __builtin_ctz(settings->instruction_sets | FETCH_FILTER_SETS);
}

static void enter_slowly(struct thread *thread, uint64_t constant, uint64_t value)
{
    const struct fetches *fetches = (const struct fetches *)constant;
    struct trace_writer *writer = writer_of(thread);
    ring_make_room(writer);
    for (uint64_t line = fetches->first_line; line <= fetches->last_line; line++)
        writer->latest_lines[line & (filter_sets - 1)] = (uint32_t)line;
    writer->block[1].path = 0;
    *writer->block++ =
        (struct traced_block){(uintptr_t)thread->path, fetches->record, fetches->outline};
    for (size_t i = 0; i < fetches->count; i++)
        *writer->access++ = fetches->accesses[i];
    *writer->access = ACCESS_END;
}

static const struct fetches *plan_fetches(const struct translation *translation, uint32_t record)
{
    const struct instruction *first = translation->instructions,
                             *last = first + translation->count - 1;
    uint64_t first_line = first->address >> line_shift;
    uint64_t last_line = (last->address + last->decoded.length - 1) >> line_shift;
    struct fetches *fetches =
        memory_take(sizeof *fetches + (last_line - first_line + 1) * sizeof(uint64_t));
    *fetches = (struct fetches){
        record, block_outline(first->address, 0, ENDING_CERTAIN) | OUTLINE_HAS_ACCESSES, first_line,
        last_line};
    uint64_t fetched_to = first->address;
    for (const struct instruction *instruction = first; instruction <= last; instruction++) {
        uint64_t end = instruction->address + instruction->decoded.length;
        if (end <= fetched_to)
            continue;
        fetches->accesses[fetches->count++] =
            fetched_to | access_tag(ACCESS_FETCH, end - fetched_to, instruction->index);
        fetched_to = ROUND_UP(end, 1U << line_shift);
    }
    fetches->accesses[0] |= UINT64_C(1) << ACCESS_STARTS_BLOCK_SHIFT;
    return fetches;
}

static void jump_if_full(struct translation *translation, struct place cursor, const void *target)
{
    cursor.offset++;
    emit_memory(translation, OP_COMPARE_BYTE, DIGIT_COMPARE, cursor);
    EMIT(translation, LIST_FULL_SIZE >> 8);
    emit_jump(translation, IF_NOT_BELOW, target);
}

void entry_emit(struct translation *translation, uint32_t record, bool has_accesses)
{
    const struct fetches *fetches = plan_fetches(translation, record);
    borrow_flags(translation);
    emit_switch_stream(translation);
    const uint8_t *slowly = translation->at;
    emit_call(translation, enter_slowly, (uintptr_t)fetches, NO_GPR);
    uint8_t *back = emit_jump(translation, ALWAYS, NULL);
    emit_switch_stream(translation);

    jump_if_full(translation, WRITER_FIELD(block), slowly);
    if (has_accesses)
        jump_if_full(translation, WRITER_FIELD(access), slowly);
    for (uint64_t line = fetches->first_line; line <= fetches->last_line; line++) {
        struct place latest = WRITER_FIELD(latest_lines);
        latest.offset += (int32_t)(line % filter_sets * sizeof(uint32_t));
        emit_memory(translation, OP_COMPARE_32, DIGIT_COMPARE, latest);
        emit_32(translation, (uint32_t)line);
        emit_jump(translation, IF_NOT_EQUAL, slowly);
    }
    jump_aim(back, translation->at);
}

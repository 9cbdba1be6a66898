#include "translate/tools/cache_entry.h"

#include "translate/memory.h"
#include "translate/tools/cache_store.h"

#define OP_COMPARE_BYTE 0x80
#define OP_COMPARE_32 0x81
#define DIGIT_COMPARE 7

static unsigned line_shift;
// Each stands for whole sets of the cache, so the latest line of one is the latest of its own set.
static unsigned filter_sets;

void entry_configure(const struct trace_settings *settings)
{
    line_shift = __builtin_ctz(settings->line_size);
    filter_sets = 1U << __builtin_ctz(settings->instruction_sets | FETCH_FILTER_SETS);
}

static void make_room(struct thread *thread, uint64_t constant, uint64_t value)
{
    ring_make_room(writer_of(thread));
}

// Stores an access for an instruction's bytes in each line that the block has not reached before
// it.
static unsigned store_fetches(struct translation *translation, enum gpr cursor, enum gpr scratch)
{
    const struct instruction *first = translation->instructions;
    uint64_t fetched_to = first->address;
    unsigned count = 0;
    for (const struct instruction *instruction = first; instruction < first + translation->count;
         instruction++) {
        uint64_t end = instruction->address + instruction->decoded.length;
        if (end <= fetched_to)
            continue;
        store_word(translation, scratch, AT(cursor, WORD(count)),
                   fetched_to | access_tag(ACCESS_FETCH, end - fetched_to, instruction->index) |
                       (uint64_t)!count << ACCESS_STARTS_BLOCK_SHIFT);
        count++;
        fetched_to = ROUND_UP(end, 1U << line_shift);
    }
    return count;
}

// Large programs come here too often for a call. Cold code cannot borrow, so it saves registers
// itself.
static void trace_fetches(struct translation *translation, uint32_t record)
{
    const enum gpr cursor = RCX, scratch = RDX;
    emit_memory(translation, OP_STORE, cursor, WRITER_FIELD(saved[0]));
    emit_memory(translation, OP_STORE, scratch, WRITER_FIELD(saved[1]));
    store_block(translation, cursor, scratch, record,
                block_outline(translation->instructions->address, 0, ENDING_CERTAIN) |
                    OUTLINE_HAS_ACCESSES);
    emit_memory(translation, OP_LOAD, cursor, WRITER_FIELD(access));
    commit_accesses(translation, cursor, store_fetches(translation, cursor, scratch));
    emit_memory(translation, OP_LOAD, cursor, WRITER_FIELD(saved[0]));
    emit_memory(translation, OP_LOAD, scratch, WRITER_FIELD(saved[1]));
}

// Stores the line as the latest of its set, or compares it with that.
static void emit_on_latest(struct translation *translation, uint32_t opcode, unsigned digit,
                           uint64_t line)
{
    struct place latest = WRITER_FIELD(latest_lines);
    latest.offset += (int32_t)(line % filter_sets * sizeof(uint32_t));
    emit_memory(translation, opcode, digit, latest);
    emit_32(translation, (uint32_t)line);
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
    const struct instruction *first = translation->instructions,
                             *last = first + translation->count - 1;
    uint64_t first_line = first->address >> line_shift;
    uint64_t last_line = (last->address + last->decoded.length - 1) >> line_shift;
    borrow_flags(translation);
    emit_switch_stream(translation);
    const uint8_t *when_full = translation->at;
    emit_call(translation, make_room, 0, NO_GPR);
    const uint8_t *when_not_latest = translation->at;
    if (!has_accesses)
        jump_if_full(translation, WRITER_FIELD(access), when_full);
    for (uint64_t line = first_line; line <= last_line; line++)
        emit_on_latest(translation, OP_STORE_32_CONSTANT, 0, line);
    trace_fetches(translation, record);
    uint8_t *back = emit_jump(translation, ALWAYS, NULL);
    emit_switch_stream(translation);

    jump_if_full(translation, WRITER_FIELD(block), when_full);
    if (has_accesses)
        jump_if_full(translation, WRITER_FIELD(access), when_full);
    for (uint64_t line = first_line; line <= last_line; line++) {
        emit_on_latest(translation, OP_COMPARE_32, DIGIT_COMPARE, line);
        emit_jump(translation, IF_NOT_EQUAL, when_not_latest);
    }
    jump_aim(back, translation->at);
}

// The tool behind `count --cache`. What is the same in every run of an instruction becomes its
// weight; addresses and masks go into the trace of wire/accesses.h.
//
// Each access is stored at a fixed distance from the thread's cursor, which moves only when the
// block commits them: at its end, and after each access that varies, since that one also counts.
#include "translate/tool.h"
#include "translate/tools/cache_entry.h"
#include "translate/tools/cache_store.h"
#include "translate/tools/cache_string.h"

#define VARYING_AT(field) (WORD(1) + offsetof(struct varying_access, field))

// The block that is being translated.
static struct {
    uint32_t record;
    bool has_accesses;
    bool is_begun;  // something of it has been committed
    unsigned words; // not yet committed
} block;

// The two registers that the current instruction has borrowed, or NO_GPR.
static enum gpr cursor, scratch;

static void start(const void *settings)
{
    entry_configure(settings);
    ring_attach(settings);
}

static void weigh(struct translation *translation, const struct instruction *instruction)
{
    struct work work = work_of(instruction);
    block.has_accesses |= work.access_count || work.varies;
    uint32_t amounts[COUNTED_METRIC_COUNT] = {[COUNTED_BRANCHES] =
                                                  ending_of(instruction) != ENDING_CERTAIN};
    amounts[work.arithmetic.is_single ? COUNTED_SINGLE_FLOPS : COUNTED_FLOPS] =
        work.arithmetic.lanes * work.arithmetic.flops_per_lane;
    for (const struct steady_access *access = work.accesses;
         access < work.accesses + work.access_count; access++) {
        amounts[access->reads ? COUNTED_READS : COUNTED_WRITES]++;
        amounts[COUNTED_ACCESSED_BYTES] += access->size * (access->reads + access->writes);
    }
    for (enum counted_metric metric = 0; metric < COUNTED_METRIC_COUNT; metric++)
        if (amounts[metric])
            block_weigh(translation, instruction, metric, amounts[metric]);
}

static void study(struct translation *translation)
{
    struct outline_record *outline =
        record_create(&common_slab, RECORD_OUTLINE,
                      sizeof *outline + translation->count * sizeof *outline->positions);
    outline->count = translation->count;
    block = (__typeof__(block)){((uintptr_t)outline - BOARD_ADDRESS) / sizeof(uint64_t)};
    for (unsigned i = 0; i < translation->count; i++) {
        outline->positions[i] = translation->instructions[i].position;
        weigh(translation, &translation->instructions[i]);
    }
}

static void borrow_both(struct translation *translation)
{
    cursor = borrow_any(translation);
    scratch = borrow_any(translation);
}

static void load_cursor(struct translation *translation)
{
    if (cursor != NO_GPR)
        return;
    borrow_both(translation);
    emit_memory(translation, OP_LOAD, cursor, WRITER_FIELD(access));
}

// The address is in `scratch`. The tag's store spills into the next word, which is written later.
static void store_access(struct translation *translation, uint64_t tag)
{
    tag |= (uint64_t)(!block.is_begun && !block.words) << ACCESS_STARTS_BLOCK_SHIFT;
    size_t offset = WORD(block.words++);
    emit_memory(translation, OP_STORE, scratch, AT(cursor, offset));
    emit_memory(translation, OP_STORE_32_CONSTANT, 0, AT(cursor, offset + ACCESS_TAG_SHIFT / 8));
    emit_32(translation, tag >> ACCESS_TAG_SHIFT);
}

static void trace_steady(struct translation *translation, const struct instruction *instruction,
                         const struct steady_access *access)
{
    load_cursor(translation);
    emit_operand_address(translation, access->operand, scratch);
    for (unsigned done = 0; done < access->size; done += ACCESS_MAX_SIZE) {
        if (done)
            emit_memory(translation, OP_LEA, scratch, AT(scratch, ACCESS_MAX_SIZE));
        store_access(translation, access_tag(ACCESS_DATA, MIN(access->size - done, ACCESS_MAX_SIZE),
                                             instruction->index));
    }
}

// KMOVW, KMOVQ, VMOVDQU or VMOVDQU64, to `cursor` plus the offset.
static void store_register(struct translation *translation, ZydisRegister source, bool is_wide,
                           size_t offset)
{
    bool is_mask = source >= ZYDIS_REGISTER_K0 && source <= ZYDIS_REGISTER_K7;
    unsigned number = is_mask ? source - ZYDIS_REGISTER_K0 : (source - ZYDIS_REGISTER_XMM0) % 32;
    uint8_t extensions = 0xe1 ^ (number & 8) << 4 ^ (cursor & 8) << 2;
    if (is_mask)
        EMIT(translation, 0xc4, extensions, is_wide ? 0xf8 : 0x78, 0x91);
    else if (is_wide)
        EMIT(translation, 0x62, extensions | (~number & 16), 0xfe, 0x48, 0x7f);
    else
        EMIT(translation, 0xc4, extensions, 0x7e, 0x7f);
    EMIT(translation, 0x84 | (number & 7) << 3, 0x20 | (cursor & 7));
    emit_32(translation, offset);
}

static void trace_masked(struct translation *translation, const struct instruction *instruction,
                         const struct work *work)
{
    union {
        struct varying_shape shape;
        uint64_t word;
    } head = {work->shape};
    bool has_sign_mask = head.shape.flags & VARYING_SIGN_MASK;
    bool is_scattered = head.shape.form == VARYING_SCATTERED;
    head.shape.words = (is_scattered    ? sizeof(struct varying_access)
                        : has_sign_mask ? offsetof(struct varying_access, indices)
                                        : offsetof(struct varying_access, mask[1])) /
                       sizeof(uint64_t);
    load_cursor(translation);
    if (work->memory)
        emit_operand_address(translation, work->memory, scratch);
    size_t start = WORD(block.words);
    store_access(translation, access_tag(ACCESS_VARYING, work->element_size, instruction->index));
    store_word(translation, scratch, AT(cursor, start + VARYING_AT(shape)), head.word);
    store_register(translation, work->mask, !has_sign_mask && head.shape.lanes > 16,
                   start + VARYING_AT(mask));
    if (work->memory && is_scattered)
        store_register(translation, work->memory->mem.index, !has_sign_mask,
                       start + VARYING_AT(indices));
    block.words += head.shape.words;
}

static void begin_block(struct translation *translation)
{
    const struct instruction *first = translation->instructions,
                             *last = first + translation->count - 1;
    uint64_t outline = block_outline(
        first->address, last->address + last->decoded.length - first->address, ending_of(last));
    outline |= block.has_accesses ? OUTLINE_HAS_ACCESSES : 0;
    if (cursor == NO_GPR)
        borrow_both(translation);
    store_block(translation, cursor, scratch, block.record, outline);
    block.is_begun = true;
}

static void commit(struct translation *translation)
{
    if (block.words) {
        load_cursor(translation);
        commit_accesses(translation, cursor, block.words);
        block.words = 0;
    }
    if (!block.is_begun)
        begin_block(translation);
}

static void instrument(struct translation *translation, const struct instruction *instruction)
{
    struct work work = work_of(instruction);
    cursor = scratch = NO_GPR;
    if (!instruction->index)
        entry_emit(translation, block.record, block.has_accesses);
    for (unsigned i = 0; i < work.access_count; i++)
        trace_steady(translation, instruction, &work.accesses[i]);
    bool is_string = work.varies && work.shape.form == VARYING_STRING;
    bool is_first_access = !block.is_begun && !block.words;
    if (work.varies && !is_string)
        trace_masked(translation, instruction, &work);
    if (work.varies || instruction->index == translation->count - 1)
        commit(translation);
    if (is_string) {
        give_back(translation);
        string_emit_trace(translation, instruction, &work, is_first_access);
    }
}

const struct tool cache_tool = {
    .start = start,
    .start_thread = ring_start_thread,
    .study = study,
    .instrument = instrument,
};

// Emits the stores that add to a thread's trace.
#pragma once

#include "translate/emit.h"
#include "translate/tools/cache_ring.h"

#define OP_STORE_32_CONSTANT 0xc7
#define OP_PREFETCH 0x0f0d
#define DIGIT_TO_WRITE 1
#define PREFETCH_DISTANCE 1024
#define WORD(number) ((number) * sizeof(uint64_t))

// It also claims the memory ahead, which the simulator's core read last.
static inline void store_end(struct translation *translation, enum gpr cursor, size_t offset)
{
    emit_memory(translation, OP_PREFETCH, DIGIT_TO_WRITE, AT(cursor, offset + PREFETCH_DISTANCE));
    emit_memory(translation, WIDE | OP_STORE_32_CONSTANT, 0, AT(cursor, offset));
    emit_32(translation, 0);
}

static inline void store_word(struct translation *translation, enum gpr scratch, struct place place,
                              uint64_t value)
{
    emit_constant(translation, scratch, value);
    emit_memory(translation, OP_STORE, scratch, place);
}

// Moves the thread's cursor past the words that were stored after it.
static inline void commit_accesses(struct translation *translation, enum gpr cursor, unsigned words)
{
    store_end(translation, cursor, WORD(words));
    emit_memory(translation, OP_LEA, cursor, AT(cursor, WORD(words)));
    emit_memory(translation, OP_STORE, cursor, WRITER_FIELD(access));
}

static inline void store_block(struct translation *translation, enum gpr cursor, enum gpr scratch,
                               uint32_t record, uint64_t outline)
{
    emit_memory(translation, OP_LOAD, cursor, WRITER_FIELD(block));
    store_end(translation, cursor, sizeof(struct traced_block));
    emit_memory(translation, OP_LOAD, scratch, THREAD_FIELD(path));
    emit_memory(translation, OP_STORE, scratch, AT(cursor, offsetof(struct traced_block, path)));
    store_word(translation, scratch, AT(cursor, offsetof(struct traced_block, block)),
               record | outline << 32);
    emit_memory(translation, OP_LEA, cursor, AT(cursor, sizeof(struct traced_block)));
    emit_memory(translation, OP_STORE, cursor, WRITER_FIELD(block));
}

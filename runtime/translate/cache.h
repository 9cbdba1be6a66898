// Where translated code lies. It is only ever added to, so a thread may stay in old code for as
// long as it likes. All but cache_find_block() need the engine's lock.
#pragma once

#include "translate/block.h"

#define JUMP_OPCODE 0xe9
#define CALL_OPCODE 0xe8
#define JUMP_SIZE 5

// Within reach of a near jump or call: ways to engine_enter and engine_call.
extern struct cache_gates {
    const uint8_t *enter, *call;
} cache_gates;

void cache_init(void);
bool cache_overlaps(uint64_t start, uint64_t size);

// The one translation, ready for code that is no block until it is given instructions.
struct translation *cache_open(void);
void cache_close(struct translation *translation);
// Blocks come in the order of their code.
void cache_add_block(struct block *block);
// The one that holds this piece of hot code, or NULL.
const struct block *cache_find_block(uint64_t code);
// Zeroed room for data, within reach of the code but in pages of its own.
void *cache_take_data(size_t size);

uint8_t *write_nops(uint8_t *at, size_t size);
// Pads so that what comes next can be changed by one store.
void emit_alignment_for_patch(struct translation *translation, size_t size);
// Both replace five such bytes while other threads may run them.
void patch_in_jump(uint8_t *code, const uint8_t *target);
void patch_in_nop(uint8_t *code);

// Makes and keeps the translations of blocks. All but the last two need the engine's lock.
#pragma once

#include "translate/block.h"
#include "translate/thread.h"

// NULL if there is none, or if it is stale.
struct block *block_find(uint64_t address, const struct routine_record *routine);
// NULL if the program cannot run there; `*signal` then says what it gets instead.
struct block *block_translate(uint64_t address, struct routine_record *routine, int *signal);
// Whoever comes to it from now on gets a new translation.
void block_retire(struct block *block);

// The mark that covers this place in the block's code.
const struct mark *block_mark_at(const struct block *block, uint64_t code);
// The thread leaves the block at that place. Returns where that is in the program.
uint64_t block_abandon(struct thread *thread, const struct block *block, uint64_t code);

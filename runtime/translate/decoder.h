// Zydis, which the engine loads by itself so that it shares nothing with the program's C library.
#pragma once

#include "translate/block.h"

void decoder_load(const char *path);

// Zydis uses vector registers and a canary behind FS, so the program's are put aside meanwhile.
// For one thread at a time.
void decoder_enter(void);
void decoder_leave(void);
// Sets `decoded` and `operands` from `bytes`.
ZyanStatus decoder_decode(struct instruction *instruction, size_t size);
const char *decoder_mnemonic(ZydisMnemonic mnemonic);

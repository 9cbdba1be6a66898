// The engine's end of the board that it shares with the recorder.
#pragma once

#include "wire/translate.h"

#define board ((struct translation_board *)BOARD_ADDRESS)

struct slab {
    uint8_t *at, *end;
};

// Zeroed after its header. A slab is for one thread at a time.
void *record_create(struct slab *slab, enum record_kind kind, size_t size);

// Tells the user, once. The parts are joined.
#define remark(...) remark_parts(false, (const char *const[]){__VA_ARGS__, NULL})
// Likewise, and ends the process.
#define fail(...) fail_with_parts((const char *const[]){__VA_ARGS__, NULL})
void remark_parts(bool is_failure, const char *const *parts);
_Noreturn void fail_with_parts(const char *const *parts);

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

// False if there is no such segment, or if its recording is over.
bool board_attach(int segment);

// For records that belong to no thread; use it under the engine's lock.
extern struct slab common_slab;

// For remarks. Each returns its buffer.
#define NUMBER_SIZE 24
const char *spell_number(char *buffer, uint64_t number, unsigned base);
#define HEX(number) spell_number((char[NUMBER_SIZE]){0}, number, 16)
#define DECIMAL(number) spell_number((char[NUMBER_SIZE]){0}, number, 10)
// Cuts what does not fit.
#define JOIN(buffer, ...)                                                                          \
    join_parts(buffer, sizeof(buffer), (const char *const[]){__VA_ARGS__, NULL})
char *join_parts(char *buffer, size_t capacity, const char *const *parts);

// Reads the translator's records. The program can overwrite them, so no pointer is trusted.
#pragma once

#include "wire/translate.h"

// Where the recorder has the bytes that the translator has at `pointer`; NULL if that is nowhere.
static inline void *board_bytes(struct translation_board *board, const void *pointer, size_t size)
{
    uint64_t offset = (uint64_t)pointer - BOARD_ADDRESS;
    return offset <= BOARD_SIZE - size && offset % 8 == 0 ? (uint8_t *)board + offset : NULL;
}

#define board_follow(board, pointer)                                                               \
    ((__typeof__(pointer))board_bytes(board, pointer, sizeof *(pointer)))

static inline const void *board_pointer(const struct translation_board *board, const void *record)
{
    return (const void *)(BOARD_ADDRESS + ((uintptr_t)record - (uintptr_t)board));
}

// In the order of their slabs. Start with NULL; it ends with NULL.
static inline struct record *board_next_record(struct translation_board *board,
                                               const struct record *previous)
{
    size_t end = MIN(board->slab_count * SLAB_SIZE, BOARD_SIZE - sizeof *board - SLAB_SIZE);
    size_t at = previous ? (size_t)((const uint8_t *)previous - board->slabs) + previous->size : 0;
    for (; at < end; at += SLAB_SIZE - at % SLAB_SIZE) {
        struct record *record = (struct record *)(board->slabs + at);
        if (record->size && record->size % 8 == 0 && at + record->size <= end)
            return record;
    }
    return NULL;
}

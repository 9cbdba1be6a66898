// The pieces of generated code that a runtime has announced, by address and time.
#pragma once

#include "base/string_table.h"
#include "binary/range_index.h"

struct jit_line {
    uint32_t offset; // in the code; it holds up to the next line's
    uint32_t line;
    const char *file;
};

struct jit_piece {
    uint64_t start, size;
    uint64_t time;    // from which it stands, until a later piece covers it
    const char *name; // NULL where code has moved away
    size_t first_line, line_count;
};

// The stretch of time, without its end, in which nothing new was put at an address.
struct jit_tenancy {
    uint64_t since, until;
};

struct jit_code {
    VECTOR(struct jit_piece) pieces;
    VECTOR(struct jit_line) lines;
    struct string_table strings;
    struct range_index index;
    size_t indexed; // the pieces after these are searched one by one
};

void jit_code_deinit(struct jit_code *code);
// A copy that lasts as long as `code`.
const char *jit_code_string(struct jit_code *code, const char *text, size_t length);
struct jit_tenancy jit_code_tenancy(struct jit_code *code, uint64_t address, uint64_t time);
// These return NULL if there is none.
const struct jit_piece *jit_code_find(struct jit_code *code, uint64_t address, uint64_t time);
const struct jit_line *jit_code_line(const struct jit_code *code, const struct jit_piece *piece,
                                     uint64_t address);

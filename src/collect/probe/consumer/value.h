// What a field of a record or of a key holds.
#pragma once

#include "collect/probe/consumer/stacks.h"

struct value {
    struct type type;
    int64_t number;   // a stack's is its ID
    const char *text; // of a string or a symbol
    bool is_scripted; // it is a constant of the script, and so may steer a terminal
};

// Where fields come from.
struct origin {
    const uint8_t *bytes;
    const struct probe *probe;
    const struct user_moment *user; // for a record with user stacks or symbols
};

// Its text lasts as long as the origin's bytes.
struct value value_read(struct field field, const struct origin *origin, struct stacks *stacks);
uint64_t word_at(const uint8_t *bytes, uint32_t offset);
// The probe of a site of the hook.
const struct probe *probe_at(const struct hook *hook, uint32_t row);

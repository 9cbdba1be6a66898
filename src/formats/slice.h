// A piece of someone else's text, with no NUL after it. The `take` functions move its start past
// what they match, the `drop` functions move its end; both leave it alone when they fail.
#pragma once

#include <string.h>

#include "base/compiler.h"

struct slice {
    const char *start, *end;
};

static inline struct slice slice_of(const char *string)
{
    return (struct slice){string, string + strlen(string)};
}

static inline size_t slice_length(struct slice slice)
{
    return slice.end - slice.start;
}

static inline bool slice_is_empty(struct slice slice)
{
    return slice.start == slice.end;
}

static inline bool slice_equals(struct slice a, struct slice b)
{
    return slice_length(a) == slice_length(b) &&
           (slice_is_empty(a) || memcmp(a.start, b.start, slice_length(a)) == 0);
}

static inline bool slice_is(struct slice slice, const char *string)
{
    return slice_equals(slice, slice_of(string));
}

// Where the string first occurs, or NULL.
static inline const char *slice_find(struct slice slice, const char *string)
{
    if (slice_is_empty(slice))
        return NULL;
    return memmem(slice.start, slice_length(slice), string, strlen(string));
}

static inline bool slice_starts_with(struct slice slice, const char *prefix)
{
    size_t length = strlen(prefix);
    return slice_length(slice) >= length && memcmp(slice.start, prefix, length) == 0;
}

static inline bool slice_ends_with(struct slice slice, const char *suffix)
{
    size_t length = strlen(suffix);
    return slice_length(slice) >= length && memcmp(slice.end - length, suffix, length) == 0;
}

static inline bool slice_take(struct slice *slice, const char *prefix)
{
    bool found = slice_starts_with(*slice, prefix);
    if (found)
        slice->start += strlen(prefix);
    return found;
}

static inline bool slice_drop(struct slice *slice, const char *suffix)
{
    bool found = slice_ends_with(*slice, suffix);
    if (found)
        slice->end -= strlen(suffix);
    return found;
}

static inline bool is_space(char character)
{
    return character == ' ' || character == '\t' || character == '\r';
}

static inline bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

// From 0 to 15, or -1.
static inline int hex_digit_value(char character)
{
    char letter = (char)(character | 0x20);
    if (is_digit(character))
        return character - '0';
    return letter >= 'a' && letter <= 'f' ? letter - 'a' + 10 : -1;
}

static inline bool slice_take_spaces(struct slice *slice)
{
    const char *start = slice->start;
    while (slice->start != slice->end && is_space(*slice->start))
        slice->start++;
    return slice->start != start;
}

static inline bool slice_drop_spaces(struct slice *slice)
{
    const char *end = slice->end;
    while (slice->start != slice->end && is_space(slice->end[-1]))
        slice->end--;
    return slice->end != end;
}

static inline struct slice slice_trim(struct slice slice)
{
    slice_take_spaces(&slice);
    slice_drop_spaces(&slice);
    return slice;
}

// The first word, which goes with the spaces around it. Empty if there is none.
static inline struct slice slice_take_word(struct slice *slice)
{
    slice_take_spaces(slice);
    struct slice word = {slice->start, slice->start};
    while (word.end != slice->end && !is_space(*word.end))
        word.end++;
    slice->start = word.end;
    slice_take_spaces(slice);
    return word;
}

// The last word, likewise.
static inline struct slice slice_drop_word(struct slice *slice)
{
    slice_drop_spaces(slice);
    struct slice word = {slice->end, slice->end};
    while (word.start != slice->start && !is_space(word.start[-1]))
        word.start--;
    slice->end = word.start;
    slice_drop_spaces(slice);
    return word;
}

// Digits in base 10 or 16, with no sign or prefix. A number beyond 64 bits is no match.
static inline bool slice_take_number(struct slice *slice, unsigned base, uint64_t *number)
{
    uint64_t value = 0;
    const char *at = slice->start;
    for (; at != slice->end; at++) {
        unsigned digit = base == 10 ? (unsigned)(*at - '0') : (unsigned)hex_digit_value(*at);
        if (digit >= base)
            break;
        if (__builtin_mul_overflow(value, base, &value) ||
            __builtin_add_overflow(value, digit, &value))
            return false;
    }
    if (at == slice->start)
        return false;
    slice->start = at;
    *number = value;
    return true;
}

// Whether all of the slice is such a number.
static inline bool slice_to_number(struct slice slice, unsigned base, uint64_t *number)
{
    return slice_take_number(&slice, base, number) && slice_is_empty(slice);
}

// The digits after a decimal point, in billionths. Later digits are passed over.
static inline uint32_t slice_take_billionths(struct slice *slice)
{
    uint32_t value = 0;
    for (uint32_t place = 100000000; slice->start != slice->end && is_digit(*slice->start);
         place /= 10)
        value += place * (*slice->start++ - '0');
    return value;
}

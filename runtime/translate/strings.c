// What the compiler, the engine and Zydis expect of a C library. Sizes are mostly small, where
// `rep` is slow to start.
#include <string.h>

#include "base/compiler.h"
#include "system_call.h"

#define WORTH_REP 256
// Keeps the compiler from turning a loop into a call of the function that it is in.
#define OPAQUE(value) __asm__("" : "+r"(value))

typedef uint64_t loose_word __attribute__((aligned(1), may_alias));

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
void *memcpy(void *restrict to, const void *restrict from, size_t size)
{
    size_t at = 0;
    if (size >= WORTH_REP) {
        copy_unchecked(to, from, size);
        return to;
    }
    for (; at + 8 <= size; at += 8) {
        OPAQUE(at);
        *(loose_word *)((char *)to + at) = *(const loose_word *)((const char *)from + at);
    }
    for (; at < size; at++) {
        OPAQUE(at);
        ((char *)to)[at] = ((const char *)from)[at];
    }
    return to;
}

void *memmove(void *to, const void *from, size_t size)
{
    if (to <= from) {
        copy_unchecked(to, from, size);
        return to;
    }
    while (size--) {
        OPAQUE(size);
        ((char *)to)[size] = ((const char *)from)[size];
    }
    return to;
}

void *memset(void *to, int byte, size_t size)
{
    char *at = to;
    if (size >= WORTH_REP) {
        __asm__ volatile("rep stosb" : "+D"(at), "+c"(size) : "a"(byte) : "memory");
        return to;
    }
    for (; size >= 8; size -= 8, at += 8) {
        OPAQUE(at);
        *(loose_word *)at = (uint8_t)byte * 0x0101010101010101UL;
    }
    for (; size; size--) {
        OPAQUE(at);
        *at++ = (char)byte;
    }
    return to;
}

int memcmp(const void *first, const void *second, size_t size)
{
    for (const uint8_t *a = first, *b = second; size--; a++, b++)
        if (*a != *b)
            return *a - *b;
    return 0;
}

int strcmp(const char *first, const char *second)
{
    for (; *first && *first == *second; first++)
        second++;
    return (uint8_t)*first - (uint8_t)*second;
}

size_t strlen(const char *text)
{
    size_t length = 0;
    for (; text[length]; length++)
        OPAQUE(length);
    return length;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

// Picks the bytes to sample. The gaps between them are uniform from a half to one and a half times
// the interval: random enough to fall in step with no program, while a total has a twelfth of the
// variance that exponential gaps would give. heap_chance() is what follows for a block.
#pragma once

#include "base/compiler.h"

#define PICKER_MEMORY 8 // after so many gaps, it no longer matters where they began

struct picker {
    uint64_t random;
    double fraction; // of a byte, which the countdown leaves out
};

static inline double picker_uniform(struct picker *picker)
{
    uint64_t bits = picker->random += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return (double)(bits >> 11) * 0x1p-53;
}

// How far ahead the next picked byte is, if the last one lies so far behind. A thread starts as if
// that were very far.
static inline uint64_t picker_next(struct picker *picker, uint64_t interval, uint64_t behind)
{
    double mean = (double)interval;
    double at = behind > PICKER_MEMORY * interval ? -(PICKER_MEMORY + picker_uniform(picker)) * mean
                                                  : picker->fraction - (double)behind;
    while (at < 0)
        at += (0.5 + picker_uniform(picker)) * mean;
    picker->fraction = at - (double)(uint64_t)at;
    return (uint64_t)at;
}

// What sonde must know about the runtimes that generate code.
#pragma once

#include "machine/address_space.h"

struct runtime {
    const char *file;   // a pattern for the name of its program or library
    const char *remedy; // how to make it name its code
    // Its interpreter puts variables between a caller's frame and the return address, and keeps
    // the caller's stack pointer in the word below the frame pointer.
    bool extends_callers;
};

// Never NULL: there is one for all the others.
const struct runtime *runtime_of(const struct address_space *space);

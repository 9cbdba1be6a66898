// A library whose one inner function is named by -DNAME=..., and calls back into the program.
#include "spin.h"

#ifndef NAME
#define NAME inside
#endif

OPAQUE void NAME(void (*work)(double), double seconds)
{
    work(seconds);
    STAY();
}

void enter(void (*work)(double), double seconds)
{
    NAME(work, seconds);
    STAY();
}

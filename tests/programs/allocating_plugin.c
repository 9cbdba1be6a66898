// A library whose function NAME allocates SIZE bytes, by way of a thread-local variable.
#include <stdlib.h>

#ifndef SIZE
#define SIZE 1000
#endif

static __thread void *volatile blocks[1000];

__attribute__((noinline)) void NAME(void)
{
    volatile char frame[SIZE];
    frame[0] = 0;
    blocks[frame[0]] = malloc(SIZE);
}

void enter(void)
{
    NAME();
    blocks[1] = NULL;
}

// Code whose names, lines and inlined calls are known. It is read, never run.
#include <stdio.h>
#include <stdlib.h>

static inline __attribute__((always_inline)) void inner(void)
{
    __asm__ volatile(".globl mark_c\nmark_c: nop"); // line: inner
}

static inline __attribute__((always_inline)) void middle(void)
{
    inner(); // line: middle
    __asm__ volatile("nop");
}

__attribute__((noinline)) void outer(void)
{
    __asm__ volatile("nop");
    middle(); // line: outer
}

static __attribute__((noinline)) int hidden(int value)
{
    return puts(getenv("A")) + value;
}

__attribute__((noinline)) int __internal_name(int value)
{
    if (hidden(value) == 42)
        abort();
    return hidden(value) * 3;
}
extern int public_name(int) __attribute__((weak, alias("__internal_name")));

__asm__(".pushsection .text\n.globl sizeless\nsizeless: nop\nnop\nret\n.popsection");

int main(int count, char **arguments)
{
    outer();
    return public_name(count);
}

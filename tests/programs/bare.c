// Recursion, computed calls and a repeated instruction, with no C library.
static long __attribute__((noinline)) fibonacci(long n)
{
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

static long twice(long n)
{
    return 2 * n;
}

static long (*volatile const functions[])(long) = {fibonacci, twice};
static char buffer[300];

// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
void _start(void)
{
    long sum = 0, size = sizeof buffer;
    for (long i = 0; i < 12; i++)
        sum += functions[i % 3 == 0](i);
    char *to = buffer;
    __asm__ volatile("rep stosb" : "+D"(to), "+c"(size) : "a"(sum) : "memory");
    __asm__ volatile("syscall" : : "a"(60), "D"(0));
}

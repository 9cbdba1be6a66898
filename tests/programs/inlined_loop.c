// Spends its time in a function that is inlined. Tests know the numbers of its lines.
static volatile long counter;

static inline __attribute__((always_inline)) void inner(void)
{
    for (long i = 0; i < 100000000; i++)
        counter++;
}

__attribute__((noinline)) static void outer(void)
{
    volatile char room[256]; // so that it has a frame
    room[0] = 0;
    inner();
}

int main(void)
{
    outer();
    return 0;
}

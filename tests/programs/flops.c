// Arithmetic whose FLOPs and bytes are known: `flops product`, or `flops kernels` for a roofline.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#ifndef REAL
#define REAL double
#endif

#define KEPT __attribute__((noinline))
#define SIDE 96
#define STREAMED (24 << 20)

REAL a[SIDE][SIDE], b[SIDE][SIDE], c[SIDE][SIDE];

// 2 * SIDE^3 FLOPs.
KEPT void product(void)
{
    for (int i = 0; i < SIDE; i++)
        for (int k = 0; k < SIDE; k++)
            for (int j = 0; j < SIDE; j++)
                c[i][j] += a[i][k] * b[k][j];
}

// Each operation waits for the one before, and none touches memory.
KEPT double chain(double value, long count)
{
    for (long i = 0; i < count; i++)
        value = value * 0.999 + 0.001;
    return value;
}

static inline double twice(double value)
{
    return value * 2.5;
}

KEPT void stream(double *restrict values)
{
    for (long i = 0; i < STREAMED; i++)
        values[i] = twice(values[i]);
}

int main(int count, char **words)
{
    if (count < 2 || strcmp(words[1], "kernels") != 0) {
        product();
        return 0;
    }
    double *values = malloc(STREAMED * sizeof *values);
    memset(values, count - 2, STREAMED * sizeof *values);
    for (int pass = 0; pass < 3; pass++)
        stream(values);
    for (int pass = 0; pass < 100; pass++)
        product();
    clock_t start = clock();
    double result = chain(values[count], 30000000);
    printf("%f %f\n", (double)(clock() - start) / CLOCKS_PER_SEC, result);
    free(values);
    return 0;
}

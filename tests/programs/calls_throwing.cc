// Exceptions that pass several frames, run a destructor, and are thrown again.
#include <cstdio>

#include "spin.h"

OPAQUE void cleans_up()
{
    STAY();
}

OPAQUE void after()
{
    STAY();
}

OPAQUE void throws(int number)
{
    if (number % 2)
        throw number;
}

struct Guard {
    OPAQUE ~Guard()
    {
        cleans_up();
        STAY();
    }
};

OPAQUE void passes(int number)
{
    Guard guard;
    throws(number);
}

OPAQUE void rethrows(int number)
{
    try {
        passes(number);
    } catch (int) {
        after();
        throw;
    }
    STAY();
}

#define INLINED inline __attribute__((always_inline))

INLINED void fails()
{
    throws(1);
}

INLINED void recovers()
{
    try {
        fails();
    } catch (int) {
        after();
    }
    after();
    fails();
}

extern "C" OPAQUE void plugin()
{
    for (int i = 0; i < 5; i++) {
        try {
            recovers();
        } catch (int) {
            cleans_up();
        }
        cleans_up();
    }
}

int main(int argc, char **)
{
    if (argc > 1) {
        plugin();
        return 0;
    }
    int sum = 0;
    for (int i = 0; i < 100; i++) {
        try {
            rethrows(i);
        } catch (int number) {
            sum += number;
        }
        after();
    }
    std::printf("%d\n", sum);
}

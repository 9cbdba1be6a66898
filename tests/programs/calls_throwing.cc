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

int main()
{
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

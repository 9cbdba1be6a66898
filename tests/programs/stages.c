// Four functions with 40, 30, 20 and 10 % of the work.
//
//     stages ROUNDS [FUNCTION PERCENT]      gives that function (0 to 3) so much more to do
#include <stdlib.h>

#define STAGE(name)                                                                                \
    __attribute__((noinline)) unsigned long name(unsigned long value, long steps)                  \
    {                                                                                              \
        while (steps--)                                                                            \
            value = (value * 6364136223846793005UL + __LINE__) ^ value >> 7;                       \
        return value;                                                                              \
    }

STAGE(parse)
STAGE(check)
STAGE(optimise)
STAGE(emit)

int main(int count, char **arguments)
{
    long steps[] = {400000, 300000, 200000, 100000};
    if (count > 3) {
        long *slowed = &steps[strtoul(arguments[2], NULL, 10) % 4];
        *slowed += *slowed * strtol(arguments[3], NULL, 10) / 100;
    }
    volatile unsigned long value = 1;
    for (long round = count > 1 ? strtol(arguments[1], NULL, 10) : 1; round > 0; round--) {
        value = parse(value, steps[0]);
        value = check(value, steps[1]);
        value = optimise(value, steps[2]);
        value = emit(value, steps[3]);
    }
    return 0;
}

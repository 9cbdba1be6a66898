// A library whose inner function is named by -DNAME.
#include "spin.h"

OPAQUE static void NAME(void)
{
    SPIN(1000000);
}

__attribute__((constructor)) OPAQUE static void on_load(void)
{
    STAY();
}

void plugin(void)
{
    for (int i = 0; i < 50; i++)
        NAME();
    STAY();
}

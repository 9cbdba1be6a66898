// A library whose one function is called NAME.
#include "spin.h"

OPAQUE void NAME(void)
{
    FOR_CPU_SECONDS (0.15)
        SPIN(100000);
}

// Asks to be recorded only in the middle one of three phases.
#include "sonde/control.h"
#include "spin.h"

#define PHASE(name)                                                                                \
    OPAQUE void name(void)                                                                         \
    {                                                                                              \
        FOR_CPU_SECONDS (0.2)                                                                      \
            SPIN(200000);                                                                          \
    }

PHASE(before)
PHASE(during)
PHASE(after)

int main(void)
{
    before();
    sonde_resume();
    during();
    sonde_pause();
    after();
    return 0;
}

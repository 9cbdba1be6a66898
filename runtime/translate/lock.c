#include "translate/lock.h"

#include <linux/futex.h>
#include <stdatomic.h>

#include "system_call.h"

enum {
    FREE,
    HELD,
    AWAITED
};

static atomic_int state;

void engine_lock(void)
{
    if (atomic_compare_exchange_strong(&state, &(int){FREE}, HELD))
        return;
    while (atomic_exchange(&state, AWAITED) != FREE)
        system_call(SYS_futex, &state, FUTEX_WAIT_PRIVATE, AWAITED);
}

void engine_unlock(void)
{
    if (atomic_exchange(&state, FREE) == AWAITED)
        system_call(SYS_futex, &state, FUTEX_WAKE_PRIVATE, 1);
}

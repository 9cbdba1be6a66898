// USDT probes with arguments in registers, in memory and as constants; one has a semaphore.
#define _SDT_HAS_SEMAPHORES 1
#include <sys/sdt.h>

#define SEMAPHORE(name) volatile unsigned short name##_semaphore __attribute__((section(".probes")))

SEMAPHORE(shop_order__placed);
SEMAPHORE(shop_closed);
short stock[] = {-5, -6, -7};
int total;

int main(int count, char **arguments)
{
    for (long i = 0; i < count + 2; i++) {
        total += (int)i;
        if (shop_order__placed_semaphore)
            DTRACE_PROBE5(shop, order__placed, i, "pears", -9, stock[i], total);
    }
    DTRACE_PROBE(shop, closed);
    return 0;
}

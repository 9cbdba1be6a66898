#include "calls/vectors.h"

#include <cpuid.h>
#include <stdatomic.h>
#include <string.h>

#include "base/compiler.h"
#include "system_call.h"

// The parts of XSAVE's state that can hold arguments: all of %zmm0 to %zmm15.
#define ARGUMENT_STATE (1 << 1 | 1 << 2 | 1 << 6)

struct saved_state {
    _Alignas(64) uint8_t legacy[512];
    uint8_t header[64];
    uint8_t extended[1088];
};

// A compiler may call these two wherever it copies or clears a structure.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
void *memcpy(void *restrict to, const void *restrict from, size_t size)
{
    copy_unchecked(to, from, size);
    return to;
}

void *memset(void *to, int byte, size_t size)
{
    void *at = to;
    __asm__ volatile("rep stosb" : "+D"(at), "+c"(size) : "a"(byte) : "memory");
    return to;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
__asm__(".hidden memcpy, memset");

static bool has_xsave(void)
{
    // A hypervisor takes microseconds to answer.
    static atomic_uint features;
    unsigned found, other;
    if (!features) {
        __cpuid(1, other, other, found, other);
        features = found;
    }
    return features & bit_OSXSAVE;
}

void call_keeping_vectors(void (*function)(void *context), void *context)
{
    struct saved_state state;
    if (has_xsave()) {
        memset(state.header, 0, sizeof state.header);
        __asm__ volatile("xsave %0" : "+m"(state) : "a"(ARGUMENT_STATE), "d"(0));
        function(context);
        __asm__ volatile("xrstor %0" : : "m"(state), "a"(ARGUMENT_STATE), "d"(0));
    } else {
        __asm__ volatile("fxsave %0" : "=m"(state));
        function(context);
        __asm__ volatile("fxrstor %0" : : "m"(state));
    }
}

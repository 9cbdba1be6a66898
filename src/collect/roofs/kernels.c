#include "collect/roofs/kernels.h"

#ifdef __x86_64__

#define VECTOR_REGISTERS                                                                           \
    "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10",       \
        "xmm11", "xmm12", "xmm13", "xmm14", "xmm15"

// Fourteen chains hide the latency of every CPU's pipelines. Zeros never become slow denormals.
#define CHAINS 14
#define EACH_CHAIN(text) ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13\n" text "\n.endr\n"
#define IN_PAIRS(first, second)                                                                    \
    ".irp n,0,2,4,6,8,10,12\n" first "\n.endr\n.irp n,1,3,5,7,9,11,13\n" second "\n.endr\n"
#define CLEAR_SSE EACH_CHAIN("xorpd %%xmm\\n,%%xmm\\n") "xorpd %%xmm15,%%xmm15\n"

#define COMPUTE(name, before, round, after)                                                        \
    static void name(uint64_t rounds)                                                              \
    {                                                                                              \
        __asm__ volatile(before ".p2align 6\n1:" round "dec %0\njnz 1b\n" after                    \
                         : "+r"(rounds)                                                            \
                         :                                                                         \
                         : VECTOR_REGISTERS, "cc");                                                \
    }

#define STREAM(name, move, vector, width, third, after)                                            \
    static void name(uint8_t *first, size_t length, size_t distance)                               \
    {                                                                                              \
        uint8_t *second = first + distance, *last = second + distance;                             \
        __asm__ volatile(".p2align 6\n1: .set at,0\n.rept %c[step]/" #width "\n" move              \
                         " at(%0),%%" vector "0\n" move " at(%1),%%" vector "1\n" move third       \
                         "\n.set at,at+" #width "\n.endr\n"                                        \
                         "add %[step],%0\nadd %[step],%1\nadd %[step],%2\nsub %[step],%3\n"        \
                         "jnz 1b\n" after                                                          \
                         : "+r"(first), "+r"(second), "+r"(last), "+r"(length)                     \
                         : [step] "i"(STREAM_STEP)                                                 \
                         : VECTOR_REGISTERS, "cc", "memory");                                      \
    }

#define STREAMS_OF(name, move, vector, width, after)                                               \
    STREAM(read_##name, move, vector, width, " at(%2),%%" vector "2", after)                       \
    STREAM(write_##name, move, vector, width, " %%" vector "0,at(%2)", after)

// NOLINTBEGIN(readability-non-const-parameter): the assembly writes through it
COMPUTE(scalar, CLEAR_SSE, IN_PAIRS("mulsd %%xmm15,%%xmm\\n", "addsd %%xmm15,%%xmm\\n"), "")
COMPUTE(sse, CLEAR_SSE, IN_PAIRS("mulpd %%xmm15,%%xmm\\n", "addpd %%xmm15,%%xmm\\n"), "")
COMPUTE(avx, "vzeroall\n",
        IN_PAIRS("vmulpd %%ymm15,%%ymm\\n,%%ymm\\n", "vaddpd %%ymm15,%%ymm\\n,%%ymm\\n"),
        "vzeroupper")
COMPUTE(fused, "vzeroall\n", EACH_CHAIN("vfmadd231pd %%ymm14,%%ymm15,%%ymm\\n"), "vzeroupper")
COMPUTE(avx512, "vzeroall\n", EACH_CHAIN("vfmadd231pd %%zmm14,%%zmm15,%%zmm\\n"), "vzeroupper")
STREAMS_OF(sse, "movapd", "xmm", 16, "")
STREAMS_OF(avx, "vmovapd", "ymm", 32, "vzeroupper")
STREAMS_OF(avx512, "vmovapd", "zmm", 64, "vzeroupper")
// NOLINTEND(readability-non-const-parameter)

const struct kernels *kernels_choose(void)
{
    static const struct kernels by_width[] = {
        {{sse, 2 * CHAINS}, {scalar, CHAINS}, {read_sse, write_sse}},
        {{avx, 4 * CHAINS}, {scalar, CHAINS}, {read_avx, write_avx}},
        {{fused, 8 * CHAINS}, {scalar, CHAINS}, {read_avx, write_avx}},
        {{avx512, 16 * CHAINS}, {scalar, CHAINS}, {read_avx512, write_avx512}},
    };
    return &by_width[__builtin_cpu_supports("avx512f") ? 3
                     : __builtin_cpu_supports("fma")   ? 2
                     : __builtin_cpu_supports("avx")   ? 1
                                                       : 0];
}

#else

const struct kernels *kernels_choose(void)
{
    return NULL;
}

#endif

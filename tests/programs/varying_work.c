// Instructions whose work depends on registers. Each function runs once, on memory of its own.
#include <stdint.h>
#include <string.h>

#define PAGE 4096

static _Alignas(PAGE) char memory[32][2 * PAGE];
static int rows_taken;

// Eight lines, as 32-bit and as 64-bit indices; one lies before the base.
static _Alignas(64) const int32_t narrow[16] = {-8, 8, 16, 24, 32, 40, 48, 56};
static _Alignas(64) const int64_t wide[8] = {-8, 8, 16, 24, 32, 40, 48, 56};
static _Alignas(64) const int64_t three_of_four[4] = {-1, 0, -1, -1};

#define WORK(name, text)                                                                           \
    __attribute__((naked)) void name(char *rdi, const void *rsi)                                   \
    {                                                                                              \
        __asm__(text "\nret");                                                                     \
    }
#define MASK(bits) "mov $" #bits ",%rax; kmovq %rax,%k3;"

WORK(fill, "mov $512,%ecx; rep stosq")
WORK(fill_nothing, "xor %ecx,%ecx; rep stosb")
WORK(copy, "lea 4096(%rdi),%rsi; mov $1024,%ecx; rep movsb")
WORK(copy_down, "add $1016,%rdi; lea 4096(%rdi),%rsi; mov $128,%ecx; std; rep movsq; cld")
WORK(seek, "movb $7,99(%rdi); mov $7,%al; mov $-1,%rcx; repne scasb")
WORK(compare, "movb $7,9(%rdi); lea 4096(%rdi),%rsi; mov $500,%ecx; repe cmpsb")
WORK(hint, "prefetcht0 (%rdi); nopl 64(%rdi); lea 128(%rdi),%rax")
WORK(update, "incl (%rdi); push 64(%rdi); pop %rax")
WORK(extended, "fld1; fld1; faddp; fmull (%rdi); fsqrt; fchs; fstpt 16(%rdi)")
WORK(sign_masked, "vmovdqu (%rsi),%ymm9; vmaskmovpd %ymm0,%ymm9,(%rdi)")
WORK(gather, "vmovdqu (%rsi),%xmm11; vpcmpeqd %ymm10,%ymm10,%ymm10;"
             "vgatherdpd %ymm10,64(%rdi,%xmm11,8),%ymm0")
WORK(masked_load, MASK(0xf0000000000) "vmovdqu8 32(%rdi),%zmm0{%k3}{z}")
WORK(masked_away, MASK(0) "vmovupd %zmm0,(%rdi){%k3}")
WORK(masked_double,
     MASK(0xff07) "vfmadd231pd (%rdi),%zmm1,%zmm2{%k3}; vaddsd %xmm17,%xmm1,%xmm2{%k3}")
WORK(masked_single, MASK(0x11ff) "vmulps (%rdi){1to16},%zmm1,%zmm2{%k3}; vaddss %xmm17,%xmm1,%xmm2")
WORK(compress, MASK(0xa1) "vcompresspd %zmm0,40(%rdi){%k3}")
WORK(scatter, MASK(0x7d) "vmovdqu64 (%rsi),%zmm25; vscatterqps %ymm0,64(%rdi,%zmm25,8){%k3}")

static void run(void (*work)(char *, const void *), const void *operand)
{
    work(memory[rows_taken++], operand);
}

int main(int count, char **words)
{
    if (strcmp(words[1], "plain") == 0) {
        void (*const works[])(char *, const void *) = {
            fill, fill_nothing, copy, copy_down, seek, compare, hint, update, extended};
        for (size_t i = 0; i < sizeof works / sizeof *works; i++)
            run(works[i], NULL);
    } else if (strcmp(words[1], "avx2") == 0) {
        run(sign_masked, three_of_four);
        run(gather, narrow);
    } else {
        void (*const works[])(char *, const void *) = {masked_load,   masked_away, masked_double,
                                                       masked_single, compress,    scatter};
        for (size_t i = 0; i < sizeof works / sizeof *works; i++)
            run(works[i], wide);
    }
    return 0;
}

// Calls whose number, arguments and results are known. `traced MODE COUNT [THREADS]`.
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#ifdef __clang__
#define KEPT __attribute__((noinline))
#else
#define KEPT __attribute__((noipa))
#endif

static long count;
static volatile long sink;
static jmp_buf landing;

KEPT long twice(long number)
{
    return 2 * number;
}

KEPT long eight(long a, long b, long c, long d, long e, long f, long g, long h)
{
    return a + b + c + d + e + f + g + h;
}

KEPT void leap(void)
{
    longjmp(landing, 1);
}

// Each leaves in its own way, which a compiler cannot be made to choose.
__asm__(
    ".macro FUNCTION name\n.globl \\name\n.type \\name, @function\n\\name: .cfi_startproc\n.endm\n"
    ".macro END name\n.cfi_endproc\n.size \\name, . - \\name\n.endm\n"
    ".text\n"
    "FUNCTION by_jump\n jmp twice\n END by_jump\n"
    "FUNCTION by_branch\n test $1, %dil\n jnz twice\n xor %eax, %eax\n ret\n END by_branch\n"
    "FUNCTION by_register\n lea twice(%rip), %rax\n lea 1f(%rip), %rcx\n test $1, %dil\n"
    " cmovz %rcx, %rax\n jmp *%rax\n1: ret\n END by_register\n"
    "FUNCTION by_memory\n jmp *(%rsi, %rdx, 8)\n END by_memory\n"
    "FUNCTION by_prefix\n test $1, %dil\n jz 1f\n lock\n1: incl -8(%rsp)\n ret\n END by_prefix\n"
    "FUNCTION looping\n dec %rdi\n jg looping\n ret\n END looping\n"
    "FUNCTION with_data\n mov 1f(%rip), %eax\n ret\n1: .long 0xc3c3c3c3\n END with_data\n"
    "FUNCTION vector_loop\n vpxor %xmm0, %xmm0, %xmm0\n1: dec %rdi\n jg 1b\n ret\n END "
    "vector_loop\n"
    "FUNCTION locked\n lock incl (%rdi)\n ret\n END locked\n");
long by_jump(long), by_branch(long), by_register(long), looping(long), with_data(void);
long by_memory(long, long (**)(long), long), by_prefix(long);

KEPT void call_all(long i)
{
    long (*table[])(long) = {NULL, twice};
    sink += by_jump(i) + by_branch(i) + by_register(i) + by_memory(i, table, 1) + looping(5);
    sink += eight(1, 2, 3, 4, 5, 6, 7, -8) + ((int)with_data() != (int)0xc3c3c3c3 ? abort(), 0 : 0);
    by_prefix(i);
    if (!setjmp(landing))
        leap();
}

KEPT void allocate(size_t size)
{
    void *volatile block = malloc(size);
    free(block);
}

KEPT void deep(int depth)
{
    volatile char room[600];
    room[0] = 0;
    if (depth)
        deep(depth - 1);
    else
        allocate(12345);
    sink += room[0];
}

// Through pointers, so that the compiler leaves the calls to the C library.
KEPT void use_strings(void)
{
    static size_t (*volatile measure)(const char *) = strlen;
    static int (*volatile compare)(const char *, const char *) = strcmp;
    static void *(*volatile copy)(void *, const void *, size_t) = memcpy;
    char text[32];
    copy(text, "seventeen letters", 18);
    sink += (long)measure(text) + compare(text, "other");
}

static void *work(void *mode)
{
    for (long i = 0; i < count; i++) {
        if (strcmp(mode, "calls") == 0)
            sink += twice(i);
        else if (strcmp(mode, "exits") == 0)
            call_all(i);
        else if (strcmp(mode, "strings") == 0)
            use_strings();
        else if (strcmp(mode, "stacks") == 0)
            deep(100);
        else
            syscall(SYS_getppid, i);
    }
    return NULL;
}

// The name is on a page that the process has not touched.
static void open_untouched_name(void)
{
    int fd = memfd_create("name", 0);
    if (write(fd, "/no/such/untouched", 19) == 19)
        open(mmap(NULL, 19, PROT_READ, MAP_PRIVATE, fd, 0), O_RDONLY);
}

static long cpu_time(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

KEPT void spin_and_sleep(void)
{
    long start = cpu_time();
    while (cpu_time() - start < count * 1000000)
        for (int i = 0; i < 100000; i++)
            sink++;
    usleep(count * 1000);
    printf("%ld\n", cpu_time() - start);
}

int main(int argument_count, char **arguments)
{
    char *mode = arguments[1];
    count = strtol(arguments[2], NULL, 10);
    long thread_count = argument_count > 3 ? strtol(arguments[3], NULL, 10) : 0;
    pthread_t threads[64];
    for (long i = 0; i < thread_count; i++)
        pthread_create(&threads[i], NULL, work, mode);
    for (long i = 0; i < thread_count; i++)
        pthread_join(threads[i], NULL);
    if (strcmp(mode, "untouched") == 0)
        open_untouched_name();
    else if (strcmp(mode, "spin") == 0)
        spin_and_sleep();
    else if (strcmp(mode, "echo") == 0)
        for (int byte; (byte = getchar()) != EOF; fflush(stdout))
            allocate(12345), putchar((int)twice(byte) / 2);
    else if (!thread_count)
        work(mode);
    return 0;
}

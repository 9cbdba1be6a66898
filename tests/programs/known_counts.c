// known_counts N [THREADS]: each thread touches N new pages, calls getppid N times and writes
// `watched` N times. With THREADS, they start, say so, and wait for the end of standard input.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define MAX_THREADS 1000

volatile int watched;
static long rounds;
static pthread_barrier_t start;

static void work(void)
{
    size_t page = getpagesize(), size = (rounds + 1) * page;
    volatile char *pages =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void *)pages, size, MADV_NOHUGEPAGE);
    for (long i = 0; i < rounds; i++) {
        pages[i * page] = 1;
        watched = getppid();
    }
}

static void *wait_and_work(void *unused)
{
    pthread_barrier_wait(&start);
    work();
    return NULL;
}

int main(int count, char **words)
{
    rounds = atol(words[1]);
    if (count < 3) {
        work();
        return 0;
    }
    int thread_count = atoi(words[2]);
    pthread_t threads[MAX_THREADS];
    pthread_barrier_init(&start, NULL, thread_count + 1);
    for (int i = 0; i < thread_count; i++)
        pthread_create(&threads[i], NULL, wait_and_work, NULL);
    puts("ready");
    fflush(stdout);
    getchar();
    pthread_barrier_wait(&start);
    for (int i = 0; i < thread_count; i++)
        pthread_join(threads[i], NULL);
    return 0;
}

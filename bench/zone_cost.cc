// What a zone costs the thread that marks it. It builds against Tracy and against sonde.
// Prints the nanoseconds of a zone, and those of two readings of the clock.
#include <tracy/Tracy.hpp>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <x86intrin.h>

template <class Body> static double nanoseconds_each(long count, Body body)
{
    const auto start = std::chrono::steady_clock::now();
    for (long i = 0; i < count; i++)
        body();
    const std::chrono::duration<double, std::nano> taken = std::chrono::steady_clock::now() - start;
    return taken.count() / static_cast<double>(count);
}

int main(int argc, char **argv)
{
    const long count = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 10000000;
    const auto read_twice = [] {
        __asm__ volatile("" : : "r"(__rdtsc()));
        __asm__ volatile("" : : "r"(__rdtsc()));
    };
    const double zone = nanoseconds_each(count, [] {
        ZoneScopedN("step");
        __asm__ volatile("" : : : "memory");
    });
    double clocks = 1e9;
    for (int round = 0; round < 3; round++)
        clocks = std::min(clocks, nanoseconds_each(count / 10, read_twice));
    std::printf("%f %f\n", zone, clocks);
    std::fflush(stdout);
    // Tracy's client would spend seconds on freeing its queue.
    std::_Exit(0);
}

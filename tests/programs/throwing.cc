// Of 30 calls of shop::weigh(), every third throws. It prints how many it caught.
#include <cstdio>
#include <stdexcept>

namespace shop
{
__attribute__((noinline)) int weigh(int number)
{
    if (number % 3 == 0)
        throw std::runtime_error("too heavy");
    return number;
}
} // namespace shop

int main(int count, char **)
{
    int caught = 0;
    for (int i = 0; i < 30 * count; i++) {
        try {
            shop::weigh(i);
        } catch (const std::runtime_error &) {
            caught++;
        }
    }
    std::printf("caught %d\n", caught);
}

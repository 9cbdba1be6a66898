// C++ whose names are known. It is read, never run.
#include <map>
#include <string>

namespace geometry
{
namespace
{
struct Grid {
    __attribute__((always_inline)) void visit()
    {
        asm volatile(".globl mark_local\nmark_local: nop");
    }
};

// Inlined in one place, and called through a pointer in another.
inline __attribute__((always_inline)) int both(int value)
{
    asm volatile("nop");
    return value + 1;
}
} // namespace

template <typename Number> __attribute__((noinline)) Number scale(Number value)
{
    auto step = []() __attribute__((always_inline))
    {
        Grid().visit();
    };
    step();
    return both(value);
}
} // namespace geometry

int (*volatile pointer)(int) = geometry::both;

int main(int count, char **arguments)
{
    std::map<std::string, int> seen;
    for (int i = 0; i < count; i++)
        seen[arguments[i]]++;
    return geometry::scale<long>(seen.size());
}

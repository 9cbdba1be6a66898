// Every form of new and delete. With -DPOOL the program replaces the two basic ones.
#include <cstdint>
#include <cstdlib>
#include <new>

#ifdef POOL
void *operator new(std::size_t size)
{
    auto *block = static_cast<char *>(std::malloc(size + 16));
    return block ? block + 16 : throw std::bad_alloc();
}

void operator delete(void *block) noexcept
{
    std::free(static_cast<char *>(block) - 16);
}
#endif

static int handled;

static void *aligned(void *block)
{
    if (reinterpret_cast<std::uintptr_t>(block) % 256)
        std::abort();
    return block;
}

extern "C" void forms()
{
    operator delete(operator new(1));
    operator delete[](operator new[](2));
#if __cpp_sized_deallocation && __cpp_aligned_new
    const std::align_val_t wide{256};
    operator delete(operator new(4), 4);
    operator delete[](operator new[](8), 8);
    operator delete(operator new(16, std::nothrow), std::nothrow);
    operator delete[](operator new[](32, std::nothrow), std::nothrow);
    operator delete(aligned(operator new(256, wide)), wide);
    operator delete[](aligned(operator new[](512, wide)), wide);
    operator delete(aligned(operator new(1024, wide)), 1024, wide);
    operator delete[](aligned(operator new[](2048, wide)), 2048, wide);
    operator delete(aligned(operator new(4096, wide, std::nothrow)), wide, std::nothrow);
    operator delete[](aligned(operator new[](8192, wide, std::nothrow)), wide, std::nothrow);
#endif
}

static void fail()
{
    volatile std::size_t too_much = SIZE_MAX / 4;
    std::set_new_handler([] {
        handled++;
        std::set_new_handler(nullptr);
    });
    try {
        aligned(operator new[](too_much));
    } catch (const std::bad_alloc &) {
        handled += 10;
    }
    if (handled < 10 || operator new(too_much, std::nothrow))
        std::abort();
}

extern "C" void enter()
{
    fail();
    forms();
}

int main()
{
    enter();
}

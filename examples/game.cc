// A game loop marked with Tracy's macros, in which one frame in 120 is slow. It builds against
// Tracy, and against sonde:
//
//     c++ -O2 -g game.cc $(pkg-config --cflags --libs sonde-tracy) -o game
//     sonde run -- ./game
//     sonde view --live -- ./game 100000
#include <tracy/Tracy.hpp>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <cstdlib>
#include <mutex>
#include <random>
#include <thread>
#include <vector>

using namespace std::chrono_literals;

struct Body {
    float x, speed;
};

static TracyLockable(std::mutex, world_mutex);
static std::vector<Body> world;
static std::atomic<bool> is_running{true};

static void integrate(Body &body)
{
    ZoneScoped;
    for (int step = 0; step < 200; step++)
        body.x += body.speed -= 0.01F * std::sin(body.x * 0.1F);
}

static void physics()
{
    ZoneScopedC(tracy::Color::SteelBlue);
    std::lock_guard<LockableBase(std::mutex)> held(world_mutex);
    ZoneValue(world.size());
    for (Body &body : world)
        integrate(body);
}

static void sort_random_numbers(size_t count)
{
    static thread_local std::minstd_rand random(std::random_device{}());
    std::vector<unsigned> numbers(count);
    TracyAlloc(numbers.data(), count * sizeof(unsigned));
    std::generate(numbers.begin(), numbers.end(), std::ref(random));
    std::sort(numbers.begin(), numbers.end());
    TracyFree(numbers.data());
}

static void load_level(int level)
{
    ZoneScoped;
    ZoneTextF("level %d", level);
    TracyMessageL("entering a new level");
    sort_random_numbers(500000);
    std::lock_guard<LockableBase(std::mutex)> held(world_mutex);
    world.resize(400 + level % 5 * 50, Body{0, 1});
}

static void update(int frame)
{
    ZoneScoped;
    physics();
    if (frame % 120 == 100)
        load_level(frame / 120 + 1);
    TracyPlot("bodies", static_cast<int64_t>(world.size()));
}

static void render()
{
    ZoneScopedNC("render", tracy::Color::Orange);
    for (size_t pass = 1; pass <= 3; pass++) {
        ZoneScopedN("sort draw calls");
        sort_random_numbers(8000 * pass);
    }
}

static void mix_audio()
{
    tracy::SetThreadName("audio");
    for (; is_running; std::this_thread::sleep_for(10ms)) {
        ZoneScopedN("mix");
        sort_random_numbers(4000);
        std::lock_guard<LockableBase(std::mutex)> held(world_mutex);
    }
}

int main(int argc, char **argv)
{
    const long frame_count = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 300;
    world.resize(400, Body{0, 1});
    std::thread audio(mix_audio);
    for (int frame = 0; frame < frame_count; frame++) {
        const auto deadline = std::chrono::steady_clock::now() + 16ms;
        update(frame);
        render();
        {
            ZoneScopedNC("wait for the display", tracy::Color::Gray);
            std::this_thread::sleep_until(deadline);
        }
        FrameMark;
    }
    is_running = false;
    audio.join();
}

// Uses Tracy's interfaces as projects do. It builds against Tracy and against sonde.
#include <tracy/Tracy.hpp>
#include <tracy/TracyC.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstring>
#include <mutex>
#include <new>
#include <shared_mutex>
#include <string>
#include <thread>

struct Player {
    static void update()
    {
        ZoneScoped;
    }
};

struct Enemy {
    static void update()
    {
        ZoneScoped
    }
};

struct Shared {
    TracyLockableN(std::mutex, mutex, "the queue");
    TracySharedLockable(std::shared_timed_mutex, table);
};

static void scoped()
{
    ZoneScopedNC("outer", tracy::Color::Red);
    ZoneTextF("%d items", 3);
    ZoneValue(3);
    for (int i = 0; i < 5; i++) {
        ZoneScopedNS("inner", 10);
        ZoneNamedN(even, "even", i % 2 == 0);
    }
    const std::string name = "made " + std::to_string(1);
    ZoneTransientN(transient, name.c_str(), true);
}

static void in_c()
{
    TracyCZoneN(zone, "in C", 1);
    TracyCZoneText(zone, "text", 4);
    TracyCZoneEnd(zone) TracyCPlotI("count", 5);
    TracyCMessageL("from C");
}

// As engines and bindings do, without the macros.
static void directly()
{
#ifdef TRACY_ENABLE
    static constexpr tracy::SourceLocationData TracyConcat(place, 1){"direct", TracyFunction,
                                                                     TracyFile, TracyLine, 0};
    const tracy::ScopedZone zone(&place1, TRACY_CALLSTACK, true);
    const uint64_t place = ___tracy_alloc_srcloc_name(7, "a.luac", 5, "f", 1, "script", 6, 0);
    ___tracy_emit_zone_end(___tracy_emit_zone_begin_alloc(place, 1));
#endif
}

// Likewise: one variable holds a zone for each stage, and a script's places are made as it runs.
static void in_stages()
{
#ifdef TRACY_ENABLE
    ZoneNamedN(stage, "first stage", true);
    stage.~ScopedZone();
    static constexpr tracy::SourceLocationData second{"second stage", "", TracyFile, TracyLine, 0};
    new (&stage) tracy::ScopedZone(&second, true);
    static tracy::SourceLocationData made;
    made.name = made.function = "_process";
    made.file = "res://player.gd";
    made.line = 12;
    made.color = 0x478cbf;
    const tracy::ScopedZone call(&made);
    const tracy::ScopedZone inactive(nullptr, -1, false);
#endif
}

static void contend()
{
    Shared shared;
    for (int i = 0; i < 10; i++) {
        const std::lock_guard<LockableBase(std::mutex)> held(shared.mutex);
        const std::shared_lock<SharedLockableBase(std::shared_timed_mutex)> read(shared.table);
        LockMark(shared.mutex);
    }
    std::atomic<bool> has_come{false};
    shared.mutex.lock();
    std::thread waiter([&] {
        tracy::SetThreadName("waiter");
        has_come = true;
        const std::lock_guard<LockableBase(std::mutex)> held(shared.mutex);
    });
    while (!has_come)
        std::this_thread::yield();
    std::this_thread::sleep_for(std::chrono::milliseconds(300));
    shared.mutex.unlock();
    waiter.join();
}

int main()
{
    TracyPlotConfig("held", tracy::PlotFormatType::Memory, false, true, 0);
    for (int frame = 0; frame < 4; frame++) {
        Player::update();
        Enemy::update();
        TracyPlot("held", static_cast<int64_t>(frame));
        FrameMark;
    }
    scoped();
    in_c();
    directly();
    in_stages();
    contend();
    static int block;
    TracyAllocN(&block, sizeof block, "pool");
    TracySecureFreeN(&block, "pool");
    (void)block;
}

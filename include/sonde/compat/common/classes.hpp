/* The classes behind Tracy's macros, which some projects use directly. */
#ifndef SONDE_TRACY_CLASSES_HPP
#define SONDE_TRACY_CLASSES_HPP

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "switch.h"

namespace tracy {

/* It is laid out as sonde_site is. */
struct SourceLocationData {
    const char *name, *function, *file;
    uint32_t line, color;
};

enum class PlotFormatType : uint8_t { Number, Memory, Percentage, Watt };

inline const sonde_site *sonde_site_of_(const SourceLocationData *location)
{
    return reinterpret_cast<const sonde_site *>(location);
}

class ScopedZone {
public:
    __attribute__((always_inline)) ScopedZone(const SourceLocationData *location, bool active = true)
        : zone_(active ? sonde_zone_begin(sonde_site_of_(location)) : 0)
    {
    }

    __attribute__((always_inline))
    ScopedZone(const SourceLocationData *location, int32_t /* depth */, bool active = true)
        : ScopedZone(location, active)
    {
    }

    ScopedZone(uint32_t line, const char *file, size_t file_length, const char *function,
               size_t function_length, const char *name, size_t name_length, uint32_t color,
               int32_t /* depth */, bool active)
        : zone_(active && SONDE_IS_RECORDING
                    ? sonde_tracy_begin_once_(line, file, file_length, function, function_length,
                                              name, name_length, color)
                    : 0)
    {
    }

    ScopedZone(uint32_t line, const char *file, size_t file_length, const char *function,
               size_t function_length, const char *name, size_t name_length, int32_t depth,
               bool active)
        : ScopedZone(line, file, file_length, function, function_length, name, name_length, 0,
                     depth, active)
    {
    }

    ScopedZone(uint32_t line, const char *file, size_t file_length, const char *function,
               size_t function_length, const char *name, size_t name_length, bool active = true)
        : ScopedZone(line, file, file_length, function, function_length, name, name_length, 0,
                     active)
    {
    }

    ScopedZone(const ScopedZone &) = delete;
    ScopedZone &operator=(const ScopedZone &) = delete;
    __attribute__((always_inline)) ~ScopedZone() { sonde_zone_end(zone_); }

    void Text(const char *text, size_t length) { sonde_zone_text(zone_, text, length); }
    void Name(const char *name, size_t length) { sonde_zone_name(zone_, name, length); }
    void Color(uint32_t color) { sonde_zone_colour(zone_, color); }
    void Value(uint64_t value) { sonde_zone_value(zone_, value); }
    bool IsActive() const { return zone_ != 0; }

#define SONDE_TRACY_FORMATTED_(method)                                                             \
    __attribute__((format(printf, 2, 3))) void method##Fmt(const char *format, ...)                \
    {                                                                                              \
        if (!zone_)                                                                                \
            return;                                                                                \
        char text[4096] = "";                                                                      \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        vsnprintf(text, sizeof text, format, arguments);                                           \
        va_end(arguments);                                                                         \
        method(text, SONDE_WHOLE_TEXT);                                                            \
    }
    SONDE_TRACY_FORMATTED_(Text)
    SONDE_TRACY_FORMATTED_(Name)

private:
    sonde_zone zone_; /* not constant: engines make a new zone in the place of an old one */
};

/* Shows a zone wherever a thread has to wait. */
template <class Mutex> class Lockable {
public:
    Lockable(const SourceLocationData *location) : site_(sonde_site_of_(location)) {}
    Lockable(const Lockable &) = delete;
    Lockable &operator=(const Lockable &) = delete;

    void lock()
    {
        if (!SONDE_IS_RECORDING || !try_if_able(mutex_, 0)) {
            Wait wait(site_);
            mutex_.lock();
        }
    }

    void lock_shared()
    {
        if (!SONDE_IS_RECORDING || !mutex_.try_lock_shared()) {
            Wait wait(site_);
            mutex_.lock_shared();
        }
    }

    bool try_lock() { return mutex_.try_lock(); }
    bool try_lock_shared() { return mutex_.try_lock_shared(); }
    void unlock() { mutex_.unlock(); }
    void unlock_shared() { mutex_.unlock_shared(); }
    void Mark(const SourceLocationData *) {}
    void CustomName(const char *, size_t) {}

private:
    struct Wait {
        explicit Wait(const sonde_site *site) : zone(sonde_wait_begin(site)) {}
        ~Wait() { sonde_zone_end(zone); }
        sonde_zone zone;
    };

    template <class Any> static auto try_if_able(Any &mutex, int) -> decltype(mutex.try_lock())
    {
        return mutex.try_lock();
    }
    template <class Any> static bool try_if_able(Any &, ...) { return false; }

    Mutex mutex_;
    const sonde_site *site_;
};

template <class Mutex> class SharedLockable : public Lockable<Mutex> {
public:
    using Lockable<Mutex>::Lockable;
};

} // namespace tracy

#endif

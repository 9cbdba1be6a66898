/* Tracy's interface for C++, recorded by sonde. Forms that take the depth of a stack ignore it. */
#ifndef SONDE_TRACY_HPP
#define SONDE_TRACY_HPP

#include "../common/TracyColor.hpp"
#include "../common/TracySystem.hpp"
#ifdef TRACY_ENABLE
#include "../common/classes.hpp"
#endif

/* Zones */

#define ZoneNamedNC(zone, name, color, active)                                                     \
    SONDE_TRACY_(SONDE_TRACY_SITE_(tracy::SourceLocationData,                                      \
                                   TracyConcat(zone, TracyConcat(_site, TracyLine)), name, color); \
                 tracy::ScopedZone zone(&TracyConcat(zone, TracyConcat(_site, TracyLine)), 0, active))
#define ZoneNamed(zone, active) ZoneNamedNC(zone, nullptr, 0, active)
#define ZoneNamedN(zone, name, active) ZoneNamedNC(zone, name, 0, active)
#define ZoneNamedC(zone, color, active) ZoneNamedNC(zone, nullptr, color, active)
#define ZoneNamedS(zone, depth, active) ZoneNamed(zone, active)
#define ZoneNamedNS(zone, name, depth, active) ZoneNamedN(zone, name, active)
#define ZoneNamedCS(zone, color, depth, active) ZoneNamedC(zone, color, active)
#define ZoneNamedNCS(zone, name, color, depth, active) ZoneNamedNC(zone, name, color, active)

/* An inner block's zone hides the outer one's. */
#define SuppressVarShadowWarning(statement)                                                        \
    _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wshadow\"") statement;       \
    _Pragma("GCC diagnostic pop")
#define ZoneScopedNC(name, color)                                                                  \
    SONDE_TRACY_(SuppressVarShadowWarning(ZoneNamedNC(___tracy_scoped_zone, name, color, true)))
#define ZoneScoped ZoneScopedNC(nullptr, 0)
#define ZoneScopedN(name) ZoneScopedNC(name, 0)
#define ZoneScopedC(color) ZoneScopedNC(nullptr, color)
#define ZoneScopedS(depth) ZoneScoped
#define ZoneScopedNS(name, depth) ZoneScopedN(name)
#define ZoneScopedCS(color, depth) ZoneScopedC(color)
#define ZoneScopedNCS(name, color, depth) ZoneScopedNC(name, color)

#define ZoneTransientNC(zone, name, color, active)                                                 \
    SONDE_TRACY_(tracy::ScopedZone zone(TracyLine, TracyFile, strlen(TracyFile), TracyFunction,    \
                                        strlen(TracyFunction), name, SONDE_WHOLE_TEXT, color, 0,   \
                                        active))
#define ZoneTransientN(zone, name, active) ZoneTransientNC(zone, name, 0, active)
#define ZoneTransient(zone, active) ZoneTransientN(zone, nullptr, active)
#define ZoneTransientNS(zone, name, depth, active) ZoneTransientN(zone, name, active)
#define ZoneTransientS(zone, depth, active) ZoneTransient(zone, active)

#define ZoneTextV(zone, text, length) SONDE_TRACY_(zone.Text(text, length))
#define ZoneTextVF(zone, ...) SONDE_TRACY_(zone.TextFmt(__VA_ARGS__))
#define ZoneNameV(zone, name, length) SONDE_TRACY_(zone.Name(name, length))
#define ZoneNameVF(zone, ...) SONDE_TRACY_(zone.NameFmt(__VA_ARGS__))
#define ZoneColorV(zone, color) SONDE_TRACY_(zone.Color(color))
#define ZoneValueV(zone, value) SONDE_TRACY_(zone.Value(value))
#define ZoneIsActiveV(zone) SONDE_TRACY_OR_(zone.IsActive(), false)
#define ZoneText(text, length) ZoneTextV(___tracy_scoped_zone, text, length)
#define ZoneTextF(...) ZoneTextVF(___tracy_scoped_zone, __VA_ARGS__)
#define ZoneName(name, length) ZoneNameV(___tracy_scoped_zone, name, length)
#define ZoneNameF(...) ZoneNameVF(___tracy_scoped_zone, __VA_ARGS__)
#define ZoneColor(color) ZoneColorV(___tracy_scoped_zone, color)
#define ZoneValue(value) ZoneValueV(___tracy_scoped_zone, value)
#define ZoneIsActive ZoneIsActiveV(___tracy_scoped_zone)

/* Frames, plots and messages */

#define FrameMark FrameMarkNamed("")
#define FrameMarkNamed(name) SONDE_TRACY_(sonde_frame_mark(name))
#define FrameMarkStart(name) SONDE_TRACY_(sonde_frame_begin(name))
#define FrameMarkEnd(name) SONDE_TRACY_(sonde_frame_end(name))
#define TracyPlot(name, value) SONDE_TRACY_(sonde_plot(name, (double)(value)))
#define TracyPlotConfig(name, format, step, fill, color)                                           \
    SONDE_TRACY_(sonde_plot_unit(name, SONDE_TRACY_UNIT_(format)))
#define TracyMessageC(text, length, color) SONDE_TRACY_(sonde_message(text, length, color))
#define TracyMessage(text, length) TracyMessageC(text, length, 0)
#define TracyMessageLC(text, color) TracyMessageC(text, SONDE_WHOLE_TEXT, color)
#define TracyMessageL(text) TracyMessageLC(text, 0)
#define TracyMessageS(text, length, depth) TracyMessage(text, length)
#define TracyMessageCS(text, length, color, depth) TracyMessageC(text, length, color)
#define TracyMessageLS(text, depth) TracyMessageL(text)
#define TracyMessageLCS(text, color, depth) TracyMessageLC(text, color)
#define TracyAppInfo(text, length) TracyMessage(text, length)

/* Memory */

#define TracyAllocN(pointer, size, pool)                                                           \
    SONDE_TRACY_(sonde_allocated(pool, (uintptr_t)(pointer), size))
#define TracyFreeN(pointer, pool) SONDE_TRACY_(sonde_freed(pool, (uintptr_t)(pointer)))
#define TracyMemoryDiscard(pool) SONDE_TRACY_(sonde_freed_all(pool))
#define TracyAlloc(pointer, size) TracyAllocN(pointer, size, "")
#define TracyFree(pointer) TracyFreeN(pointer, "")
#define TracyAllocS(pointer, size, depth) TracyAlloc(pointer, size)
#define TracyFreeS(pointer, depth) TracyFree(pointer)
#define TracyAllocNS(pointer, size, depth, pool) TracyAllocN(pointer, size, pool)
#define TracyFreeNS(pointer, depth, pool) TracyFreeN(pointer, pool)
#define TracyMemoryDiscardS(pool, depth) TracyMemoryDiscard(pool)
#define TracySecureAlloc TracyAlloc
#define TracySecureAllocS TracyAllocS
#define TracySecureFree TracyFree
#define TracySecureFreeS TracyFreeS
#define TracySecureAllocN TracyAllocN
#define TracySecureAllocNS TracyAllocNS
#define TracySecureFreeN TracyFreeN
#define TracySecureFreeNS TracyFreeNS
#define TracySecureMemoryDiscard TracyMemoryDiscard
#define TracySecureMemoryDiscardS TracyMemoryDiscardS

/* Locks. The type may hold commas by way of a macro, so it is not passed on. */

#ifdef TRACY_ENABLE
#define SONDE_TRACY_LOCK_SITE_(name)                                                               \
    []() -> const tracy::SourceLocationData * {                                                    \
        SONDE_TRACY_SITE_(tracy::SourceLocationData, site, name, 0);                               \
        return &site;                                                                              \
    }()
#define LockableBase(type) tracy::Lockable<type>
#define SharedLockableBase(type) tracy::SharedLockable<type>
#define TracyLockableN(type, lock, name) tracy::Lockable<type> lock{SONDE_TRACY_LOCK_SITE_(name)}
#define TracyLockable(type, lock) tracy::Lockable<type> lock{SONDE_TRACY_LOCK_SITE_(#lock)}
#define TracySharedLockableN(type, lock, name)                                                     \
    tracy::SharedLockable<type> lock{SONDE_TRACY_LOCK_SITE_(name)}
#define TracySharedLockable(type, lock)                                                            \
    tracy::SharedLockable<type> lock{SONDE_TRACY_LOCK_SITE_(#lock)}
#else
#define LockableBase(type) type
#define SharedLockableBase(type) type
#define TracyLockableN(type, lock, name) type lock
#define TracyLockable(type, lock) type lock
#define TracySharedLockableN(type, lock, name) type lock
#define TracySharedLockable(type, lock) type lock
#endif

#define TracyIsConnected SONDE_TRACY_OR_(SONDE_IS_RECORDING, false)
#define TracyIsStarted SONDE_TRACY_OR_(true, false)

/* These are not recorded. */

#define LockMark(lock) (void)lock
#define LockableName(lock, name, length)
#define FrameImage(image, width, height, offset, flip)
#define TracyFiberEnter(fiber)
#define TracyFiberEnterHint(fiber, group)
#define TracyFiberLeave
#define TracyNoop
#define TracyParameterRegister(callback, data)
#define TracyParameterSetup(index, name, is_flag, value)
#define TracySetProgramName(name)
#define TracySourceCallbackRegister(callback, data)

#endif

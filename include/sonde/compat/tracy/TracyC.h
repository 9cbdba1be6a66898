/*
 * Tracy's interface for C, recorded by sonde. As in Tracy, each macro brings its own semicolon.
 * Forms that take the depth of a stack ignore it.
 */
#ifndef SONDE_TRACY_C_H
#define SONDE_TRACY_C_H

#include "../common/functions.h"

/* Zones */

#define TracyCZoneNC(zone, name, color, active)                                                    \
    SONDE_TRACY_(SONDE_TRACY_SITE_(struct ___tracy_source_location_data,                           \
                                   TracyConcat(sonde_site_, TracyLine), name, color);              \
                 TracyCZoneCtx zone =                                                              \
                     ___tracy_emit_zone_begin(&TracyConcat(sonde_site_, TracyLine), active);)
#define TracyCZone(zone, active) TracyCZoneNC(zone, NULL, 0, active)
#define TracyCZoneN(zone, name, active) TracyCZoneNC(zone, name, 0, active)
#define TracyCZoneC(zone, color, active) TracyCZoneNC(zone, NULL, color, active)
#define TracyCZoneS(zone, depth, active) TracyCZone(zone, active)
#define TracyCZoneNS(zone, name, depth, active) TracyCZoneN(zone, name, active)
#define TracyCZoneCS(zone, color, depth, active) TracyCZoneC(zone, color, active)
#define TracyCZoneNCS(zone, name, color, depth, active) TracyCZoneNC(zone, name, color, active)
#define TracyCZoneEnd(zone) SONDE_TRACY_(___tracy_emit_zone_end(zone);)
#define TracyCZoneText(zone, text, length)                                                         \
    SONDE_TRACY_(___tracy_emit_zone_text(zone, text, length);)
#define TracyCZoneName(zone, name, length)                                                         \
    SONDE_TRACY_(___tracy_emit_zone_name(zone, name, length);)
#define TracyCZoneColor(zone, color) SONDE_TRACY_(___tracy_emit_zone_color(zone, color);)
#define TracyCZoneValue(zone, value) SONDE_TRACY_(___tracy_emit_zone_value(zone, value);)

/* Frames, plots and messages */

#define TracyCFrameMark TracyCFrameMarkNamed("")
#define TracyCFrameMarkNamed(name) SONDE_TRACY_(sonde_frame_mark(name);)
#define TracyCFrameMarkStart(name) SONDE_TRACY_(sonde_frame_begin(name);)
#define TracyCFrameMarkEnd(name) SONDE_TRACY_(sonde_frame_end(name);)
#define TracyCPlot(name, value) SONDE_TRACY_(sonde_plot(name, (double)(value));)
#define TracyCPlotConfig(name, format, step, fill, color)                                          \
    SONDE_TRACY_(sonde_plot_unit(name, SONDE_TRACY_UNIT_(format));)
#define TracyCPlotF TracyCPlot
#define TracyCPlotI TracyCPlot
#define TracyCMessageC(text, length, color) SONDE_TRACY_(sonde_message(text, length, color);)
#define TracyCMessage(text, length) TracyCMessageC(text, length, 0)
#define TracyCMessageLC(text, color) TracyCMessageC(text, SONDE_WHOLE_TEXT, color)
#define TracyCMessageL(text) TracyCMessageLC(text, 0)
#define TracyCMessageS(text, length, depth) TracyCMessage(text, length)
#define TracyCMessageCS(text, length, color, depth) TracyCMessageC(text, length, color)
#define TracyCMessageLS(text, depth) TracyCMessageL(text)
#define TracyCMessageLCS(text, color, depth) TracyCMessageLC(text, color)
#define TracyCAppInfo(text, length) TracyCMessage(text, length)

/* Memory */

#define TracyCAllocN(pointer, size, pool)                                                          \
    SONDE_TRACY_(sonde_allocated(pool, (uintptr_t)(pointer), size);)
#define TracyCFreeN(pointer, pool) SONDE_TRACY_(sonde_freed(pool, (uintptr_t)(pointer));)
#define TracyCMemoryDiscard(pool) SONDE_TRACY_(sonde_freed_all(pool);)
#define TracyCAlloc(pointer, size) TracyCAllocN(pointer, size, "")
#define TracyCFree(pointer) TracyCFreeN(pointer, "")
#define TracyCAllocS(pointer, size, depth) TracyCAlloc(pointer, size)
#define TracyCFreeS(pointer, depth) TracyCFree(pointer)
#define TracyCAllocNS(pointer, size, depth, pool) TracyCAllocN(pointer, size, pool)
#define TracyCFreeNS(pointer, depth, pool) TracyCFreeN(pointer, pool)
#define TracyCMemoryDiscardS(pool, depth) TracyCMemoryDiscard(pool)
#define TracyCSecureAlloc TracyCAlloc
#define TracyCSecureAllocS TracyCAllocS
#define TracyCSecureFree TracyCFree
#define TracyCSecureFreeS TracyCFreeS
#define TracyCSecureAllocN TracyCAllocN
#define TracyCSecureAllocNS TracyCAllocNS
#define TracyCSecureFreeN TracyCFreeN
#define TracyCSecureFreeNS TracyCFreeNS
#define TracyCSecureMemoryDiscard TracyCMemoryDiscard
#define TracyCSecureMemoryDiscardS TracyCMemoryDiscardS

/* Locks. One shows a zone at each locking, however short the wait. */

#define TracyCLockAnnounce(lock)                                                                   \
    SONDE_TRACY_(                                                                                  \
        SONDE_TRACY_SITE_(struct sonde_site, TracyConcat(sonde_site_, TracyLine), #lock, 0);       \
        lock = &TracyConcat(sonde_site_, TracyLine);)
#define TracyCLockBeforeLock(lock) SONDE_TRACY_(sonde_tracy_wait_ = sonde_wait_begin(lock);)
#define TracyCLockAfterLock(lock)                                                                  \
    SONDE_TRACY_(sonde_zone_end(sonde_tracy_wait_), sonde_tracy_wait_ = 0;)

#define TracyCSetThreadName(name) SONDE_TRACY_(sonde_thread_name(name);)
#define TracyCIsConnected SONDE_TRACY_OR_(SONDE_IS_RECORDING, 0)
#define TracyCIsStarted SONDE_TRACY_OR_(1, 0)

/* These are not recorded. */

#define TracyCLockCtx(lock)
#define TracyCLockAfterTryLock(lock, acquired)
#define TracyCLockAfterUnlock(lock)
#define TracyCLockCustomName(lock, name, length)
#define TracyCLockMark(lock)
#define TracyCLockTerminate(lock)
#define TracyCFrameImage(image, width, height, offset, flip)
#define TracyCFiberEnter(fiber)
#define TracyCFiberLeave
#define TracyCBeginSamplingProfiling() 0
#define TracyCEndSamplingProfiling()

#endif

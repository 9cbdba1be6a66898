/* What Tracy's interfaces for C and C++ share: TRACY_ENABLE turns them on. */
#ifndef SONDE_TRACY_SWITCH_H
#define SONDE_TRACY_SWITCH_H

#include <stddef.h>
#include <stdint.h>

#ifdef TRACY_ENABLE
#include "../../zones.h"
#define SONDE_TRACY_(...) __VA_ARGS__
#define SONDE_TRACY_OR_(enabled, disabled) enabled
#else
#define SONDE_TRACY_(...)
#define SONDE_TRACY_OR_(enabled, disabled) disabled
#endif

/* It is only passed around: sonde's samples have their own stacks. */
#ifndef TRACY_CALLSTACK
#define TRACY_CALLSTACK 0
#endif

#ifndef TracyFunction
#define TracyFunction __func__
#endif
#ifndef TracyFile
#define TracyFile __FILE__
#endif
#ifndef TracyLine
#define TracyLine __LINE__
#endif
#ifndef TracyConcat
#define TracyConcat(a, b) TracyConcatIndirect(a, b)
#endif
#ifndef TracyConcatIndirect
#define TracyConcatIndirect(a, b) a##b
#endif

#define SONDE_TRACY_SITE_(type, site, name, color)                                                 \
    static const type site = {name, TracyFunction, TracyFile, (uint32_t)TracyLine, color}

/* Tracy's formats of plots are numbered as sonde's units are, with watts after them. */
#define SONDE_TRACY_UNIT_(format)                                                                  \
    ((int)(format) <= SONDE_PERCENT ? (enum sonde_unit)(format) : SONDE_NUMBER)

#ifdef TRACY_ENABLE
/* From parts that need not end in NUL. */
static __inline__ __attribute__((unused)) sonde_zone
sonde_tracy_begin_once_(uint32_t line, const char *file, size_t file_length, const char *function,
                        size_t function_length, const char *name, size_t name_length,
                        uint32_t color)
{
    char file_copy[512] = "", function_copy[512] = "";
    const struct sonde_site site = {name, function_copy, file_copy, line, color};
    if (file)
        __builtin_memcpy(file_copy, file, file_length < 511 ? file_length : 511);
    if (function)
        __builtin_memcpy(function_copy, function, function_length < 511 ? function_length : 511);
    return sonde_zone_begin_once(&site, name_length);
}
#endif

#endif

/* Tracy's macros for OpenGL. They compile, and are not recorded. */
#ifndef SONDE_TRACY_OPENGL_HPP
#define SONDE_TRACY_OPENGL_HPP

#include "Tracy.hpp"

#define TracyGpuContext
#define TracyGpuCollect
#define TracyGpuNamedZone(...)
#define TracyGpuNamedZoneC(...)
#define TracyGpuNamedZoneCS(...)
#define TracyGpuNamedZoneS(...)
#define TracyGpuZone(...)
#define TracyGpuZoneC(...)
#define TracyGpuZoneCS(...)
#define TracyGpuZoneS(...)
#define TracyGpuZoneTransient(...)
#define TracyGpuZoneTransientS(...)
#define TracyGpuContextName(...)

#endif

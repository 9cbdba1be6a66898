/* Tracy's macros for Vulkan. They compile, and are not recorded. */
#ifndef SONDE_TRACY_VULKAN_HPP
#define SONDE_TRACY_VULKAN_HPP

#include "Tracy.hpp"

namespace tracy {
class VkCtx;
}
using TracyVkCtx = tracy::VkCtx *;

#define TracyVkContext(...) nullptr
#define TracyVkContextCalibrated(...) nullptr
#define TracyVkContextHostCalibrated(...) nullptr
#define TracyVkNamedZone(...)
#define TracyVkNamedZoneC(...)
#define TracyVkNamedZoneCS(...)
#define TracyVkNamedZoneS(...)
#define TracyVkZone(...)
#define TracyVkZoneC(...)
#define TracyVkZoneCS(...)
#define TracyVkZoneS(...)
#define TracyVkZoneTransient(...)
#define TracyVkZoneTransientS(...)
#define TracyVkContextName(...)
#define TracyVkCollect(...)
#define TracyVkCollectHost(...)
#define TracyVkDestroy(...)

#endif

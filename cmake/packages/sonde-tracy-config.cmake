# find_package(sonde-tracy) gives Tracy's target, Tracy::TracyClient. It defines TRACY_ENABLE,
# unless the variable of that name is off.
include("${CMAKE_CURRENT_LIST_DIR}/../sonde/sonde-config.cmake")
if(NOT TARGET Tracy::TracyClient)
  add_library(Tracy::TracyClient INTERFACE IMPORTED)
  get_target_property(_sonde_include sonde::zones INTERFACE_INCLUDE_DIRECTORIES)
  set_target_properties(
    Tracy::TracyClient PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${_sonde_include}/sonde/compat"
                                  INTERFACE_LINK_LIBRARIES sonde::zones)
  if(TRACY_ENABLE OR NOT DEFINED TRACY_ENABLE)
    set_target_properties(Tracy::TracyClient PROPERTIES INTERFACE_COMPILE_DEFINITIONS TRACY_ENABLE)
  endif()
  unset(_sonde_include)
endif()

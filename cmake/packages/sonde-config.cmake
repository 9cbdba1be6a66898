# find_package(sonde) gives the target sonde::zones.
if(NOT TARGET sonde::zones)
  get_filename_component(_sonde_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
  add_library(sonde::zones STATIC IMPORTED)
  set_target_properties(
    sonde::zones
    PROPERTIES IMPORTED_LOCATION "${_sonde_prefix}/lib/sonde/libsonde-zones.a"
               INTERFACE_INCLUDE_DIRECTORIES "${_sonde_prefix}/include"
               INTERFACE_LINK_LIBRARIES -pthread)
  unset(_sonde_prefix)
endif()

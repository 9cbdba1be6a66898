# What programs with zones build against: a static library, so that they run where sonde is not
# installed, and the files by which pkg-config and CMake find it. NVTX loads the same code itself.

file(GLOB zone_sources CONFIGURE_DEPENDS runtime/zones/*.c)
file(GLOB nvtx_sources CONFIGURE_DEPENDS runtime/nvtx/*.c)
add_library(sonde-zones STATIC ${zone_sources})
add_library(sonde-nvtx MODULE ${nvtx_sources})
foreach(library sonde-zones sonde-nvtx)
  target_include_directories(${library} PRIVATE runtime src include)
  target_compile_options(${library} PRIVATE -O2 -fPIC -fvisibility=hidden -fno-plt)
  set_target_properties(${library} PROPERTIES ARCHIVE_OUTPUT_DIRECTORY lib/sonde
                                              LIBRARY_OUTPUT_DIRECTORY lib/sonde)
  add_dependencies(sonde ${library})
  install(TARGETS ${library} DESTINATION lib/sonde)
endforeach()
target_link_libraries(sonde-nvtx PRIVATE sonde-zones pthread)
target_link_options(sonde-nvtx PRIVATE -Wl,-z,now,-z,defs,-z,nodelete,--exclude-libs,ALL)

# The build folder is laid out as an installed tree is, and so can be built against too.
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/include SYMBOLIC)
foreach(package sonde-zones sonde-tracy)
  configure_file(cmake/packages/${package}.pc.in lib/pkgconfig/${package}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/lib/pkgconfig/${package}.pc DESTINATION lib/pkgconfig)
endforeach()
foreach(file cmake/sonde/sonde-config.cmake cmake/sonde-tracy/sonde-tracy-config.cmake
             sonde/tracy/TracyConfig.cmake)
  get_filename_component(name ${file} NAME)
  get_filename_component(folder ${file} DIRECTORY)
  configure_file(cmake/packages/${name} lib/${file} COPYONLY)
  install(FILES cmake/packages/${name} DESTINATION lib/${folder})
endforeach()

# Each unit/test_*.c is a cmocka program; the other files there are shared by all of them.
file(GLOB unit_tests CONFIGURE_DEPENDS unit/test_*.c)
file(GLOB support CONFIGURE_DEPENDS unit/*.c)
list(FILTER support EXCLUDE REGEX "/test_[^/]*$")
add_library(unit_support STATIC ${support})
target_link_libraries(unit_support PUBLIC core cmocka)

add_custom_target(test-programs)
foreach(source ${unit_tests})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} unit_support core)
  add_dependencies(test-programs ${name})
endforeach()

# Programs that end-to-end tests run, built on sonde's own code.
file(GLOB tools CONFIGURE_DEPENDS tools/*.c)
foreach(source ${tools})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} core)
  add_dependencies(test-programs ${name})
endforeach()

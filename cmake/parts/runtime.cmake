# Code that runs inside the target. It is never sanitized, and binds its symbols when it is loaded,
# so that a signal handler never enters the loader. Its wrappers rely on -O2's tail calls to stay
# out of the target's stacks.

file(GLOB timer_sources CONFIGURE_DEPENDS runtime/timers/*.c)
add_library(sonde-timers MODULE ${timer_sources})
target_include_directories(sonde-timers PRIVATE runtime src include)
target_compile_options(sonde-timers PRIVATE -O2 -fvisibility=hidden -ftls-model=initial-exec
                                            -fno-plt -U_FORTIFY_SOURCE)
target_link_options(sonde-timers PRIVATE -Wl,-z,now,-z,defs,--as-needed)
target_link_libraries(sonde-timers PRIVATE ${CMAKE_DL_LIBS} pthread)
set_target_properties(sonde-timers PROPERTIES LIBRARY_OUTPUT_DIRECTORY lib/sonde)
add_dependencies(sonde sonde-timers)
install(TARGETS sonde-timers DESTINATION lib/sonde)

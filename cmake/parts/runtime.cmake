# Code that runs inside the target. It is never sanitized, and binds its symbols when it is loaded,
# so that a signal handler never enters the loader. Its wrappers rely on -O2's tail calls to stay
# out of the target's stacks.

# Builds lib/sonde/libsonde-NAME.so from runtime/NAME, runtime/preload and any further sources.
function(add_preloaded_runtime name)
  file(GLOB sources CONFIGURE_DEPENDS runtime/${name}/*.c runtime/preload/*.c)
  add_library(sonde-${name} MODULE ${sources} ${ARGN})
  target_include_directories(sonde-${name} PRIVATE runtime src include)
  target_compile_options(sonde-${name} PRIVATE -O2 -fvisibility=hidden -ftls-model=initial-exec
                                               -fno-plt -U_FORTIFY_SOURCE)
  target_link_options(sonde-${name} PRIVATE -Wl,-z,now,-z,defs,--as-needed)
  target_link_libraries(sonde-${name} PRIVATE ${CMAKE_DL_LIBS} pthread)
  set_target_properties(sonde-${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY lib/sonde)
  add_dependencies(sonde sonde-${name})
  install(TARGETS sonde-${name} DESTINATION lib/sonde)
endfunction()

add_preloaded_runtime(timers)
file(GLOB unwinder CONFIGURE_DEPENDS src/unwind/*.c)
add_preloaded_runtime(heap ${unwinder})
# It defines malloc() and its kin, which the compiler must not take for the standard ones. A wide
# load of words that were just stored one by one would stall.
target_compile_options(sonde-heap PRIVATE -fno-builtin-malloc -fno-builtin-free -fno-builtin-realloc
                                          -fno-tree-slp-vectorize -mprfchw)

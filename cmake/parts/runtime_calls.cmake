# The hooks of `sonde calls`. They may run while vector registers hold arguments.

include(CheckFunctionExists)
check_function_exists(_dl_find_object HAVE_DL_FIND_OBJECT)
if(NOT HAVE_DL_FIND_OBJECT)
  message(STATUS "sonde calls needs glibc 2.35, so its hooks are left out")
  return()
endif()

enable_language(ASM)
file(GLOB unwinder CONFIGURE_DEPENDS src/unwind/*.c)
add_preloaded_runtime(calls runtime/calls/hooks.S ${unwinder})
target_compile_options(sonde-calls PRIVATE $<$<COMPILE_LANGUAGE:C>:-mgeneral-regs-only>)

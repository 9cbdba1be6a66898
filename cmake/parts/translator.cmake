# The translator of `sonde count`: a program with no C library, which loads the target into itself.
# It lies at ENGINE_ADDRESS, and leaves vector registers to the target.

if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  return()
endif()

enable_language(ASM)
file(GLOB_RECURSE translator_sources CONFIGURE_DEPENDS runtime/translate/*.c runtime/translate/*.S)
add_executable(sonde-translate ${translator_sources})
target_include_directories(sonde-translate PRIVATE runtime src)
target_compile_options(
  sonde-translate
  PRIVATE $<$<COMPILE_LANGUAGE:C>:-O2 -fPIE -ffreestanding -fbuiltin -mgeneral-regs-only
          -fno-stack-protector -fcf-protection=none -fno-strict-aliasing -U_FORTIFY_SOURCE>)
target_link_options(sonde-translate PRIVATE -static -nostdlib -Wl,--no-relax,-z,noexecstack
                    -Wl,-Ttext-segment=0x580000000000)
set_target_properties(sonde-translate PROPERTIES RUNTIME_OUTPUT_DIRECTORY lib/sonde)
add_dependencies(sonde sonde-translate)
install(TARGETS sonde-translate DESTINATION lib/sonde)

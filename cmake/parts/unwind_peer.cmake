# The test that sets sonde's unwinder beside libunwind's. It is skipped where that is missing.
find_library(LIBRARY_unwind_ptrace unwind-ptrace)
find_library(LIBRARY_unwind_generic unwind-generic)
if(LIBRARY_unwind_ptrace AND LIBRARY_unwind_generic)
  add_executable(beside_libunwind EXCLUDE_FROM_ALL tests/peers/beside_libunwind.c)
  target_link_libraries(beside_libunwind core ${LIBRARY_unwind_ptrace} ${LIBRARY_unwind_generic})
  set_target_properties(beside_libunwind PROPERTIES RUNTIME_OUTPUT_DIRECTORY tests)
  cmake_language(DEFER CALL add_dependencies test-programs beside_libunwind)
endif()

# Installs what the program SONDE prints itself: its man pages and its completion scripts.

set(share "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/share")

function(run_checked)
  execute_process(COMMAND ${ARGN} RESULT_VARIABLE status)
  if(status)
    message(FATAL_ERROR "Failed with ${status}: ${ARGN}")
  endif()
endfunction()

function(install_completion shell folder name)
  message(STATUS "Installing: ${share}/${folder}/${name}")
  file(MAKE_DIRECTORY "${share}/${folder}")
  run_checked("${SONDE}" completion ${shell} OUTPUT_FILE "${share}/${folder}/${name}")
endfunction()

message(STATUS "Installing: ${share}/man/man1/sonde*.1")
file(MAKE_DIRECTORY "${share}/man/man1")
# Under sudo, sonde would give the pages to the invoking user.
unset(ENV{SUDO_UID})
run_checked("${SONDE}" manual -o "${share}/man/man1")

install_completion(bash bash-completion/completions sonde)
install_completion(fish fish/vendor_completions.d sonde.fish)

if(CMAKE_INSTALL_PREFIX MATCHES "(^|/_CPack_Packages/.*)/usr$")
  # Where Debian wants things.
  install_completion(zsh zsh/vendor-completions _sonde)
  file(GLOB pages "${share}/man/man1/sonde.1" "${share}/man/man1/sonde-*.1")
  run_checked(gzip -9nf ${pages})
  file(READ "${share}/doc/sonde/NOTICE" notice)
  file(WRITE "${share}/doc/sonde/copyright" "${notice}")
else()
  install_completion(zsh zsh/site-functions _sonde)
endif()

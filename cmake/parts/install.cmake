# `make install` and `make package`. Every place is relative to the prefix, so that an installed
# tree can be moved.

install(TARGETS sonde DESTINATION bin)
install(DIRECTORY include/sonde DESTINATION include)
install(FILES LICENSE NOTICE DESTINATION share/doc/sonde)
install(DIRECTORY docs/ DESTINATION share/doc/sonde FILES_MATCHING PATTERN "*.md")
install(CODE "set(SONDE \"$<TARGET_FILE:sonde>\")")
install(SCRIPT cmake/install_generated.cmake)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The sonde maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "profiler for Linux programs")
set(CPACK_PACKAGE_DESCRIPTION
    "sonde shows where a program spends its time, with whole stacks and no
rebuild. It writes reports and flame graphs, and reads other profilers' files.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Those that are loaded on first use. Without Zydis, stacks through some code are truncated.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libzydis${ZYDIS_VERSION}")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libbpf1, libdebuginfod1, libmicrohttpd12, libncursesw6, libpfm4")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libc6-dbg")
include(CPack)

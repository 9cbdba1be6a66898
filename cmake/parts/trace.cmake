set_source_files_properties(src/collect/probe/language/library_assets.c PROPERTIES OBJECT_DEPENDS
                            ${PROJECT_SOURCE_DIR}/src/collect/probe/language/library.d)

# The names of the system calls by number, from the system's headers.
find_file(SYSTEM_CALL_HEADER asm/unistd_64.h REQUIRED)
file(STRINGS ${SYSTEM_CALL_HEADER} calls REGEX "^#define __NR_[a-z0-9_]+ [0-9]+$")
list(TRANSFORM calls REPLACE "^#define __NR_([a-z0-9_]+) ([0-9]+)$" "[\\2] = \"\\1\",")
list(JOIN calls "\n" calls)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/system_calls.inc CONTENT "${calls}\n")
set_source_files_properties(src/collect/probe/providers/syscall.c PROPERTIES INCLUDE_DIRECTORIES
                            ${PROJECT_BINARY_DIR}/generated)

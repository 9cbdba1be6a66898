cmake_minimum_required(VERSION 3.19)
project(sonde VERSION 0.1.0 LANGUAGES C)

option(SONDE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(SONDE_WERROR "Treat warnings as errors" OFF)

set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(cmake/dependencies.cmake)

add_compile_definitions(_GNU_SOURCE SONDE_VERSION="${PROJECT_VERSION}"
                        SONDE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
add_compile_options(-g -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wvla
                    -Wno-unused-parameter -Wno-missing-field-initializers)
if(SONDE_WERROR)
  add_compile_options(-Werror)
endif()
if(SONDE_SANITIZE)
  set(SANITIZERS -fsanitize=address,undefined -fno-sanitize-recover=all)
else()
  set(SANITIZERS)
endif()
set(OPTIMISATION $<IF:$<BOOL:${SONDE_SANITIZE}>,-O1,-O2>)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c)
list(REMOVE_ITEM sources ${PROJECT_SOURCE_DIR}/src/cli/main.c)
add_library(core OBJECT ${sources})
target_include_directories(core PUBLIC src include)
target_compile_options(core PUBLIC ${OPTIMISATION} ${SANITIZERS})
target_link_options(core PUBLIC ${SANITIZERS} -Wl,--as-needed)
target_link_libraries(core PUBLIC ${SONDE_LIBRARIES})

# The compiler does not report what the assembler includes.
file(GLOB_RECURSE web_files CONFIGURE_DEPENDS web/*.js web/*.css web/*.html)
file(GLOB_RECURSE embedders CONFIGURE_DEPENDS src/*_assets.c)
set_source_files_properties(${embedders} PROPERTIES OBJECT_DEPENDS "${web_files}")

add_executable(sonde src/cli/main.c)
target_link_libraries(sonde core)

# Parts with rules of their own.
file(GLOB parts CONFIGURE_DEPENDS cmake/parts/*.cmake)
foreach(part ${parts})
  include(${part})
endforeach()

add_subdirectory(tests EXCLUDE_FROM_ALL)

# Zydis is loaded on first use, by a name that holds its minor version.
file(STRINGS ${HEADER_Zydis_Zydis_h}/Zydis/Zydis.h version REGEX "define ZYDIS_VERSION +\\(")
string(REGEX MATCH "0x000(.)000(.)" version "${version}")
if(NOT CMAKE_MATCH_1 EQUAL 4)
  message(FATAL_ERROR "sonde needs Zydis 4, which Debian 12 and Ubuntu 24.04 have.")
endif()
set_source_files_properties(src/binary/zydis.c PROPERTIES COMPILE_DEFINITIONS
                            SONDE_ZYDIS_LIBRARY="libZydis.so.4.${CMAKE_MATCH_2}")

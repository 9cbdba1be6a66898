set_source_files_properties(src/binary/zydis.c PROPERTIES COMPILE_DEFINITIONS
                            SONDE_ZYDIS_LIBRARY="libZydis.so.${ZYDIS_VERSION}")

file(GLOB shell_scripts src/cli/shells/sonde.*)
set_source_files_properties(src/cli/shells/scripts_assets.c PROPERTIES OBJECT_DEPENDS
                            "${shell_scripts}")

# Generates the code that packs and unpacks pprof's messages.

find_program(PROTOC_C protoc-c)
if(NOT PROTOC_C)
  message(FATAL_ERROR "protoc-c is missing. On Debian or Ubuntu:\n  sudo apt-get install protobuf-c-compiler\n")
endif()

# At configure time, so that the linters find the header before anything is built.
set(proto ${PROJECT_SOURCE_DIR}/src/formats/pprof.proto)
set(generated ${PROJECT_BINARY_DIR}/generated)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${proto})
if(${proto} IS_NEWER_THAN ${generated}/pprof.pb-c.c)
  file(MAKE_DIRECTORY ${generated})
  execute_process(COMMAND ${PROTOC_C} -I${PROJECT_SOURCE_DIR}/src/formats --c_out=${generated} ${proto}
                  RESULT_VARIABLE failed)
  if(failed)
    message(FATAL_ERROR "protoc-c cannot compile ${proto}")
  endif()
endif()
target_sources(core PRIVATE ${generated}/pprof.pb-c.c)
target_include_directories(core SYSTEM PUBLIC ${generated})

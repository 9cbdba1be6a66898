# For find_package(Tracy), with Tracy_DIR set to this folder. It lies where CMake does not look by
# itself, so that installing sonde never takes the place of an installed Tracy.
include("${CMAKE_CURRENT_LIST_DIR}/../../cmake/sonde-tracy/sonde-tracy-config.cmake")

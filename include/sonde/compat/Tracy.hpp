/* For projects that have the folder tracy/ itself on their include path. */
#include "tracy/Tracy.hpp"

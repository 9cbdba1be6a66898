// Makes an image's call frame information ready for the unwinder.
#pragma once

#include "binary/image.h"

// Fills in `eh_frame` and `debug_frame`.
void find_unwind_tables(struct image *image);

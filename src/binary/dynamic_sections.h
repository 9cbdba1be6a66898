// Stands in for the section headers of a file that has none, such as one copied out of a process.
#pragma once

#include "binary/image.h"

// From the contents of PT_DYNAMIC, adds .dynsym and .dynstr. Section 0 then spans all the code.
void add_dynamic_sections(struct image *image, struct bytes dynamic);

// A library that a C program has opened has its C++ library to itself: a shared one, or one that is
// linked into it. RTLD_NEXT finds neither.
#pragma once

// The definition that `calling_file`, which may be NULL, would use but for this library. It aborts
// if there is none.
void *cxx_library_symbol(const char *calling_file, const char *name);

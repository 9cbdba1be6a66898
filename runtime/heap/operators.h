// C++'s new and delete, in all their forms.
//
// Those of the C++ library, jemalloc and tcmalloc are all the same as malloc() and free(), so that
// is what these call, and no `operator new` hides the function that allocates. But if the program
// or another library replaces any form, all are passed on, and only their mallocs are recorded.
#pragma once

void operators_find(void);

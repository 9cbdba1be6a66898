// The table that libiberty's Rust demangler reads. Defining it keeps the library's own out of the
// program: unlike the demanglers, that file has no exception for linking.
#include <libiberty/safe-ctype.h>

// It asks only for digits and letters.
const unsigned short _sch_istable[256] = {
    ['0' ... '9'] = _sch_isdigit,
    ['A' ... 'Z'] = _sch_isupper,
    ['a' ... 'z'] = _sch_islower,
};

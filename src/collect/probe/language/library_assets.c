#include "base/embed.h"
#include "collect/probe/language/library.h"

EMBED(d_library, "src/collect/probe/language/library.d");

const char *library_text(void)
{
    return d_library;
}

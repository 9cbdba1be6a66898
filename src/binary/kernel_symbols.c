#include <fcntl.h>

#include "binary/demangle.h"
#include "binary/kallsyms.h"
#include "binary/symbols.h"

struct kernel_symbols {
    bool loaded;
    struct kallsyms list;
    struct buffer name;
};

struct kernel_symbols *kernel_symbols_create(void)
{
    return NEW(struct kernel_symbols);
}

void kernel_symbols_destroy(struct kernel_symbols *symbols)
{
    if (!symbols)
        return;
    kallsyms_deinit(&symbols->list);
    buffer_deinit(&symbols->name);
    free(symbols);
}

bool kernel_symbols_locate(struct kernel_symbols *symbols, uint64_t address,
                           struct location *location)
{
    location_reset(location, address);
    if (!symbols->loaded) {
        AUTO_CLOSE int fd = open("/proc/kallsyms", O_RDONLY | O_CLOEXEC);
        if (fd >= 0 && file_read_all(fd, &symbols->list.text))
            kallsyms_parse(&symbols->list);
        symbols->loaded = true;
    }
    struct kernel_symbol symbol;
    if (kallsyms_find(&symbols->list, address, &symbol)) {
        AUTO_FREE char *name = string_format("%.*s", (int)strcspn(symbol.name, "\t"), symbol.name);
        vector_push(&location->calls, {demangle(name, &symbols->name)});
        location->module = symbol.module;
    }
    return symbols->list.functions.count;
}

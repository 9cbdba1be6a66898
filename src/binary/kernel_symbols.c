#include <fcntl.h>
#include <stdio.h>

#include "binary/demangle.h"
#include "binary/kallsyms.h"
#include "binary/kernel_lookup.h"
#include "binary/symbols.h"

struct kernel_symbols {
    bool is_loaded, can_ask;
    struct kernel_lookup lookup;
    struct kallsyms list;
    char text[KERNEL_LOOKUP_TEXT_SIZE];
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
    if (symbols->is_loaded)
        kernel_lookup_deinit(&symbols->lookup);
    kallsyms_deinit(&symbols->list);
    buffer_deinit(&symbols->name);
    free(symbols);
}

static void load(struct kernel_symbols *symbols)
{
    symbols->is_loaded = true;
    symbols->can_ask = kernel_lookup_init(&symbols->lookup);
    AUTO_CLOSE int fd = symbols->can_ask ? -1 : open("/proc/kallsyms", O_RDONLY | O_CLOEXEC);
    if (fd >= 0 && file_read_all(fd, &symbols->list.text))
        kallsyms_parse(&symbols->list);
}

static bool find_text(struct kernel_symbols *symbols, uint64_t address)
{
    if (symbols->can_ask)
        return kernel_lookup_find(&symbols->lookup, address, symbols->text);
    const char *text = kallsyms_find(&symbols->list, address);
    return text && snprintf(symbols->text, sizeof symbols->text, "%s", text) > 0;
}

bool kernel_symbols_locate(struct kernel_symbols *symbols, uint64_t address,
                           struct location *location)
{
    location_reset(location, address);
    if (!symbols->is_loaded)
        load(symbols);
    if (find_text(symbols, address)) {
        char *rest = symbols->text;
        vector_push(&location->calls, {demangle(strsep(&rest, " \t"), &symbols->name)});
        location->module = rest;
    }
    return symbols->can_ask || symbols->list.functions.count;
}

#include "calls/modules.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/mman.h>

#include "calls/callbacks.h"
#include "calls/process.h"
#include "interpose.h"
#include "preload/maps.h"
#include "system_call.h"

static struct module *_Atomic modules;

struct search {
    struct module *module;
    uint64_t address;
    char *room; // not on the stack, which may be a small one
};

// Not strtoull(), which may set errno.
static uint64_t take_hex(const char **text)
{
    uint64_t number = 0;
    for (; **text != '-' && **text != ' '; ++*text)
        number = number * 16 + (**text <= '9' ? **text - '0' : **text - 'a' + 10);
    ++*text;
    return number;
}

static uint32_t publish(const char *line, size_t length)
{
    struct call_board *board = process_board();
    if (!board || board->mappings_size >= MAPPINGS_SIZE)
        return 0;
    size_t offset = 1 + atomic_fetch_add(&board->mappings_size, length + 1);
    if (offset + length >= MAPPINGS_SIZE)
        return 0;
    memcpy(board->mappings + offset, line, length);
    return (uint32_t)offset;
}

static bool search_lines(struct maps_reader *reader, void *context)
{
    const struct search *search = context;
    const char *end = search->room + maps_read_lines(reader, search->room, MAPS_LEAST_ROOM);
    for (const char *line = search->room, *last; (last = memchr(line, '\n', end - line));
         line = last + 1) {
        const char *rest = line;
        uint64_t low = take_hex(&rest), high = take_hex(&rest);
        if (search->address >= low && search->address < high) {
            search->module->code_start = low;
            search->module->code_end = high;
            search->module->mapping = publish(line, last + 1 - line);
            return false;
        }
    }
    return true;
}

static void tell_recorder(struct module *module, uint64_t address)
{
    long room = system_call(SYS_mmap, NULL, MAPS_LEAST_ROOM, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room < 0)
        return;
    maps_send(search_lines, &(struct search){module, address, (char *)room});
    system_call(SYS_munmap, room, MAPS_LEAST_ROOM);
}

// The loader does not say where the tables end, but they say so themselves.
static struct cfi_section section_at(uint64_t address)
{
    return (struct cfi_section){{(const uint8_t *)address, address ? INT32_MAX : 0}, address};
}

static bool is_same(const struct module *module, const struct dl_find_object *object)
{
    return module->start == (uint64_t)object->dlfo_map_start &&
           module->cfi.header.address == (uint64_t)object->dlfo_eh_frame;
}

struct module *module_at(uint64_t address)
{
    struct dl_find_object object;
    if (_dl_find_object((void *)address, &object) != 0)
        return NULL;
    for (struct module *module = modules; module; module = module->next)
        if (!module->is_unloaded && is_same(module, &object) &&
            (!module->code_end || module_address(module, address).mapping == module->mapping))
            return module;
    struct module *module = process_allocate(sizeof *module);
    if (!module)
        return NULL;
    module->start = (uint64_t)object.dlfo_map_start;
    module->first_path = paths_count();
    module->cfi.header = section_at((uint64_t)object.dlfo_eh_frame);
    module->cfi.frames = section_at(cfi_frames_address(module->cfi.header));
    tell_recorder(module, address);
    module->next = modules;
    while (!atomic_compare_exchange_weak(&modules, &module->next, module))
        continue;
    return module;
}

DEFINE_REAL(dlclose)

// Another library may come to lie at the same addresses.
EXPORTED int dlclose(void *handle)
{
    int outcome = real_dlclose()(handle);
    for (struct module *module = modules; module; module = module->next) {
        struct dl_find_object object;
        if (module->is_unloaded ||
            (_dl_find_object((void *)module->start, &object) == 0 && is_same(module, &object)))
            continue;
        module->is_unloaded = true;
        places_retire(module);
        paths_retire(module);
        callbacks_forget_code();
    }
    return outcome;
}

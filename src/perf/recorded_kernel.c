#include "perf/recorded_kernel.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/utsname.h>

#include "base/text.h"

#define KERNEL_PATH "[kernel.kallsyms]"
#define SHORTEST_BUILD_ID 16 // digits
#define MAX_MODULES 4096
#define MAX_TEXT_SIZE (64 * MIB)

void recorded_kernel_deinit(struct recorded_kernel *kernel)
{
    FOR_EACH (module, &kernel->modules)
        free(module->path);
    vector_deinit(&kernel->modules);
}

// The kernel proper is mapped as "[kernel.kallsyms]_text", with that symbol's address as offset.
void recorded_kernel_map(struct recorded_kernel *kernel, const struct mapped_file *file)
{
    struct kernel_range range = {file->start, file->size};
    if (kernel->is_judged)
        return;
    if (text_starts_with(file->path, KERNEL_PATH)) {
        kernel->text = range;
        kernel->anchor_name = text_ends_with(file->path, "]_stext") ? "_stext" : "_text";
        kernel->anchor = file->offset;
        memcpy(kernel->build_id, file->build_id, sizeof kernel->build_id);
    } else if (kernel->modules.count < MAX_MODULES) {
        vector_push(&kernel->modules, {range, string_copy(file->path)});
    }
}

bool layout_is_of_this_machine(const struct layout *layout)
{
    struct utsname ours;
    return uname(&ours) == 0 && layout->host && strcmp(layout->host, ours.nodename) == 0 &&
           layout->release && strcmp(layout->release, ours.release) == 0;
}

// 0 if it is hidden. The start of the text is near the top of the list, which is slow to read.
static uint64_t find_running_symbol(const char *name)
{
    FILE *list = fopen("/proc/kallsyms", "re");
    AUTO_FREE char *ending = string_format(" %s\n", name);
    char line[1024];
    uint64_t address = 0;
    while (list && fgets(line, sizeof line, list)) {
        if (text_ends_with(line, ending)) {
            address = strtoull(line, NULL, 16);
            break;
        }
    }
    if (list)
        fclose(list);
    return address;
}

// An ID is too long to turn up among the kernel's notes by chance.
static bool is_running_build(const char *build_id)
{
    AUTO_CLOSE int fd = open("/sys/kernel/notes", O_RDONLY | O_CLOEXEC);
    CLEANUP(buffer_deinit) struct buffer notes = {0};
    CLEANUP(buffer_deinit) struct buffer hex = {0};
    if (fd >= 0 && file_read_all(fd, &notes))
        FOR_EACH (byte, &notes)
            buffer_format(&hex, "%02x", *byte);
    return strlen(build_id) >= SHORTEST_BUILD_ID && strstr(buffer_string(&hex), build_id);
}

// /proc/modules has lines like "nf_nat 65536 1 xt_nat, Live 0xffffffffc0a01000". perf gives a
// module's file, or "[nf_nat]".
static bool is_still_loaded(const struct kernel_module *module, const char *loaded)
{
    const char *base = path_base_name(module->path) + (*module->path == '[');
    AUTO_FREE char *name = string_format("\n%.*s ", (int)strcspn(base, ".]"), base);
    for (char *dash; (dash = strchr(name, '-'));)
        *dash = '_';
    const char *line = strstr(loaded, name), *address = line ? strstr(line, " 0x") : NULL;
    return address && strtoull(address, NULL, 16) == module->range.start;
}

// Each boot puts modules elsewhere, so only those that have not moved are known to be the same.
static void keep_loaded_modules(struct recorded_kernel *kernel)
{
    AUTO_FREE char *list = file_read_text("/proc/modules");
    AUTO_FREE char *loaded = string_format("\n%s", list ? list : "");
    FOR_EACH (module, &kernel->modules)
        if (kernel->shift || !is_still_loaded(module, loaded))
            module->range.size = 0;
}

static void judge(struct recorded_kernel *kernel)
{
    kernel->is_judged = true;
    const char *build_id =
        *kernel->build_id ? kernel->build_id : layout_build_id(kernel->layout, KERNEL_PATH);
    bool is_candidate =
        *build_id ? is_running_build(build_id) : layout_is_of_this_machine(kernel->layout);
    uint64_t running =
        is_candidate && kernel->anchor ? find_running_symbol(kernel->anchor_name) : 0;
    kernel->shift = running - kernel->anchor;
    if (!kernel->anchor) {
        kernel->obstacle = "the file does not say where the kernel was";
        kernel->remedy = "record as root";
    } else if (is_candidate && !running) {
        kernel->obstacle = "the kernel hides its symbols from this user";
        kernel->remedy = "run sonde with sudo";
    } else if (!is_candidate || (!*build_id && kernel->shift)) {
        kernel->obstacle = "the file does not show that it was recorded on the running kernel";
        kernel->remedy = "read it where it was recorded, or give sonde the output of `perf script`";
    } else {
        keep_loaded_modules(kernel);
    }
}

static bool holds(struct kernel_range range, uint64_t address)
{
    return address - range.start < range.size;
}

uint64_t recorded_kernel_address(struct recorded_kernel *kernel, uint64_t address)
{
    if (!kernel->is_judged)
        judge(kernel);
    if (kernel->obstacle)
        return 0;
    FOR_EACH (module, &kernel->modules)
        if (holds(module->range, address))
            return address;
    // Some versions of perf let the text reach to the end of memory, over the modules.
    bool is_in_text = holds(kernel->text, address) && address - kernel->anchor < MAX_TEXT_SIZE;
    return is_in_text ? address + kernel->shift : 0;
}

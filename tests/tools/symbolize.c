// symbolize elf FILE [ROOT] | kernel | jit FILE
//
// Prints a line for each hexadecimal address on standard input: `function|declared in|file|line`
// for each call, from the real function inwards and between tabs, or `?START` if it has no name.
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#include "binary/jit_symbols.h"

static bool read_address(uint64_t *address)
{
    char line[32];
    if (!fgets(line, sizeof line, stdin))
        return false;
    *address = strtoull(line, NULL, 16);
    return true;
}

static void print_location(const struct location *location)
{
    FOR_EACH (call, &location->calls)
        printf("%s%s|%s|%s|%u", call == location->calls.items ? "" : "\t", call->function,
               call->function_file ?: "", call->file ?: "", call->line);
    if (!location->calls.count)
        printf("?%" PRIx64, location->function_start);
    putchar('\n');
}

static struct error *name_elf(const char *path, const char *root, struct location *location)
{
    AUTO_FREE char *outside = string_format("%s%s", root ?: "", path);
    AUTO_CLOSE int fd = open(outside, O_RDONLY), root_fd = root ? open(root, O_PATH) : -1;
    OWNED(image) *image = NULL;
    TRY(image_open(fd, path, root_fd, &image));
    struct debug_search search = {.use_debuginfod = getenv("SYMBOLIZE_DOWNLOADS")};
    OWNED(symbols) *symbols = symbols_create(image, &search);
    for (uint64_t address; read_address(&address); print_location(location))
        symbols_locate(symbols, address, location);
    return NULL;
}

static struct error *name_kernel(struct location *location)
{
    OWNED(kernel_symbols) *symbols = kernel_symbols_create();
    for (uint64_t address; read_address(&address); print_location(location))
        if (!kernel_symbols_locate(symbols, address, location))
            return error_create("the kernel hides its addresses");
    return NULL;
}

static struct error *name_jit(const char *path, struct location *location)
{
    OWNED(jit_symbols) *symbols = jit_symbols_create(open(path, O_RDONLY));
    jit_symbols_update(symbols, 0);
    for (uint64_t address; read_address(&address); print_location(location))
        jit_symbols_locate(symbols, address, UINT64_MAX, location);
    return NULL;
}

int main(int argc, char **argv)
{
    CLEANUP(location_deinit) struct location location = {0};
    OWNED(error) *error = strcmp(argv[1], "elf") == 0   ? name_elf(argv[2], argv[3], &location)
                          : strcmp(argv[1], "jit") == 0 ? name_jit(argv[2], &location)
                                                        : name_kernel(&location);
    if (error)
        fprintf(stderr, "%s\n", error->message);
    return error != NULL;
}

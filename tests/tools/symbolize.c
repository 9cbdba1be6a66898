// symbolize FILE [ROOT] < ADDRESSES
//
// Prints a line for each hexadecimal address: tab-separated `function|declared in|file|line`, from
// the real function inwards, or `?START` if it has no name. FILE may be `kernel`.
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#include "binary/symbols.h"

static void print_location(const struct location *location)
{
    FOR_EACH (call, &location->calls)
        printf("%s%s|%s|%s|%u", call == location->calls.items ? "" : "\t", call->function,
               call->function_file ?: "", call->file ?: "", call->line);
    if (!location->calls.count)
        printf("?%" PRIx64, location->function_start);
    putchar('\n');
}

static struct error *open_image(const char *path, const char *root, struct image **image)
{
    AUTO_FREE char *outside = string_format("%s%s", root ?: "", path);
    AUTO_CLOSE int fd = open(outside, O_RDONLY), root_fd = root ? open(root, O_PATH) : -1;
    return image_open(fd, path, root_fd, image);
}

int main(int argc, char **argv)
{
    OWNED(image) *image = NULL;
    OWNED(error) *error = strcmp(argv[1], "kernel") ? open_image(argv[1], argv[2], &image) : NULL;
    if (error) {
        fprintf(stderr, "%s\n", error->message);
        return 1;
    }
    OWNED(symbols) *symbols = symbols_create(image, NULL);
    OWNED(kernel_symbols) *kernel = kernel_symbols_create();
    CLEANUP(location_deinit) struct location location = {0};
    for (char line[32]; fgets(line, sizeof line, stdin);) {
        uint64_t address = strtoull(line, NULL, 16);
        if (image)
            symbols_locate(symbols, address, &location);
        else if (!kernel_symbols_locate(kernel, address, &location))
            return 2;
        print_location(&location);
    }
    return 0;
}

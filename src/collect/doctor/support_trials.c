// The trials of what sonde loads: BPF programs, drivers, debug files and libraries.
#include <dlfcn.h>
#include <errno.h>

#include "binary/debug_file.h"
#include "binary/disassembly.h"
#include "binary/kernel_lookup.h"
#include "binary/zydis.h"
#include "collect/doctor/trials.h"
#include "collect/system/gpus.h"

struct error *try_bpf(struct buffer *seen)
{
    CLEANUP(kernel_lookup_deinit) struct kernel_lookup lookup;
    if (kernel_lookup_init(&lookup)) {
        buffer_add_string(seen, "loaded a program");
        return NULL;
    }
    if (errno == EPERM || errno == EACCES)
        return error_create("this user may not load BPF programs; run sonde with sudo (in Docker, "
                            "with `--cap-add BPF --cap-add PERFMON`)");
    return error_advise(error_from_errno("the kernel rejects the program"),
                        "use Linux 5.13 or later, built with CONFIG_BPF_EVENTS");
}

struct error *try_gpu(struct buffer *seen)
{
    OWNED(gpu_reader) *reader = NULL;
    TRY(gpu_reader_create(&reader));
    const struct gpu_reading *reading = gpu_read(reader, GPU_WANT(GPU_BUSY));
    if (!reading->gpus.count)
        return error_create(
            "the driver finds no GPU; in Docker, start the container with `--gpus all`");
    FOR_EACH (gpu, &reading->gpus)
        if (gpu->fault)
            return error_create("GPU %u does not answer: %s", gpu->index, gpu->fault);
    buffer_format(seen, "read %zu x %s, with driver %s", reading->gpus.count,
                  reading->gpus.items[0].name, reading->driver_version);
    return NULL;
}

struct error *try_debug_files(struct buffer *seen)
{
    Dl_info library;
    if (!dladdr(dlsym(RTLD_DEFAULT, "__libc_start_main"), &library))
        return error_create("cannot find the C library");
    OWNED(image) *image = NULL;
    TRY(image_open_path(library.dli_fname, &image));
    OWNED(image) *debug = debug_file_find(image, &(struct debug_search){0});
    if (!image_has_dwarf(debug ? debug : image))
        return error_create("%s has none; install them with `sudo apt install libc6-dbg`, or set "
                            "DEBUGINFOD_URLS and add --debuginfod",
                            image->path);
    buffer_format(seen, "found those of %s", image->path);
    return NULL;
}

struct error *try_disassembler(struct buffer *seen)
{
    static const uint8_t code[] = {0x48, 0x89, 0xe5};
    TRY(zydis_load());
    struct disassembled instruction;
    disassemble((struct bytes){code, sizeof code}, 0, SYNTAX_ATT, &instruction);
    if (instruction.size != sizeof code)
        return error_create("Zydis decodes a known instruction wrongly; install Zydis 4");
    buffer_format(seen, "decoded `%s`", instruction.text);
    return NULL;
}

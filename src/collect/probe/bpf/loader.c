#include "collect/probe/bpf/loader.h"

#include <errno.h>
#include <stdio.h>

#include "base/text.h"
#include "collect/probe/bpf/generator.h"
#include "collect/probe/libbpf.h"

#define LOG_SIZE (64 * KIB) // the kernel keeps the end

// `log` may be NULL, which is much faster.
static int try_loading(const struct hook *hook, const struct maps *maps,
                       const struct object_code *object, bool sleeps, char *log)
{
    AUTO_VECTOR(struct bpf_insn) code = {0};
    AUTO_VECTOR(struct bpf_func_info) functions = {0};
    FOR_EACH (instruction, object)
        vector_push(&code, instruction->code);
    FOR_EACH (start, &object->function_starts)
        vector_push(&functions, {*start, maps->function_type});
    struct bpf_prog_load_opts options = {
        .sz = offsetof(struct bpf_prog_load_opts, log_buf) + sizeof options.log_buf,
        .expected_attach_type = hook->attach_type,
        .attach_btf_id = hook->kernel_id,
        .prog_flags = sleeps ? BPF_F_SLEEPABLE : 0,
        .prog_btf_fd = libbpf.btf__fd(maps->btf),
        .func_info = functions.items,
        .func_info_cnt = functions.count,
        .func_info_rec_size = sizeof *functions.items,
        .log_level = log != NULL,
        .log_size = log ? LOG_SIZE : 0,
        .log_buf = log,
    };
    return libbpf.bpf_prog_load(hook->program_type, "sonde", "Dual BSD/GPL", code.items, code.count,
                                &options);
}

// The log ends with the instructions that were followed, the cause, and some statistics.
static struct error *explain_refusal(const struct object_code *object, int failure, char *log)
{
    const char *cause = failure == E2BIG ? "too many instructions" : strerror(failure);
    size_t last = 0;
    for (char *line; (line = strsep(&log, "\n"));) {
        char *end;
        size_t index = strtoul(line, &end, 10);
        if (end != line && text_starts_with(end, ": ("))
            last = MIN(index, object->count - 1);
        else if (end == line && *line && !text_starts_with(line, "processed "))
            cause = line;
    }
    struct error *error = error_create("the kernel refuses the code for this (%.200s)", cause);
    if (failure == E2BIG)
        error = error_advise(error, "the probe's clauses are too many or too large for it");
    return error_at(object->items[last].place, error);
}

static struct error *load_sleepable(const struct program *program, struct maps *maps, int *fd)
{
    CLEANUP(object_code_deinit) struct object_code object = {0};
    TRY(generate_program(program, maps, true, &object));
    *fd = try_loading(program->hook, maps, &object, true, NULL);
    return NULL;
}

struct error *load_program(const struct program *program, struct maps *maps, int *fd)
{
    CLEANUP(object_code_deinit) struct object_code object = {0};
    *fd = -1;
    TRY(generate_program(program, maps, false, &object));
    if (object.reads_process && program->hook->may_sleep)
        TRY(load_sleepable(program, maps, fd));
    if (*fd < 0)
        *fd = try_loading(program->hook, maps, &object, false, NULL);
    if (*fd >= 0)
        return NULL;
    int failure = errno;
    if (failure == EPERM)
        return error_from_bpf("load the script into the kernel");
    AUTO_FREE char *log = memory_allocate(LOG_SIZE, 1);
    close_at(&(int){try_loading(program->hook, maps, &object, false, log)});
    return explain_refusal(&object, failure, log);
}

uint64_t program_misses(int fd)
{
    struct bpf_prog_info information = {0};
    libbpf.bpf_obj_get_info_by_fd(fd, &information, &(uint32_t){sizeof information});
    return information.recursion_misses;
}

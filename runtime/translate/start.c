// The translator is started with the program's own arguments and environment. It loads the program
// beside itself, and hands it the stack that the kernel made.
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "system_call.h"
#include "translate/cache.h"
#include "translate/decoder.h"
#include "translate/elf_file.h"
#include "translate/exits.h"
#include "translate/open_calls.h"
#include "translate/paths.h"
#include "translate/program.h"
#include "translate/roots.h"
#include "translate/signals.h"
#include "translate/switch.h"
#include "translate/tool.h"

#define HAS_FSGSBASE 2
#define FIRST_FLAGS 0x202
#define EXIT_CANNOT_RUN 126

struct launch {
    char **arguments, **environment;
    Elf64_auxv_t *facts;
    const char *path;
    int segment;
    bool is_prepared;
};

static _Noreturn void refuse_to_start(void)
{
    static const char text[] = "sonde-translate is a part of `sonde count`, which starts it\n";
    system_call(SYS_write, 2, text, sizeof text - 1);
    for (;;)
        system_call(SYS_exit_group, EXIT_CANNOT_RUN);
}

// Takes the translator's variable out of the environment.
static struct launch read_launch(uint64_t *stack)
{
    struct launch launch = {(char **)stack + 1, (char **)stack + *stack + 2};
    char **end = launch.environment;
    while (*end)
        end++;
    const size_t prefix = strlen(TRANSLATE_VARIABLE "=");
    if (end == launch.environment || strlen(end[-1]) <= prefix + SEGMENT_DIGITS ||
        memcmp(end[-1], TRANSLATE_VARIABLE "=", prefix) != 0)
        refuse_to_start();
    const char *digits = end[-1] + prefix;
    memcpy(segment_digits, digits, SEGMENT_DIGITS);
    for (size_t i = 0; i < SEGMENT_DIGITS; i++)
        launch.segment = launch.segment * 10 + digits[i] - '0';
    launch.is_prepared = digits[SEGMENT_DIGITS] == ';';
    launch.path = digits + SEGMENT_DIGITS + 1;
    const Elf64_auxv_t *last = (const Elf64_auxv_t *)(end + 1);
    while (last->a_type)
        last++;
    memmove(end - 1, end, (const char *)(last + 1) - (const char *)end);
    launch.facts = (Elf64_auxv_t *)end;
    return launch;
}

// One that the kernel did not give is the list's end, whose value means nothing.
static uint64_t *fact(const struct launch *launch, uint64_t type)
{
    Elf64_auxv_t *entry = launch->facts;
    while (entry->a_type && entry->a_type != type)
        entry++;
    return &entry->a_un.a_val;
}

static void take_name(const char *path)
{
    const char *name = path;
    for (; *path; path++)
        if (*path == '/')
            name = path + 1;
    system_call(SYS_prctl, PR_SET_NAME, name);
}

static uint64_t address_of_headers(const struct elf_file *file)
{
    const Elf64_Phdr *own = elf_segment(file, PT_PHDR), *first = elf_segment(file, PT_LOAD);
    return file->bias +
           (own ? own->p_vaddr : first->p_vaddr - first->p_offset + file->header.e_phoff);
}

// Returns where it starts.
static uint64_t load(const struct launch *launch, const char *path)
{
    struct elf_file file;
    char loader[PATH_MAX], link[sizeof "/proc/self/fd/" + NUMBER_SIZE];
    long fd = system_call(SYS_open, path, O_RDONLY | O_CLOEXEC);
    if (elf_read(&file, fd) != ELF_FINE)
        fail(path, " changed while it was started");
    elf_map(&file, path, 0);
    bool has_loader = elf_read_loader(&file, &loader);
    if (system_call(SYS_readlink, JOIN(link, "/proc/self/fd/", DECIMAL(fd)), program_path,
                    sizeof program_path - 1) < 0)
        JOIN(program_path, path);
    system_call(SYS_close, fd);
    *fact(launch, AT_PHDR) = address_of_headers(&file);
    *fact(launch, AT_PHNUM) = file.header.e_phnum;
    *fact(launch, AT_ENTRY) = file.bias + file.header.e_entry;
    *fact(launch, AT_EXECFN) = (uint64_t)launch->path;
    const Elf64_Phdr *stack = elf_segment(&file, PT_GNU_STACK);
    if (stack && stack->p_flags & PF_X)
        system_call(SYS_mprotect, (uint64_t)launch->path & -PAGE, PAGE,
                    PROT_READ | PROT_WRITE | PROT_EXEC | PROT_GROWSDOWN);
    if (has_loader) {
        elf_load(&file, loader, 0);
        *fact(launch, AT_BASE) = file.bias;
    }
    return file.bias + file.header.e_entry;
}

// Only the first program can have these faults: for later ones, exec has failed.
static void check_program(struct thread *thread, const struct launch *launch,
                          const struct program *program, long failure)
{
    if (failure)
        fail("the interpreter or loader that it names is missing or cannot be run (a #! line must "
             "not end in CRLF)");
    if (program->obstacle)
        fail(program->word_count ? "its interpreter " : "it ", program->obstacle);
    if (!program->word_count || launch->is_prepared)
        return;
    board->segment.programs_attached++;
    program_run(thread, program, launch->path, (uint64_t)launch->arguments,
                (uint64_t)launch->environment);
    fail("its interpreter could not be started");
}

void engine_start(uint64_t *stack)
{
    static struct signal_action actions[SIGNAL_COUNT];
    struct launch launch = read_launch(stack);
    struct program program;
    long failure = program_inspect(&program, launch.path);
    // The recording is over, or this process has become another user.
    if (!board_attach(launch.segment)) {
        system_call(SYS_execve, program.file, launch.arguments, launch.environment);
        refuse_to_start();
    }
    take_name(launch.path);
    if (!(*fact(&launch, AT_HWCAP2) & HAS_FSGSBASE))
        fail("the translator needs Linux 5.9 and a CPU with FSGSBASE");
    exits_init();
    struct thread *thread = thread_take();
    thread_bind(thread);
    check_program(thread, &launch, &program, failure);
    board->segment.programs_attached++;
    thread->actions = actions;
    signal_actions_reset(thread);
    cache_init();
    open_calls_init();
    decoder_load(board->decoder);
    thread->pc = load(&launch, program.file);
    thread->registers[RSP] = (uint64_t)stack;
    thread->flags = FIRST_FLAGS;
    roots_start_process(thread, true);
    roots_start_thread(thread);
    thread->path = path_at_root(thread, routine_at(thread->pc), ENTERED_AT_START);
    FOR_EACH_TOOL_WITH(tool, start)
    (*tool)->start(board->tool_settings[tool - tools]);
    FOR_EACH_TOOL_WITH(tool, start_thread)
    (*tool)->start_thread(thread);
    thread->exit = plain_exit(EXIT_NONE);
    engine_resume();
}

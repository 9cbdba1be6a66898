#include "translate/program.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "system_call.h"
#include "translate/elf_file.h"
#include "translate/emit.h"
#include "translate/memory.h"
#include "translate/switch.h"
#include "translate/system_calls.h"

char program_path[PATH_MAX];
char segment_digits[SEGMENT_DIGITS + 1];

bool is_link_to_program(const char *path)
{
    char by_number[sizeof "/proc//exe" + NUMBER_SIZE];
    return memcmp(path, "/proc/", strlen("/proc/")) == 0 &&
           (strcmp(path, "/proc/self/exe") == 0 || strcmp(path, "/proc/thread-self/exe") == 0 ||
            strcmp(path, JOIN(by_number, "/proc/", DECIMAL(system_call(SYS_getpid)), "/exe")) == 0);
}

static long check_runnable(const char *path, struct stat *status)
{
    long result = system_call(SYS_stat, path, status);
    return result ?: !S_ISREG(status->st_mode) ? -EACCES : system_call(SYS_access, path, X_OK);
}

static bool is_blank(char character)
{
    return character == ' ' || character == '\t';
}

// After "#!" come the interpreter, and at most one argument, which may hold blanks.
static long take_script_line(struct program *program, char *line)
{
    char *end = line;
    while (*end && *end != '\n')
        end++;
    while (is_blank(end[-1]))
        end--;
    *end = 0;
    char *at = line + strlen("#!");
    while (is_blank(*at))
        at++;
    program->file = at;
    while (*at && !is_blank(*at))
        at++;
    while (is_blank(*at))
        *at++ = 0;
    if (*at)
        program->words[program->word_count++] = at;
    program->words[program->word_count++] = program->file;
    return *program->file ? 0 : -ENOEXEC;
}

static bool changes_identity(const struct stat *status)
{
    return (status->st_mode & S_ISUID && status->st_uid != system_call(SYS_geteuid)) ||
           (status->st_mode & S_ISGID && status->st_gid != system_call(SYS_getegid));
}

static long inspect_elf(struct program *program, long fd, const struct stat *status)
{
    struct elf_file file;
    char loader[PATH_MAX];
    enum elf_verdict verdict = elf_read(&file, fd);
    program->obstacle = verdict == ELF_32_BIT      ? "is a 32-bit program"
                        : verdict == ELF_FOREIGN   ? "is for another kind of CPU"
                        : verdict == ELF_DAMAGED   ? "is neither an x86-64 program nor a #! script"
                        : changes_identity(status) ? "is set-user-ID or set-group-ID"
                                                   : NULL;
    return !program->obstacle && elf_read_loader(&file, &loader)
               ? check_runnable(loader, &(struct stat){0})
               : 0;
}

long program_inspect(struct program *program, const char *path)
{
    *program = (struct program){is_link_to_program(path) ? program_path : path};
    for (size_t depth = 0; depth < MAX_SCRIPT_DEPTH; depth++) {
        struct stat status = {0};
        long result = check_runnable(program->file, &status);
        if (result)
            return result;
        long fd = system_call(SYS_open, program->file, O_RDONLY | O_CLOEXEC);
        if (fd < 0) {
            program->obstacle = "cannot be read";
            return 0;
        }
        char *line = program->lines[depth];
        system_call(SYS_read, fd, line, SCRIPT_LINE_SIZE - 1);
        bool is_script = line[0] == '#' && line[1] == '!';
        result = is_script ? take_script_line(program, line) : inspect_elf(program, fd, &status);
        system_call(SYS_close, fd);
        if (result || !is_script)
            return result;
    }
    return -ELOOP;
}

static bool count_words(uint64_t list, size_t *count)
{
    for (uint64_t word; list; ++*count) {
        if (!guest_read(&word, list + *count * sizeof word, sizeof word))
            return false;
        if (!word)
            break;
    }
    return true;
}

// It outlasts an exec that succeeds in a child which shares memory, so the thread keeps it.
static const char **room_for_words(struct thread *thread, size_t count)
{
    if (count * sizeof(char *) > thread->exec_memory_size) {
        pages_free(thread->exec_memory, thread->exec_memory_size);
        thread->exec_memory_size = ROUND_UP(count * sizeof(char *), PAGE);
        thread->exec_memory = pages_take(thread->exec_memory_size);
    }
    return thread->exec_memory;
}

static const char **append_words(const char **to, uint64_t list, size_t count)
{
    return guest_read(to, list, count * sizeof *to) ? to + count : to;
}

long program_run(struct thread *thread, const struct program *program, const char *path,
                 uint64_t arguments, uint64_t environment)
{
    size_t argument_count = 0, variable_count = 0;
    if (!count_words(arguments, &argument_count) || !count_words(environment, &variable_count))
        return -EFAULT;
    const char **words =
        room_for_words(thread, program->word_count + argument_count + variable_count + 4);
    const char **at = words;
    for (size_t i = program->word_count; i--;)
        *at++ = program->words[i];
    size_t skipped = program->word_count && argument_count;
    if (program->word_count)
        *at++ = path;
    at = append_words(at, arguments + skipped * sizeof *at, argument_count - skipped);
    *at++ = NULL;
    const char **variables = at;
    at = append_words(at, environment, variable_count);
    char own[sizeof TRANSLATE_VARIABLE + sizeof segment_digits + PATH_MAX];
    *at++ = JOIN(own, TRANSLATE_VARIABLE, "=", segment_digits, ";",
                 is_link_to_program(path) ? program_path : path);
    *at = NULL;
    board->segment.programs_started++;
    long result =
        interruptible_call(SYS_execve, (uint64_t[6]){(uint64_t)board->translator, (uint64_t)words,
                                                     (uint64_t)variables});
    board->segment.programs_started--;
    return result;
}

// What execveat() names, as a path that still holds once descriptors are closed.
static long read_path(char (*path)[PATH_MAX], int folder, uint64_t name_address)
{
    char name[PATH_MAX], link[sizeof "/proc/self/fd/" + NUMBER_SIZE], start[PATH_MAX] = "";
    long result = guest_read_string(name, name_address, sizeof name);
    if (result)
        return result;
    if (folder != AT_FDCWD && *name != '/')
        system_call(SYS_readlink, JOIN(link, "/proc/self/fd/", DECIMAL(folder)), start,
                    sizeof start - 1);
    JOIN(*path, start, *start && *name ? "/" : "", name);
    return 0;
}

long emulate_exec(struct thread *thread, const uint64_t *arguments)
{
    long number = (long)thread->registers[RAX];
    bool has_folder = number == SYS_execveat;
    const uint64_t *own = arguments + has_folder;
    char path[PATH_MAX];
    long result = read_path(&path, has_folder ? (int)arguments[0] : AT_FDCWD, own[0]);
    if (result)
        return result;
    struct program program;
    result = program_inspect(&program, path);
    if (result && !has_folder)
        return result;
    if (!result && !program.obstacle) {
        result = program_run(thread, &program, path, own[1], own[2]);
        if (result != -ENOENT && result != -EACCES)
            return result;
    }
    // It runs as it is, if the kernel can run it; the recorder then finds one program missing.
    board->segment.programs_started++;
    if (program.obstacle)
        JOIN(board->uncounted, path, ", which ", program.obstacle);
    result = interruptible_call(number, arguments);
    board->segment.programs_started--;
    return result;
}

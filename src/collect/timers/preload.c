#include "collect/timers/preload.h"

#include <elf.h>
#include <fcntl.h>
#include <limits.h>

#include "base/text.h"

#define PRELOAD "LD_PRELOAD"

struct error *preload_find(const char *name, char **path)
{
    AUTO_FREE char *executable = realpath("/proc/self/exe", NULL);
    if (!executable)
        return error_from_errno("cannot find sonde's own executable");
    int length = (int)(path_base_name(executable) - executable);
    // As it is installed, and as it is built.
    static const char *const places[] = {"../lib/sonde", "lib/sonde"};
    AUTO_FREE char *found = NULL;
    for (size_t i = 0; !found && i < ARRAY_LENGTH(places); i++) {
        AUTO_FREE char *candidate = string_format("%.*s%s/%s", length, executable, places[i], name);
        found = realpath(candidate, NULL);
    }
    if (!found)
        return error_create("%.*s%s/%s is missing; install sonde again", length, executable,
                            places[0], name);
    if (strpbrk(found, " :"))
        return error_create(PRELOAD " cannot name %s; move sonde to a path with no space or colon",
                            found);
    *path = TAKE(found);
    return NULL;
}

// `*loader` stays empty if the program names none.
static void read_loader(int fd, const Elf64_Ehdr *header, char (*loader)[PATH_MAX])
{
    Elf64_Phdr segment;
    for (size_t i = 0; i < header->e_phnum; i++)
        if (pread(fd, &segment, sizeof segment, (off_t)(header->e_phoff + i * sizeof segment)) ==
                sizeof segment &&
            segment.p_type == PT_INTERP &&
            pread(fd, *loader, MIN(segment.p_filesz, PATH_MAX - 1), (off_t)segment.p_offset) > 0)
            return;
}

const char *preload_obstacle(const char *program)
{
    AUTO_CLOSE int fd = open(program, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    Elf64_Ehdr header;
    if (read(fd, &header, sizeof header) != sizeof header ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return NULL;
    if (header.e_ident[EI_CLASS] != ELFCLASS64)
        return "is a 32-bit program";
    char loader[PATH_MAX] = "";
    read_loader(fd, &header, &loader);
    return !*loader ? "is linked statically" : strstr(loader, "ld-musl") ? "uses musl" : NULL;
}

static bool is_entry_of(const char *entry, const char *variable)
{
    return text_starts_with(entry, variable) && entry[strlen(variable)] == '=';
}

void environment_init(struct environment *environment, const char *library, const char *variable,
                      const char *value)
{
    *environment = (struct environment){0};
    for (char **entry = environ; *entry; entry++)
        if (!is_entry_of(*entry, PRELOAD) && !is_entry_of(*entry, variable))
            vector_push(environment, string_copy(*entry));
    const char *others = getenv(PRELOAD);
    vector_push(environment, others && *others ? string_format(PRELOAD "=%s:%s", others, library)
                                               : string_format(PRELOAD "=%s", library));
    vector_push(environment, string_format("%s=%s", variable, value));
    vector_push(environment, NULL);
}

void environment_deinit(struct environment *environment)
{
    FOR_EACH (entry, environment)
        free(*entry);
    vector_deinit(environment);
}

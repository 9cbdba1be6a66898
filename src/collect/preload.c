#include "collect/preload.h"

#include <elf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/shm.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/hash_index.h"
#include "base/text.h"

#define PRELOAD "LD_PRELOAD"

// Every recording comes here, and realpath() would take a system call for each folder on the way.
struct error *preload_locate(const char *name, char **path)
{
    char executable[PATH_MAX] = "";
    if (readlink("/proc/self/exe", executable, sizeof executable - 1) < 0)
        return error_from_errno("cannot find sonde's own executable");
    int built = (int)(path_base_name(executable) - executable), installed = MAX(built - 1, 1);
    while (installed > 1 && executable[installed - 1] != '/')
        installed--;
    const int prefix_lengths[] = {installed, built};
    for (size_t i = 0; i < ARRAY_LENGTH(prefix_lengths); i++) {
        *path = string_format("%.*slib/sonde/%s", prefix_lengths[i], executable, name);
        if (access(*path, F_OK) == 0)
            return NULL;
        free(TAKE(*path));
    }
    return error_create("%.*slib/sonde/%s is missing; install sonde again", installed, executable,
                        name);
}

struct error *preload_find(const char *name, char **path)
{
    AUTO_FREE char *found = NULL;
    TRY(preload_locate(name, &found));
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

static void make_environment(struct preload *preload, const char *library, int segment_id,
                             struct preload_options options)
{
    const char *others = "";
    for (char *const *entry = options.environment ?: environ; *entry; entry++) {
        if (is_entry_of(*entry, PRELOAD))
            others = *entry + sizeof PRELOAD;
        else if (!is_entry_of(*entry, options.variable))
            vector_push(&preload->environment, string_copy(*entry));
    }
    vector_push(&preload->environment,
                string_format(PRELOAD "=%s%s%s", options.goes_first ? library : others,
                              *others ? ":" : "", options.goes_first ? others : library));
    vector_push(&preload->environment, string_format("%s=%d:%" PRIu64, options.variable, segment_id,
                                                     preload->segment->key));
    vector_push(&preload->environment, NULL);
}

// Unlike a file or a descriptor, a segment can be found whatever the target closes or mounts.
// Marked as removed, it goes with the last process that has it attached.
static struct error *create_segment(struct preload *preload, size_t size, int *id)
{
    *id = shmget(IPC_PRIVATE, size, IPC_CREAT | SHM_NORESERVE | 0600);
    void *memory = *id < 0 ? (void *)-1 : shmat(*id, NULL, 0);
    struct error *error = NULL;
    if (memory == (void *)-1)
        error = error_advise(
            error_from_errno("cannot share %zu MB of memory with the program", size / MIB),
            "see the limits of `ipcs -l` and `ulimit -v`");
    else
        preload->segment = memory;
    if (*id >= 0)
        shmctl(*id, IPC_RMID, NULL);
    return error;
}

static void hold_for_life(pthread_mutex_t *mutex)
{
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(mutex, &attributes);
    pthread_mutexattr_destroy(&attributes);
    pthread_mutex_lock(mutex);
}

struct error *preload_share(struct preload *preload, size_t size, int *id)
{
    struct stat namespace;
    if (stat("/proc/self/ns/pid", &namespace) != 0)
        return error_from_errno("cannot follow processes without /proc");
    TRY(create_segment(preload, size, id));
    preload->segment->key = hash_mix(clock_now());
    preload->segment->pid_namespace = namespace.st_ino;
    preload->segment->programs_started = 1;
    hold_for_life(&preload->segment->recorder);
    return NULL;
}

struct error *preload_init(struct preload *preload, struct preload_options options)
{
    AUTO_FREE char *library = NULL;
    TRY(preload_find(options.library, &library));
    int id = -1;
    TRY(preload_share(preload, options.size, &id));
    make_environment(preload, library, id, options);
    return NULL;
}

void preload_deinit(struct preload *preload)
{
    if (preload->segment) {
        preload->segment->is_closed = true;
        pthread_mutex_unlock(&preload->segment->recorder);
        shmdt(TAKE(preload->segment));
    }
    FOR_EACH (entry, &preload->environment)
        free(*entry);
    vector_deinit(&preload->environment);
}

#include "collect/probe/providers/modules.h"

#include <elf.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>

#include "base/text.h"
#include "machine/mapped_file.h"

#define MAX_INTERPRETERS 4 // of a script, as in the kernel

struct search {
    struct modules *modules;
    struct module_files *found;
};

static struct module_file *open_module(struct modules *modules, const char *way, const char *path)
{
    struct stat status;
    if (stat(way, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;
    FOR_EACH (known, &modules->all)
        if ((*known)->device == status.st_dev && (*known)->inode == status.st_ino)
            return *known;
    AUTO_CLOSE int fd = open(way, O_RDONLY | O_CLOEXEC);
    OWNED(image) *image = NULL;
    OWNED(error) *error = fd < 0 ? NULL : image_open(fd, path, -1, &image);
    if (fd < 0 || error || image->machine != EM_X86_64 || image->is_32_bit)
        return NULL;
    struct module_file file = {keep_format(modules->arena, "%s", path),
                               keep_format(modules->arena, "/proc/self/fd/%d", fd),
                               .device = status.st_dev, .inode = status.st_ino};
    go_table_init(&file.go, image);
    file.fd = take_fd(&fd);
    file.image = TAKE(image);
    vector_push(&modules->all, KEEP(modules->arena, file));
    return *vector_last(&modules->all);
}

static bool add_module(struct search search, const char *way, const char *path)
{
    struct module_file *file = open_module(search.modules, way, path);
    FOR_EACH (known, search.found)
        if (*known == file)
            return true;
    if (file)
        vector_push(search.found, file);
    return file;
}

static void add_mapped_file(void *context, const struct mapped_file *file)
{
    if (!mapped_file_has_path(file) || *file->path != '/')
        return;
    struct search search = *(struct search *)context;
    AUTO_FREE char *path = string_copy(file->path);
    if (text_ends_with(path, " (deleted)"))
        *strrchr(path, ' ') = '\0';
    AUTO_FREE char *mapped = string_format("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, file->pid,
                                           file->start, file->start + file->size);
    AUTO_FREE char *rooted = string_format("/proc/%d/root%s", file->pid, file->path);
    if (!add_module(search, mapped, path))
        add_module(search, rooted, path);
}

static struct error *find_in_process(struct search search, pid_t pid)
{
    AUTO_FREE char *maps = file_read_text("/proc/%d/maps", pid);
    if (!maps)
        return error_from_errno("cannot read the mappings of process %d", pid);
    AUTO_FREE char *program = string_format("/proc/%d/exe", pid);
    char path[PATH_MAX];
    uint64_t inode, entry;
    if (process_find_program(pid, path, &inode, &entry))
        add_module(search, program, path);
    mapped_files_parse(pid, maps, add_mapped_file, &search);
    return NULL;
}

// The program's own loader says where it will find the libraries, as it does for ldd.
static void ask_loader(const char *loader, const char *program, struct buffer *answer)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return;
    AUTO_CLOSE int ours = ends[0], theirs = ends[1];
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, theirs, STDOUT_FILENO);
    const char *words[] = {loader, "--list", program, NULL};
    pid_t pid;
    bool runs = posix_spawn(&pid, loader, &actions, NULL, (char **)words, environ) == 0;
    posix_spawn_file_actions_destroy(&actions);
    close_at(&theirs);
    if (runs) {
        file_read_all(ours, answer);
        waitpid(pid, NULL, 0);
    }
}

static void add_real_file(struct search search, const char *path)
{
    AUTO_FREE char *real = realpath(path, NULL);
    if (real)
        add_module(search, real, real);
}

// A line is like "\tlibc.so.6 => /lib/libc.so.6 (0x7f...)" or "\t/lib64/ld-linux.so.2 (0x7f...)".
static void add_libraries(struct search search, const struct module_file *program)
{
    const struct section *loader = image_section(program->image, ".interp");
    CLEANUP(buffer_deinit) struct buffer answer = {0};
    if (loader && memchr(loader->bytes.data, '\0', loader->bytes.size))
        ask_loader((const char *)loader->bytes.data, program->path, &answer);
    for (char *rest = (char *)buffer_string(&answer), *line; (line = strsep(&rest, "\n"));) {
        char *arrow = strstr(line, " => "), *address = strstr(line, " (0x");
        if (address)
            *address = '\0';
        if (address && strchr(line, '/'))
            add_real_file(search, arrow ? arrow + strlen(" => ") : line + 1);
    }
}

static struct error *find_in_command(struct search search, const char *command)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", command);
    for (int i = 0; i <= MAX_INTERPRETERS; i++) {
        add_real_file(search, path);
        if (search.found->count) {
            add_libraries(search, search.found->items[0]);
            return NULL;
        }
        AUTO_FREE char *script = file_read_text("%s", path);
        if (!script || sscanf(script, "#! %255s", path) != 1)
            break;
    }
    return error_create("%s is no x86-64 program", command);
}

static struct error *find_modules(struct modules *modules, pid_t pid, struct module_files **files)
{
    *files = id_map_get(&modules->by_process, pid);
    if (*files)
        return NULL;
    struct search search = {modules, *files = KEEP(modules->arena, (struct module_files){0})};
    id_map_put(&modules->by_process, pid, *files);
    return modules->command && pid == modules->target ? find_in_command(search, modules->command)
                                                      : find_in_process(search, pid);
}

static bool has_name(const struct module_file *file, const char *pattern)
{
    AUTO_FREE char *name = string_copy(path_base_name(file->path));
    while (fnmatch(pattern, name, 0) != 0) {
        char *dot = strrchr(name, '.');
        if (!dot)
            return false;
        *dot = '\0';
    }
    return true;
}

struct error *modules_match(struct modules *modules, pid_t pid, const char *pattern,
                            struct module_files *matches)
{
    if (strchr(pattern, '/')) {
        add_real_file((struct search){modules, matches}, pattern);
        return matches->count ? NULL : error_create("%s is no x86-64 program or library", pattern);
    }
    struct module_files *files;
    TRY(find_modules(modules, pid, &files));
    FOR_EACH (file, files)
        if (!*pattern || has_name(*file, pattern) ||
            (file == files->items && is_same(pattern, "a.out")))
            vector_push(matches, *file);
    return NULL;
}

bool module_offset(const struct module_file *file, uint64_t address, uint64_t *offset)
{
    FOR_EACH (segment, &file->image->segments) {
        *offset = address - segment->address + segment->offset;
        if (address - segment->address < segment->file_size)
            return true;
    }
    return false;
}

void modules_deinit(struct modules *modules)
{
    ID_MAP_FOR_EACH (entry, &modules->by_process)
        vector_deinit((struct module_files *)entry->object);
    id_map_deinit(&modules->by_process);
    FOR_EACH (file, &modules->all) {
        close((*file)->fd);
        image_destroy((*file)->image);
        image_destroy((*file)->debug_file);
        vector_deinit(&(*file)->functions);
    }
    vector_deinit(&modules->all);
}

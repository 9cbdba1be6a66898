#include "machine/jit_files.h"

#include <fcntl.h>
#include <fnmatch.h>

#include "base/clock.h"
#include "base/text.h"
#include "binary/regular_file.h"
#include "machine/identity.h"

// Files are stamped by a clock that lags by up to a tick of the kernel.
#define STAMP_LAG (10 * MILLISECOND)
#define MAX_ANCESTORS 16

enum {
    DUMP,
    MAP,
    SOURCE_COUNT
};

struct jit_files {
    size_t references, ancestors;
    pid_t pid;
    bool is_live;
    struct identity identity;
    struct jit_symbols *sources[SOURCE_COUNT]; // the richer first; NULL until found
    uint64_t updated_at;                       // UINT64_MAX once nothing more can come
    char *refused;
    struct jit_files *parent;
    uint64_t fork_time; // 0 until the first update
};

// -1 if the file is missing or someone else's.
static int open_own_file(struct jit_files *files, int root_fd, const char *path,
                         struct stat *status)
{
    AUTO_CLOSE int fd = open_regular_file(root_fd, path);
    if (fd < 0 || fstat(fd, status) != 0)
        return -1;
    if (files->is_live && status->st_uid != files->identity.user)
        identity_renew_user(&files->identity, files->pid);
    if (status->st_uid == 0 || status->st_uid == files->identity.user)
        return take_fd(&fd);
    if (!files->refused)
        files->refused = string_copy(path_base_name(path));
    return -1;
}

static void look_for_map(struct jit_files *files)
{
    struct identity *identity = &files->identity;
    AUTO_FREE char *path =
        string_format("%sperf-%d.map", identity->tmp_fd < 0 ? "/tmp/" : "", identity->inner_pid);
    // Anyone's link could lead to a file of root's.
    struct stat status;
    if (fstatat(identity->tmp_fd, path, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
        !S_ISREG(status.st_mode))
        return;
    int fd = open_own_file(files, identity->tmp_fd, path, &status);
    if (fd < 0)
        return;
    files->sources[MAP] = jit_symbols_create(fd);
    // The process may yet add to an earlier one's file, or write it anew.
    if (identity->start_time > STAMP_LAG &&
        !is_written_since(&status, identity->start_time - STAMP_LAG))
        jit_symbols_disregard(files->sources[MAP]);
}

struct jit_files *jit_files_create(pid_t pid, bool is_live, uint64_t start_time)
{
    struct jit_files *files = NEW(struct jit_files);
    *files = (struct jit_files){.references = 1, .pid = pid, .is_live = is_live};
    identity_init(&files->identity, pid, is_live, start_time);
    look_for_map(files); // before the process can add to an earlier one's
    return files;
}

struct jit_files *jit_files_fork(struct jit_files *parent, pid_t pid)
{
    struct jit_files *files =
        jit_files_create(pid, parent->is_live, parent->is_live ? parent->identity.start_time : 0);
    if (parent->ancestors < MAX_ANCESTORS) {
        parent->references++;
        files->ancestors = parent->ancestors + 1;
        files->parent = parent;
    }
    return files;
}

void jit_files_destroy(struct jit_files *files)
{
    while (files && !--files->references) {
        struct jit_files *parent = files->parent;
        for (size_t i = 0; i < SOURCE_COUNT; i++)
            jit_symbols_destroy(files->sources[i]);
        identity_deinit(&files->identity);
        free(files->refused);
        free(files);
        files = parent;
    }
}

bool is_jitdump(const struct mapped_file *file)
{
    return *file->path == '/' && fnmatch("jit-[0-9]*.dump", path_base_name(file->path), 0) == 0;
}

void jit_files_add_dump(struct jit_files *files, const struct mapped_file *file)
{
    if (files->sources[DUMP])
        return;
    AUTO_CLOSE int root_fd = files->is_live ? process_open_root(files->pid) : -1;
    struct stat status;
    AUTO_CLOSE int fd = open_own_file(files, root_fd, file->path, &status);
    if (fd < 0 && root_fd >= 0)
        fd = open_own_file(files, -1, file->path, &status);
    if (fd < 0 || (file->inode && file->inode != status.st_ino))
        return;
    files->sources[DUMP] = jit_symbols_create(take_fd(&fd));
    jit_symbols_update(files->sources[DUMP], 0);
}

static void update(struct jit_files *files, uint64_t time)
{
    if (files->updated_at >= time)
        return;
    files->fork_time = files->fork_time ?: time;
    uint64_t now = files->is_live ? clock_now() : UINT64_MAX;
    if (!files->sources[MAP])
        look_for_map(files);
    for (size_t i = 0; i < SOURCE_COUNT; i++)
        if (files->sources[i])
            jit_symbols_update(files->sources[i], files->updated_at);
    files->updated_at = now;
}

uint64_t jit_files_update(struct jit_files *files, uint64_t time)
{
    for (struct jit_files *each = files; each; each = each->parent)
        update(each, MAX(time, 1));
    return files->updated_at;
}

void jit_files_end(struct jit_files *files)
{
    jit_files_update(files, UINT64_MAX);
    files->updated_at = UINT64_MAX;
    identity_deinit(&files->identity);
}

struct jit_tenancy jit_files_tenancy(struct jit_files *files, uint64_t address, uint64_t time)
{
    for (size_t i = 0; i < SOURCE_COUNT; i++)
        if (files->sources[i] && jit_symbols_count(files->sources[i]))
            return jit_symbols_tenancy(files->sources[i], address, time);
    return (struct jit_tenancy){0, UINT64_MAX};
}

bool jit_files_locate(struct jit_files *files, uint64_t address, uint64_t time,
                      struct location *location)
{
    for (; files; time = MIN(time, files->fork_time), files = files->parent)
        for (size_t i = 0; i < SOURCE_COUNT; i++)
            if (files->sources[i] && jit_symbols_locate(files->sources[i], address, time, location))
                return true;
    return false;
}

bool jit_files_locate_later(struct jit_files *files, uint64_t address, uint64_t time,
                            struct location *location)
{
    struct jit_symbols *map = files->sources[MAP];
    return map && jit_symbols_locate(map, address, jit_symbols_tenancy(map, address, time).until,
                                     location);
}

bool jit_files_has_any(const struct jit_files *files)
{
    for (; files; files = files->parent)
        for (size_t i = 0; i < SOURCE_COUNT; i++)
            if (files->sources[i] && jit_symbols_count(files->sources[i]))
                return true;
    return false;
}

const char *jit_files_refused(const struct jit_files *files)
{
    return files->refused;
}

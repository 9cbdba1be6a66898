#include "collect/counters/tracefs.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <linux/mount.h>
#include <sys/syscall.h>

#include "base/file.h"

#define FOLDER (O_RDONLY | O_DIRECTORY | O_CLOEXEC)

static int open_detached(void)
{
    AUTO_CLOSE int context = (int)syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC);
    if (context < 0 || syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) != 0)
        return -1;
    AUTO_CLOSE int root = (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY);
    return root < 0 ? -1 : openat(root, "events", FOLDER);
}

struct error *tracefs_open(const char *sysfs, int *tracefs)
{
    AUTO_FREE char *path = string_format("%s/kernel/tracing/events", sysfs ? sysfs : "/sys");
    *tracefs = open(path, FOLDER);
    if (*tracefs < 0 && errno == ENOENT)
        *tracefs = open_detached();
    if (*tracefs >= 0)
        return NULL;
    struct error *error = error_from_errno("cannot read tracefs, which lists the tracepoints");
    bool refused = error->code == EPERM || error->code == EACCES;
    return refused ? error_advise(error, "run sonde as root (in a container, with CAP_SYS_ADMIN)")
                   : error;
}

static struct error *read_file(int tracefs, const char *name, const char *file, struct buffer *into)
{
    const char *colon = strchrnul(name, ':');
    AUTO_FREE char *path =
        string_format("./%.*s/%s/%s", (int)(colon - name), name, colon + !!*colon, file);
    AUTO_CLOSE int fd = openat(tracefs, path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0 && file_read_all(fd, into))
        return NULL;
    return error_from_errno("cannot read the tracepoint %s", name);
}

struct error *tracefs_id(int tracefs, const char *name, __u64 *id)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    TRY(read_file(tracefs, name, "id", &text));
    *id = strtoull(buffer_string(&text), NULL, 10);
    return NULL;
}

struct error *tracefs_format(int tracefs, const char *name, struct buffer *format)
{
    return read_file(tracefs, name, "format", format);
}

// A line is like "\tfield:char comm[16];\toffset:8;\tsize:16;\tsigned:0;".
static bool read_field(char *line, struct tracepoint_declaration *found)
{
    char *offset = strstr(line, ";\toffset:"), *size = strstr(line, ";\tsize:");
    if (!offset || !size)
        return false;
    found->place = (struct tracepoint_field){strtoul(strchr(offset, ':') + 1, NULL, 10),
                                             strtoul(strchr(size, ':') + 1, NULL, 10)};
    found->is_signed = strstr(size, "signed:1");
    *offset = '\0';
    found->is_array = offset > line && offset[-1] == ']' && strrchr(line, '[');
    if (found->is_array)
        *strrchr(line, '[') = '\0';
    char *colon = strchr(line, ':'), *space = strrchr(line, ' ');
    if (!colon || !space)
        return false;
    *space = '\0';
    found->type = colon + 1;
    found->name = space + 1;
    return true;
}

bool tracefs_next_field(char **format, struct tracepoint_declaration *found)
{
    for (char *line; (line = strsep(format, "\n"));)
        if (read_field(line, found))
            return true;
    return false;
}

struct error *tracefs_field(int tracefs, const char *name, const char *field,
                            struct tracepoint_field *found)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    TRY(tracefs_format(tracefs, name, &text));
    struct tracepoint_declaration declaration;
    for (char *rest = (char *)buffer_string(&text); tracefs_next_field(&rest, &declaration);) {
        *found = declaration.place;
        if (strcmp(declaration.name, field) == 0)
            return NULL;
    }
    return error_create("the tracepoint %s has no field '%s'", name, field);
}

static void match_in_system(int tracefs, const char *system, const char *pattern,
                            struct folder *matches)
{
    CLEANUP(folder_deinit) struct folder names = folder_list(tracefs, "%s", system);
    FOR_EACH (name, &names)
        if (strcmp(*name, "enable") != 0 && strcmp(*name, "filter") != 0 &&
            fnmatch(pattern, *name, 0) == 0)
            vector_push(matches, string_format("%s:%s", system, *name));
}

struct folder tracefs_match(int tracefs, const char *pattern)
{
    AUTO_FREE char *system_pattern = string_copy(pattern);
    char *name_pattern = system_pattern;
    strsep(&name_pattern, ":");
    struct folder matches = {0};
    CLEANUP(folder_deinit) struct folder systems = folder_list(tracefs, ".");
    FOR_EACH (system, &systems)
        // ftrace's own records are no tracepoints, and most have no number.
        if (strcmp(*system, "ftrace") != 0 && fnmatch(system_pattern, *system, 0) == 0)
            match_in_system(tracefs, *system, name_pattern ? name_pattern : "*", &matches);
    return matches;
}

#include "present/page/browser.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pwd.h>
#include <signal.h>
#include <spawn.h>

#include "base/file.h"

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

bool browser_is_at_hand(void)
{
    return variable("BROWSER") || variable("DISPLAY") || variable("WAYLAND_DISPLAY");
}

static struct error *write_launcher(const char *url, char **launcher)
{
    static const char suffix[] = ".html";
    // Browsers in a snap or a flatpak have a /tmp of their own, but see the working directory.
    const char *folder = access(".", W_OK) == 0 ? "." : variable("TMPDIR") ?: "/tmp";
    AUTO_FREE char *absolute = realpath(folder, NULL);
    AUTO_FREE char *path = string_format("%s/sonde-view-XXXXXX%s", absolute ?: folder, suffix);
    AUTO_CLOSE int fd = mkostemps(path, strlen(suffix), O_CLOEXEC);
    if (fd < 0)
        return error_from_errno("cannot create %s", path);
    *launcher = TAKE(path);
    AUTO_FREE char *page =
        string_format("<!doctype html><meta http-equiv=\"refresh\" content=\"0;url=%s\">\n", url);
    if (!file_write_all(fd, (struct bytes){(const uint8_t *)page, strlen(page)}))
        return error_from_errno("cannot write %s", *launcher);
    return NULL;
}

// In a session of its own, so that Ctrl-C ends sonde and not the browser.
static int start_detached(char *const *arguments)
{
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
    int failure = posix_spawnp(NULL, arguments[0], &actions, &attributes, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return failure;
}

struct error *browser_open(const char *url, char **launcher)
{
    if (geteuid() == 0 && variable("SUDO_UID"))
        return error_create("under sudo, the browser would run as root");
    TRY(write_launcher(url, launcher));
    const char *program = variable("BROWSER") ?: "xdg-open";
    errno = start_detached((char *const[]){(char *)program, *launcher, NULL});
    return errno ? error_from_errno("cannot start %s", program) : NULL;
}

char *browser_tunnel_command(uint16_t port)
{
    char host[HOST_NAME_MAX + 1] = "HOST";
    gethostname(host, sizeof host - 1);
    const struct passwd *account = getpwuid(getuid());
    const char *user = variable("SUDO_USER") ?: account ? account->pw_name : "USER";
    return string_format("ssh -N -L %u:127.0.0.1:%u %s@%s", port, port, user, host);
}

#include "binary/debuginfod.h"

#include <elfutils/debuginfod.h>
#include <errno.h>
#include <string.h>

#include "base/library.h"
#include "base/text.h"

#define CLIENT_FUNCTIONS(X) X(debuginfod_begin) X(debuginfod_find_debuginfo) X(debuginfod_end)
DEFINE_LIBRARY(servers, "libdebuginfod.so.1", "libdebuginfod1", CLIENT_FUNCTIONS);

struct error *debuginfod_check(void)
{
    const char *urls = getenv(DEBUGINFOD_URLS_ENV_VAR);
    if (!urls || !*urls)
        return error_create("no debuginfod server is named; set DEBUGINFOD_URLS to its address");
    return servers_load();
}

char *debuginfod_fetch(const char *build_id)
{
    OWNED(error) *unusable = debuginfod_check();
    debuginfod_client *client = unusable ? NULL : servers.debuginfod_begin();
    if (!client)
        return NULL;
    char *path = NULL;
    AUTO_CLOSE int fd =
        servers.debuginfod_find_debuginfo(client, (const uint8_t *)build_id, 0, &path);
    servers.debuginfod_end(client);
    if (fd < 0 && fd != -ENOENT)
        say("debuginfod gave no file for build ID %s: %s", build_id, strerror(-fd));
    return path;
}

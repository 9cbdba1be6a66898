#include "preload/environment.h"

#include <dlfcn.h>
#include <string.h>

#include "preload/runtime.h"
#include "preload/segment.h"

#define PRELOAD "LD_PRELOAD="

static const char *library;
static char address_entry[64];

struct survey {
    size_t count;
    const char *preloaded; // the value that the loader will use
    bool has_address;
};

void environment_remember(const char *address)
{
    Dl_info self;
    if (strlen(runtime.variable) + strlen(address) + 1 < sizeof address_entry &&
        dladdr(&library, &self)) {
        stpcpy(stpcpy(stpcpy(address_entry, runtime.variable), "="), address);
        library = self.dli_fname;
    }
}

static bool has_name(const char *entry, const char *name)
{
    return strncmp(entry, name, strlen(name)) == 0;
}

static bool is_address(const char *entry)
{
    return has_name(entry, runtime.variable) && entry[strlen(runtime.variable)] == '=';
}

static bool has_library(const char *preloaded)
{
    return runtime.goes_first ? has_name(preloaded, library) : strstr(preloaded, library) != NULL;
}

static struct survey survey_of(char *const *environment)
{
    struct survey survey = {.preloaded = ""};
    for (; environment && environment[survey.count]; survey.count++) {
        const char *entry = environment[survey.count];
        if (has_name(entry, PRELOAD))
            survey.preloaded = entry + strlen(PRELOAD);
        survey.has_address |= is_address(entry);
    }
    return survey;
}

size_t environment_room_needed(char *const *environment)
{
    if (!library || !(segment() || segment_is_withdrawn()))
        return 0;
    struct survey survey = survey_of(environment);
    if (segment() && survey.has_address && has_library(survey.preloaded))
        return 0;
    return (survey.count + 3) * sizeof(char *) + sizeof PRELOAD ":" + strlen(survey.preloaded) +
           strlen(library);
}

static void write_preload_entry(char *entry, const char *preloaded)
{
    const char *added = has_library(preloaded) ? "" : library;
    char *end = stpcpy(stpcpy(entry, PRELOAD), runtime.goes_first ? added : preloaded);
    stpcpy(stpcpy(end, *preloaded && *added ? ":" : ""), runtime.goes_first ? preloaded : added);
}

static char *const *copy_without_address(char *const *environment, size_t count, char **copy)
{
    char **next = copy;
    for (size_t i = 0; i < count; i++)
        if (!is_address(environment[i]))
            *next++ = environment[i];
    *next = NULL;
    return copy;
}

char *const *environment_complete(char *const *environment, void *room)
{
    struct survey survey = survey_of(environment);
    if (segment_is_withdrawn())
        return copy_without_address(environment, survey.count, room);
    char **copy = room, **next = copy;
    for (size_t i = 0; i < survey.count; i++)
        if (!has_name(environment[i], PRELOAD))
            *next++ = environment[i];
    if (!survey.has_address)
        *next++ = address_entry;
    next[0] = (char *)(copy + survey.count + 3);
    next[1] = NULL;
    write_preload_entry(next[0], survey.preloaded);
    return copy;
}

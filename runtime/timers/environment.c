#include "timers/environment.h"

#include <dlfcn.h>
#include <string.h>

#include "timers/outbox.h"

#define PRELOAD "LD_PRELOAD="
#define ADDRESS TIMERS_VARIABLE "="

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
    if (strlen(ADDRESS) + strlen(address) < sizeof address_entry && dladdr(&library, &self)) {
        stpcpy(stpcpy(address_entry, ADDRESS), address);
        library = self.dli_fname;
    }
}

static bool has_name(const char *entry, const char *name)
{
    return strncmp(entry, name, strlen(name)) == 0;
}

static struct survey survey_of(char *const *environment)
{
    struct survey survey = {.preloaded = ""};
    for (; environment && environment[survey.count]; survey.count++) {
        const char *entry = environment[survey.count];
        if (has_name(entry, PRELOAD))
            survey.preloaded = entry + strlen(PRELOAD);
        survey.has_address |= has_name(entry, ADDRESS);
    }
    return survey;
}

size_t environment_room_needed(char *const *environment)
{
    if (!library || !(outbox() || outbox_has_withdrawn()))
        return 0;
    struct survey survey = survey_of(environment);
    if (outbox() && survey.has_address && strstr(survey.preloaded, library))
        return 0;
    return (survey.count + 3) * sizeof(char *) + sizeof PRELOAD ":" + strlen(survey.preloaded) +
           strlen(library);
}

static void write_preload_entry(char *entry, const char *preloaded)
{
    char *end = stpcpy(stpcpy(entry, PRELOAD), preloaded);
    if (!strstr(preloaded, library))
        stpcpy(stpcpy(end, *preloaded ? ":" : ""), library);
}

static char *const *copy_without_address(char *const *environment, size_t count, char **copy)
{
    char **next = copy;
    for (size_t i = 0; i < count; i++)
        if (!has_name(environment[i], ADDRESS))
            *next++ = environment[i];
    *next = NULL;
    return copy;
}

char *const *environment_complete(char *const *environment, void *room)
{
    struct survey survey = survey_of(environment);
    if (outbox_has_withdrawn())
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

#include "base/error.h"

#include <errno.h>
#include <string.h>

#include "base/memory.h"

#define FORMATTED(format)                                                                          \
    ({                                                                                             \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        char *formatted = string_vformat(format, arguments);                                       \
        va_end(arguments);                                                                         \
        formatted;                                                                                 \
    })

struct error *error_create(const char *format, ...)
{
    struct error *error = NEW(struct error);
    error->message = FORMATTED(format);
    return error;
}

struct error *error_from_errno(const char *format, ...)
{
    int code = errno;
    AUTO_FREE char *subject = FORMATTED(format);
    struct error *error = error_create("%s: %s", subject, strerror(code));
    error->code = code;
    return error;
}

void error_destroy(struct error *error)
{
    if (error)
        free(error->message);
    free(error);
}

struct error *error_wrap(struct error *error, const char *format, ...)
{
    if (!error)
        return NULL;
    AUTO_FREE char *context = FORMATTED(format);
    AUTO_FREE char *cause = error->message;
    error->message = string_format("%s: %s", context, cause);
    return error;
}

struct error *error_advise(struct error *error, const char *format, ...)
{
    if (!error)
        return NULL;
    AUTO_FREE char *advice = FORMATTED(format);
    AUTO_FREE char *cause = error->message;
    error->message = string_format("%s; %s", cause, advice);
    return error;
}

struct error *error_first(struct error *earlier, struct error *later)
{
    if (!earlier)
        return later;
    error_destroy(later);
    return earlier;
}

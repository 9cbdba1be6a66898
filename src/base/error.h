// The one failure convention: a call that can fail returns an error, or NULL on success.
// A message names the thing, the cause and, where there is one, the next step.
#pragma once

#include "base/cleanup.h"
#include "base/compiler.h"

struct error {
    int code; // the errno behind it, or 0
    char *message;
};

#define TRY(call)                                                                                  \
    do {                                                                                           \
        struct error *tried_ = (call);                                                             \
        if (tried_)                                                                                \
            return tried_;                                                                         \
    } while (0)

struct error *error_create(const char *format, ...) PRINTF(1) __attribute__((returns_nonnull));
// "MESSAGE: what errno says".
struct error *error_from_errno(const char *format, ...) PRINTF(1) __attribute__((returns_nonnull));
void error_destroy(struct error *error);
DEFINE_DESTROYER(error)

// "CONTEXT: message" and "message; ADVICE". Both pass NULL through.
struct error *error_wrap(struct error *error, const char *format, ...) PRINTF(2);
struct error *error_advise(struct error *error, const char *format, ...) PRINTF(2);

// Keeps the earlier of two outcomes that failed, and destroys the other.
struct error *error_first(struct error *earlier, struct error *later);

#include "nvtx/names.h"

#include <pthread.h>
#include <search.h>
#include <string.h>

#include "base/compiler.h"

#define LONGEST_CHARACTER 4

void name_add(struct name *name, const char *text)
{
    size_t length = strnlen(text, sizeof name->text - 1 - name->length);
    memcpy(name->text + name->length, text, length);
    name->length += length;
}

// The C library would follow the program's locale, which is seldom set.
void name_add_wide(struct name *name, const wchar_t *text)
{
    static const uint8_t first_bytes[LONGEST_CHARACTER] = {0, 0xc0, 0xe0, 0xf0};
    for (; *text && name->length + LONGEST_CHARACTER < sizeof name->text; text++) {
        uint32_t code = *text;
        int following = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
        name->text[name->length++] = (char)(first_bytes[following] | code >> 6 * following);
        while (following-- > 0)
            name->text[name->length++] = (char)(0x80 | (code >> 6 * following & 0x3f));
    }
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(a, b);
}

// Unlike a hook, this is called by the program itself, so it may allocate.
const char *name_keep(const char *text)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static void *kept;
    text = text ?: "";
    pthread_mutex_lock(&mutex);
    char **found = tfind(text, &kept, compare_texts);
    char *copy = found ? *found : strdup(text);
    if (copy && !found)
        tsearch(copy, &kept, compare_texts);
    pthread_mutex_unlock(&mutex);
    return copy;
}

const char *name_keep_wide(const wchar_t *text)
{
    struct name name = {0};
    name_add_wide(&name, text ?: L"");
    return name_keep(name.text);
}

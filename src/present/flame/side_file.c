#include "present/flame/side_file.h"

#include "base/file.h"
#include "base/text.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct error *side_file_read(const char *path, struct error *(*use)(void *context, char *line),
                             void *context)
{
    AUTO_FREE char *text = file_read_text("%s", path);
    if (!text)
        return error_from_errno("cannot read %s", path);
    char *rest = text + (text_starts_with(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);
    for (size_t number = 1; rest; number++) {
        char *line = strsep(&rest, "\n");
        line[strcspn(line, "\r")] = '\0';
        if (line[strspn(line, " \t")])
            TRY(error_wrap(use(context, line), "%s, line %zu", path, number));
    }
    return NULL;
}

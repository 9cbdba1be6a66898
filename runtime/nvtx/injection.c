// Turns NVTX's ranges and marks into zones. NVTX loads the library that NVTX_INJECTION64_PATH names
// at its first call, and lets it fill in tables of functions. The numbers here are NVTX's ABI.
#include <wchar.h>

#include "nvtx/names.h"
#include "system_call.h"
#include "zones/pen.h"

#define CALLBACKS_TABLE 1
#define CORE_MODULE 1
#define DOMAIN_MODULE 5
#define DEEPEST_PUSH 1024
#define RGB_MASK 0xffffff

typedef void (*function)(void);

struct callbacks {
    size_t size;
    int (*get_functions)(int module, function ***table, unsigned *last);
};

struct attributes {
    uint16_t version, size;
    uint32_t category;
    int32_t has_colour;
    uint32_t colour;
    enum {
        PAYLOAD_U64 = 1,
        PAYLOAD_I64,
        PAYLOAD_U32 = 4,
        PAYLOAD_I32
    } payload_type;
    int32_t reserved;
    uint64_t payload;
    enum {
        MESSAGE_ASCII = 1,
        MESSAGE_WIDE,
        MESSAGE_REGISTERED
    } message_type;
    const void *message;
};

// Each domain has a stack of its own, and they may interleave.
static __thread struct {
    size_t depth;
    struct push {
        const char *domain;
        sonde_zone zone;
    } items[DEEPEST_PUSH];
} pushes;

static _Atomic uint64_t last_range;

// A domain's handle is its name, and so is that of a registered string.
static struct record_text name_of(struct name *name, const char *domain,
                                  const struct attributes *event)
{
    if (domain) {
        name_add(name, domain);
        name_add(name, ": ");
    }
    if (!event->message_type || !event->message)
        name_add(name, "[unnamed]");
    else if (event->message_type == MESSAGE_WIDE)
        name_add_wide(name, event->message);
    else
        name_add(name, event->message);
    return plain_text(name->text, name->length);
}

static uint32_t colour_of(const struct attributes *event)
{
    return event->has_colour ? event->colour & RGB_MASK : 0;
}

static sonde_zone send(struct zone_record record, const char *domain,
                       const struct attributes *event)
{
    struct name name;
    name.length = 0;
    return SONDE_IS_RECORDING ? sonde_record(record, name_of(&name, domain, event)) : 0;
}

static void mark(const char *domain, const struct attributes *event)
{
    send((struct zone_record){RECORD_MESSAGE, .first = colour_of(event)}, domain, event);
}

static uint64_t start_range(const char *domain, const struct attributes *event)
{
    struct zone_record record = {RECORD_RANGE_BEGIN, .first = ++last_range, colour_of(event)};
    send(record, domain, event);
    return record.first;
}

static void end_range(const char *domain, uint64_t range)
{
    if (SONDE_IS_RECORDING)
        sonde_record((struct zone_record){RECORD_RANGE_END, .first = range},
                     (struct record_text){0});
}

static int depth_in(const char *domain)
{
    int depth = (int)(pushes.depth - MIN(pushes.depth, DEEPEST_PUSH));
    for (size_t i = 0; i < MIN(pushes.depth, DEEPEST_PUSH); i++)
        depth += pushes.items[i].domain == domain;
    return depth;
}

static int push(const char *domain, const struct attributes *event)
{
    int depth = depth_in(domain);
    if (pushes.depth++ >= DEEPEST_PUSH) {
        zones_page()->ringless_events++;
        return depth;
    }
    sonde_zone zone =
        send((struct zone_record){RECORD_BEGIN, .second = colour_of(event)}, domain, event);
    pushes.items[pushes.depth - 1] = (struct push){domain, zone};
    if (event->payload_type == PAYLOAD_U64 || event->payload_type == PAYLOAD_I64)
        sonde_zone_value(zone, event->payload);
    else if (event->payload_type == PAYLOAD_U32)
        sonde_zone_value(zone, (uint32_t)event->payload);
    else if (event->payload_type == PAYLOAD_I32)
        sonde_zone_value(zone, (int32_t)event->payload);
    return depth;
}

static void end_alone(uint32_t key)
{
    if (SONDE_IS_RECORDING)
        sonde_record((struct zone_record){RECORD_END_ALONE, .key = key}, (struct record_text){0});
}

static int pop(const char *domain)
{
    size_t at = pushes.depth;
    while (at && at <= DEEPEST_PUSH && pushes.items[at - 1].domain != domain)
        at--;
    if (!at) {
        end_alone(ZONE_KEY_NONE);
        return -1;
    }
    sonde_zone zone = at <= DEEPEST_PUSH ? pushes.items[at - 1].zone : 0;
    if (at == pushes.depth)
        sonde_zone_end(zone);
    else if (zone)
        end_alone(zone & WORD_ARGUMENT_MASK);
    for (; at < pushes.depth; at++)
        pushes.items[at - 1] = pushes.items[at];
    pushes.depth--;
    return depth_in(domain);
}

// The same in the default domain, from attributes, a string or a wide string.
#define DEFINE_PLAIN_FORMS(result, action)                                                         \
    static result action##_event(const struct attributes *event)                                   \
    {                                                                                              \
        return action(NULL, event);                                                                \
    }                                                                                              \
    static result action##_ascii(const char *text)                                                 \
    {                                                                                              \
        return action(NULL, &(struct attributes){.message_type = MESSAGE_ASCII, text});            \
    }                                                                                              \
    static result action##_wide(const wchar_t *text)                                               \
    {                                                                                              \
        return action(NULL, &(struct attributes){.message_type = MESSAGE_WIDE, text});             \
    }
DEFINE_PLAIN_FORMS(void, mark)
DEFINE_PLAIN_FORMS(uint64_t, start_range)
DEFINE_PLAIN_FORMS(int, push)

static void end_plain_range(uint64_t range)
{
    end_range(NULL, range);
}

static int pop_plain(void)
{
    return pop(NULL);
}

static void name_thread(uint32_t tid, const char *name)
{
    if (tid == system_call(SYS_gettid))
        sonde_thread_name(name);
}

static const char *register_ascii(const char *domain, const char *text)
{
    return name_keep(text);
}

static const char *register_wide(const char *domain, const wchar_t *text)
{
    return name_keep_wide(text);
}

static const function core_functions[] = {
    [1] = (function)mark_event,        [2] = (function)mark_ascii,
    [3] = (function)mark_wide,         [4] = (function)start_range_event,
    [5] = (function)start_range_ascii, [6] = (function)start_range_wide,
    [7] = (function)end_plain_range,   [8] = (function)push_event,
    [9] = (function)push_ascii,        [10] = (function)push_wide,
    [11] = (function)pop_plain,        [14] = (function)name_thread,
};

static const function domain_functions[] = {
    [1] = (function)mark,           [2] = (function)start_range, [3] = (function)end_range,
    [4] = (function)push,           [5] = (function)pop,         [10] = (function)register_ascii,
    [11] = (function)register_wide, [12] = (function)name_keep,  [13] = (function)name_keep_wide,
};

static void install(const struct callbacks *callbacks, int module, const function *ours,
                    size_t count)
{
    function **table = NULL;
    unsigned last = 0;
    if (callbacks->get_functions(module, &table, &last))
        for (size_t i = 0; i < count && i <= last; i++)
            if (ours[i] && table[i])
                *table[i] = ours[i];
}

EXPORTED int InitializeInjectionNvtx2(const void *(*get_table)(uint32_t number))
{
    const struct callbacks *callbacks = get_table(CALLBACKS_TABLE);
    if (!callbacks)
        return 0;
    install(callbacks, CORE_MODULE, core_functions, ARRAY_LENGTH(core_functions));
    install(callbacks, DOMAIN_MODULE, domain_functions, ARRAY_LENGTH(domain_functions));
    return 1;
}

#include "base/embed.h"
#include "present/page/packing.h"

// cmake/bundle_viewer.cmake makes this one file of web/viewer/. The data follows it.
EMBED(viewer, VIEWER_BUNDLE);

static void add_base64(struct buffer *into, struct bytes bytes)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    vector_reserve(into, bytes.size / 3 * 4 + 4);
    uint8_t *at = into->items + into->count;
    for (size_t i = 0; i < bytes.size; i += 3) {
        size_t taken = MIN(bytes.size - i, 3);
        uint32_t group = 0;
        for (size_t j = 0; j < 3; j++)
            group = group << 8 | (j < taken ? bytes.data[i + j] : 0);
        for (size_t j = 0; j < 4; j++)
            *at++ = j <= taken ? digits[group >> (18 - 6 * j) & 63] : '=';
    }
    into->count = at - into->items;
}

// As base64, so that no name in it can mean anything to the HTML parser.
static void add_packet(struct output *output, const char *id, struct packet *packet)
{
    CLEANUP(buffer_deinit) struct buffer deflated = {0};
    packet_finish(packet, &deflated);
    buffer_format(&output->text, "<script type=\"application/octet-stream\" id=\"%s\">", id);
    add_base64(&output->text, buffer_bytes(&deflated));
    buffer_add_string(&output->text, "</script>\n");
}

static struct error *add_profile(struct output *output, const char *id, struct page_source source,
                                 struct page_options options, const struct difference *difference)
{
    CLEANUP(packet_deinit) struct packet packet;
    packet_init(&packet);
    json_bool(&packet.json, "isServed", options.is_served);
    TRY(pack_profile(&packet, source, options, NULL));
    if (difference)
        pack_difference(&packet, difference);
    add_packet(output, id, &packet);
    return NULL;
}

// A saved page may connect nowhere; a served one, only to its server.
static void add_viewer(struct output *output, struct page_options options)
{
    static const char placeholder[] = "CONNECT_SOURCES";
    const char *at = strstr(viewer, placeholder);
    buffer_add(&output->text, viewer, at - viewer);
    buffer_add_string(&output->text, options.is_served ? "'self'" : "'none'");
    buffer_add_string(&output->text, at + strlen(placeholder));
}

struct error *page_write(struct output *output, struct page_source source,
                         struct page_options options)
{
    add_viewer(output, options);
    return add_profile(output, "profile", source, options, NULL);
}

struct error *page_write_difference(struct output *output, const struct difference *difference,
                                    const char *before_name, const char *after_name)
{
    struct page_source before = {difference->before->profile, before_name,
                                 difference->before->selection};
    struct page_source after = {difference->after->profile, after_name,
                                difference->after->selection};
    struct page_options options = {0};
    add_viewer(output, options);
    TRY(add_profile(output, "profile", after, options, difference));
    return add_profile(output, "baseline", before, options, NULL);
}

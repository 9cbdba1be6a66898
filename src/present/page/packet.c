#include "present/page/packet.h"

#include <libdeflate.h>

#include "base/text.h"

#define FASTEST_LEVEL 1

void packet_init(struct packet *packet)
{
    *packet = (struct packet){0};
    output_init(&packet->header, -1);
    json_init(&packet->json, &packet->header);
    json_begin_object(&packet->json, NULL);
    packet_string(packet, "");
}

void packet_deinit(struct packet *packet)
{
    json_deinit(&packet->json);
    output_deinit(&packet->header);
    string_table_deinit(&packet->strings);
    buffer_deinit(&packet->numbers);
}

uint32_t packet_string(struct packet *packet, const char *text)
{
    return string_table_intern(&packet->strings, text, strlen(text));
}

void packet_text(struct packet *packet, const char *key, const char *text)
{
    CLEANUP(buffer_deinit) struct buffer escaped = {0};
    text_escape(&escaped, text, strlen(text), TEXT_PLAIN);
    json_string(&packet->json, key, buffer_string(&escaped));
}

void packet_begin_column(struct packet *packet, const char *key, enum column_coding coding)
{
    packet->count = packet->previous = 0;
    packet->has_deltas = coding == COLUMN_DELTAS;
    json_begin_object(&packet->json, key);
    json_integer(&packet->json, "at", (int64_t)packet->numbers.count);
    json_bool(&packet->json, "deltas", packet->has_deltas);
}

void packet_end_column(struct packet *packet)
{
    json_integer(&packet->json, "count", (int64_t)packet->count);
    json_end_object(&packet->json);
}

static void add_deflated(struct buffer *into, struct bytes bytes)
{
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(FASTEST_LEVEL);
    size_t room = libdeflate_deflate_compress_bound(compressor, bytes.size);
    vector_reserve(into, room);
    into->count += libdeflate_deflate_compress(compressor, bytes.data, bytes.size,
                                               into->items + into->count, room);
    libdeflate_free_compressor(compressor);
}

void packet_finish(struct packet *packet, struct buffer *into)
{
    CLEANUP(buffer_deinit) struct buffer strings = {0};
    FOR_EACH (string, &packet->strings) {
        text_escape(&strings, string->text, string->length, TEXT_PLAIN);
        buffer_add_byte(&strings, 0);
    }
    json_integer(&packet->json, "stringBytes", (int64_t)strings.count);
    json_end_object(&packet->json);

    struct buffer *whole = &packet->header.text;
    buffer_add_byte(whole, 0);
    buffer_add(whole, strings.items, strings.count);
    buffer_add(whole, packet->numbers.items, packet->numbers.count);
    add_deflated(into, buffer_bytes(whole));
}

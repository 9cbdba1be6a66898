// What the page is sent: a JSON header, a NUL, strings that each end in NUL, and columns of signed
// LEB128 numbers, all deflated. web/viewer/data/packet.js reads it.
#pragma once

#include "base/json.h"
#include "base/string_table.h"

struct packet {
    struct json json; // inside the header's object
    struct output header;
    struct string_table strings;
    struct buffer numbers;
    // Of the open column.
    size_t count;
    int64_t previous;
    bool has_deltas;
};

enum column_coding {
    COLUMN_PLAIN,
    COLUMN_DELTAS, // for values that lie near the one before
};

// The packet must stay where it is.
void packet_init(struct packet *packet);
void packet_deinit(struct packet *packet);
void packet_finish(struct packet *packet, struct buffer *into);

// The number that stands for the text in a column. The empty text is 0.
uint32_t packet_string(struct packet *packet, const char *text);
// As json_string(), but with control characters spelled out, as all text in the page is.
void packet_text(struct packet *packet, const char *key, const char *text);

void packet_begin_column(struct packet *packet, const char *key, enum column_coding coding);
void packet_end_column(struct packet *packet);

static inline void packet_add(struct packet *packet, int64_t value)
{
    buffer_add_sleb(&packet->numbers, (int64_t)((uint64_t)value - packet->previous));
    packet->previous = packet->has_deltas ? value : 0;
    packet->count++;
}

// A column with one value for each row: `PACKET_COLUMN(packet, "line", ..., &sites, row->line)`.
#define PACKET_COLUMN(packet, key, coding, rows, value)                                            \
    do {                                                                                           \
        packet_begin_column(packet, key, coding);                                                  \
        FOR_EACH (row, rows)                                                                       \
            packet_add(packet, (int64_t)(value));                                                  \
        packet_end_column(packet);                                                                 \
    } while (0)

/* Writing and reading OpenWire's fields. */
#include "openwire.h"

size_t begin_command(struct buf *b, int type, uint32_t id, bool wants_response) {
    put32(b, 0);
    size_t at = b->len;
    put8(b, type), put32(b, id), put8(b, wants_response);
    return at;
}

void end_command(struct buf *b, size_t at) { set32(b->data + at - 4, b->len - at); }

void put_optional_text(struct buf *b, const char *text) {
    put8(b, text != NULL);
    if (text) put_sized_text(b, text);
}

/* The id of the connection, or of its session, producer or consumer, each of which has the number 1. */
void put_id(struct buf *b, int type, const struct conn *c) {
    const struct state *s = c->state;
    put8(b, true), put8(b, type), put_optional_text(b, s->connection_id);
    if (type != CONNECTION_ID) put64(b, 1);
    if (type == PRODUCER_ID || type == CONSUMER_ID) put64(b, 1);
}

void put_destination(struct buf *b, const char *name) {
    put8(b, true), put8(b, opt.topic ? TOPIC : QUEUE), put_optional_text(b, name);
}

static bool is_present(struct span *frame) { return *take(frame, 1); }

static struct span take_span(struct span *frame, size_t count) {
    const uint8_t *start = take(frame, count);
    return (struct span){start, start + count};
}

/* Here a field that is null is empty. */
struct span take_text(struct span *frame) { return take_span(frame, is_present(frame) ? get16(take(frame, 2)) : 0); }
struct span take_bytes(struct span *frame) { return take_span(frame, is_present(frame) ? get32(take(frame, 4)) : 0); }

static void skip_id_of_type(struct span *frame, int type) {
    switch (type) {
    case QUEUE:
    case TOPIC:
    case TEMP_QUEUE:
    case TEMP_TOPIC:
    case CONNECTION_ID:
        take_text(frame);
        break;
    case PRODUCER_ID:
    case CONSUMER_ID:
        take_text(frame), take(frame, 16);
        break;
    case MESSAGE_ID:
        take_text(frame), take_id(frame), take(frame, 16);
        break;
    case LOCAL_TRANSACTION_ID:
        take(frame, 8), take_id(frame);
        break;
    case XA_TRANSACTION_ID:
        take(frame, 4), take_bytes(frame), take_bytes(frame);
        break;
    default:
        die("openwire: a structure of type %d in place of an id or a destination", type);
    }
}

/* Returns the whole field of an id or a destination, so that it can be sent back as it came. */
struct span take_id(struct span *frame) {
    const uint8_t *start = frame->at;
    if (is_present(frame)) skip_id_of_type(frame, *take(frame, 1));
    return (struct span){start, frame->at};
}

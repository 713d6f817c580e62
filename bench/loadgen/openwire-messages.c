/* OpenWire's sends, deliveries and acknowledgements. */
#include "openwire.h"

enum { DEFAULT_PRIORITY = 4, STANDARD_ACK = 2, COMMAND_ID_AT = 5 };

/* From the properties to the flag for the first of a group: nothing that a plain send sets. */
enum { MESSAGE_TRAILER_BYTES = 38 };

void encode_message(struct conn *c) {
    struct state *s = c->state;
    struct buf *b = &c->frame;
    size_t at = begin_command(b, BYTES_MESSAGE, 0, opt.confirm);
    put_id(b, PRODUCER_ID, c), put_destination(b, c->dest);
    put_zeros(b, 2); /* transaction, original destination */

    put8(b, true), put8(b, MESSAGE_ID), put_optional_text(b, NULL), put_id(b, PRODUCER_ID, c);
    s->sequence_at = b->len;
    put64(b, 0), put64(b, 0); /* the producer's number for it, and the broker's */

    put_zeros(b, 1 + 1 + 4 + 1); /* original transaction, group, place in it, correlation id */
    put8(b, opt.durable), put64(b, 0 /* never expires */), put8(b, DEFAULT_PRIORITY);
    put_zeros(b, 1 + 8 + 1); /* reply-to, timestamp, type */
    put8(b, true), put32(b, opt.size), put_body(c, 0, opt.size);
    put_zeros(b, MESSAGE_TRAILER_BYTES);
    end_command(b, at);
}

void openwire_number(struct conn *c, uint8_t *frame) {
    struct state *s = c->state;
    set32(frame + COMMAND_ID_AT, FIRST_SEND + c->sent);
    set64(frame + s->sequence_at, c->sent + 1);
}

static void keep(struct buf *copy, struct span field) {
    copy->len = 0;
    put(copy, field.at, span_length(field));
}

void on_dispatch(struct conn *c, struct span *frame) {
    struct state *s = c->state;
    take_id(frame), take_id(frame); /* consumer, destination */
    if (!*take(frame, 1)) die("openwire: a dispatch without a message");
    take(frame, 1 + 4 + 1);                     /* type code, command id, response flag */
    for (int i = 0; i < 4; i++) take_id(frame); /* producer, destination, transaction, original destination */
    struct span message_id = take_id(frame);
    take_id(frame);                                     /* original transaction */
    take_text(frame), take(frame, 4), take_text(frame); /* group, place in it, correlation id */
    take(frame, 1 + 8 + 1);                             /* persistence, expiry, priority */
    take_id(frame), take(frame, 8), take_text(frame);   /* reply-to, timestamp, type */
    struct span body = take_bytes(frame);

    if (!c->unacked) keep(&s->first_unacked, message_id);
    keep(&s->last_unacked, message_id);
    delivered(c, body.at, span_length(body));
}

void openwire_ack(struct conn *c) {
    struct state *s = c->state;
    struct buf *b = &c->out;
    size_t at = begin_command(b, MESSAGE_ACK, UNANSWERED, false);
    put_destination(b, c->source), put_zeros(b, 1 /* transaction */), put_id(b, CONSUMER_ID, c);
    put8(b, STANDARD_ACK);
    put(b, s->first_unacked.data, s->first_unacked.len);
    put(b, s->last_unacked.data, s->last_unacked.len);
    put32(b, c->unacked), put_zeros(b, 1 /* cause of poisoning */);
    end_command(b, at);
}

/* What the OpenWire files share. The encoding is the loose one, without the cache, in which every field but a number
 * starts with a byte that says whether it is there. A connection has one session, with one producer or consumer. */
#ifndef OPENWIRE_H
#define OPENWIRE_H

#include "loadgen.h"

/* Type codes. */
enum {
    WIRE_FORMAT_INFO = 1, BROKER_INFO, CONNECTION_INFO, SESSION_INFO, CONSUMER_INFO, PRODUCER_INFO,
    KEEP_ALIVE_INFO = 10, SHUTDOWN_INFO, REMOVE_INFO, CONNECTION_ERROR = 16, CONNECTION_CONTROL = 18,
    MESSAGE_DISPATCH = 21, MESSAGE_ACK, BYTES_MESSAGE = 24, RESPONSE = 30, EXCEPTION_RESPONSE,
    QUEUE = 100, TOPIC, TEMP_QUEUE, TEMP_TOPIC, MESSAGE_ID = 110, LOCAL_TRANSACTION_ID, XA_TRANSACTION_ID,
    CONNECTION_ID = 120, SESSION_ID, CONSUMER_ID, PRODUCER_ID,
};

/* Command ids. Sends take them in turn from FIRST_SEND, and the goodbye has the one after the last send's. */
enum { UNANSWERED, OPEN_CONNECTION, OPEN_SESSION, OPEN_ROLE, FIRST_SEND };

struct state {
    char connection_id[64];
    size_t sequence_at;                     /* where a send's MessageId has its number */
    struct buf first_unacked, last_unacked; /* MessageIds, as the broker wrote them */
    bool leaving;
};

/* What is left to read of a frame, or a field's contents. */
struct span { const uint8_t *at, *end; };

static inline size_t span_length(struct span s) { return s.end - s.at; }

/* Returns where the bytes that it passed start. */
static inline const uint8_t *take(struct span *frame, size_t count) {
    if (count > span_length(*frame)) die("openwire: a field runs past the end of its frame");
    frame->at += count;
    return frame->at - count;
}

/* openwire-fields.c */
size_t begin_command(struct buf *, int type, uint32_t id, bool wants_response);
void end_command(struct buf *, size_t at);
void put_optional_text(struct buf *, const char *text);
void put_id(struct buf *, int type, const struct conn *);
void put_destination(struct buf *, const char *name);
struct span take_text(struct span *frame);
struct span take_bytes(struct span *frame);
struct span take_id(struct span *frame);

/* openwire-messages.c */
void encode_message(struct conn *);
void openwire_number(struct conn *, uint8_t *frame);
void on_dispatch(struct conn *, struct span *frame);
void openwire_ack(struct conn *);

#endif

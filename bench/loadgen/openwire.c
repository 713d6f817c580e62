/* OpenWire 10 to 12: setting up a connection, and dispatching its frames. */
#include "openwire.h"

#include <time.h>
#include <unistd.h>

#define MAGIC "ActiveMQ"
enum { OLDEST_VERSION = 10, NEWEST_VERSION = 12, FRAME_MAX = 1 << 28, LAST_DELIVERY_UNKNOWN = -2 };
enum { BOOLEAN_OPTION = 1, TEXT_OPTION = 9 };

/* Brokers drop a send whose id they have seen before, so no two runs may share one. */
static void name_connection(struct conn *c) {
    struct state *s = c->state;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    long long milliseconds = now.tv_sec * 1000LL + now.tv_nsec / 1000000;
    snprintf(s->connection_id, sizeof s->connection_id, "ID:loadgen-%d-%lld-%d:%d", (int)getpid(), milliseconds,
             c->producer, c->index);
}

/* What a client does not ask for is off: tight encoding, the cache, stack traces and keep-alives. */
static void put_options(struct buf *b) {
    put8(b, true), put32(b, 0);
    size_t at = b->len;
    put32(b, opt.vhost ? 2 : 1);
    put_sized_text(b, "TcpNoDelayEnabled"), put8(b, BOOLEAN_OPTION), put8(b, true);
    if (opt.vhost) put_sized_text(b, "Host"), put8(b, TEXT_OPTION), put_sized_text(b, opt.vhost);
    set32(b->data + at - 4, b->len - at);
}

static void openwire_open(struct conn *c) {
    struct buf *b = &c->out;
    name_connection(c);
    put32(b, 0);
    size_t at = b->len;
    put8(b, WIRE_FORMAT_INFO), put_text(b, MAGIC), put32(b, NEWEST_VERSION), put_options(b);
    end_command(b, at);
}

static void log_in(struct conn *c) {
    struct state *s = c->state;
    struct buf *b = &c->out;
    size_t at = begin_command(b, CONNECTION_INFO, OPEN_CONNECTION, true);
    put_id(b, CONNECTION_ID, c), put_optional_text(b, s->connection_id /* as the client id */);
    put_optional_text(b, opt.user ? opt.password : NULL), put_optional_text(b, opt.user);
    put_zeros(b, 1 + 5 + 1); /* broker path, five flags, address */
    end_command(b, at);
}

static void open_session(struct conn *c) {
    size_t at = begin_command(&c->out, SESSION_INFO, OPEN_SESSION, true);
    put_id(&c->out, SESSION_ID, c);
    end_command(&c->out, at);
}

static void open_producer(struct conn *c) {
    struct buf *b = &c->out;
    size_t at = begin_command(b, PRODUCER_INFO, OPEN_ROLE, true);
    put_id(b, PRODUCER_ID, c), put_destination(b, c->dest);
    put_zeros(b, 1 + 1 + 4); /* broker path, asynchronous dispatch, window */
    end_command(b, at);
    encode_message(c);
}

static void open_consumer(struct conn *c) {
    struct buf *b = &c->out;
    size_t at = begin_command(b, CONSUMER_INFO, OPEN_ROLE, true);
    put_id(b, CONSUMER_ID, c), put8(b, false /* browser */), put_destination(b, c->source);
    put32(b, opt.prefetch), put32(b, 0 /* no limit on pending messages */);
    put8(b, true);               /* asynchronous dispatch, as ActiveMQ's client asks */
    put_zeros(b, 3 + 3 + 1);     /* selector, client id and subscription, three flags, priority */
    put_zeros(b, 1 + 1 + 3 + 1); /* broker path, predicate, three flags, network path */
    end_command(b, at);
}

static void on_wire_format(struct conn *c, struct span *frame) {
    if (memcmp(take(frame, strlen(MAGIC)), MAGIC, strlen(MAGIC))) die("openwire: not an OpenWire greeting");
    uint32_t version = get32(take(frame, 4));
    if (version < OLDEST_VERSION)
        die("openwire: the broker speaks version %u, not %d or later", version, OLDEST_VERSION);
    log_in(c);
}

static void on_setup_response(struct conn *c, uint32_t id) {
    if (id == OPEN_CONNECTION) open_session(c);
    else if (id == OPEN_SESSION) (c->producer ? open_producer : open_consumer)(c);
    else if (id == OPEN_ROLE) c->ready = true;
    else die("openwire: a response to command %u, which was not sent", id);
}

static void on_response(struct conn *c, uint32_t id) {
    struct state *s = c->state;
    uint32_t sends_ago = FIRST_SEND + c->sent - id; /* ids wrap around */
    if (!c->ready) {
        on_setup_response(c, id);
    } else if (s->leaving && sends_ago == 0) {
        /* The broker answers this by closing the socket. */
        end_command(&c->out, begin_command(&c->out, SHUTDOWN_INFO, UNANSWERED, false));
    } else {
        confirmed(c, c->sent - sends_ago, c->sent - sends_ago);
    }
}

static _Noreturn void fail_with_exception(struct span *frame) {
    if (!*take(frame, 1)) die("openwire: the broker reported an error without a cause");
    struct span class_name = take_text(frame);
    struct span message = take_text(frame);
    die("openwire: %.*s: %.*s", (int)span_length(class_name), class_name.at, (int)span_length(message), message.at);
}

static size_t openwire_parse(struct conn *c, const uint8_t *data, size_t len) {
    if (len < 4) return 0;
    size_t size = get32(data);
    if (size > FRAME_MAX) die("openwire: not an OpenWire frame");
    if (len < 4 + size) return 0;

    struct span frame = {data + 4, data + 4 + size};
    int type = *take(&frame, 1);
    if (type != WIRE_FORMAT_INFO) take(&frame, 4 + 1); /* command id, response flag */

    switch (type) {
    case MESSAGE_DISPATCH:
        on_dispatch(c, &frame);
        break;
    case RESPONSE:
        on_response(c, get32(take(&frame, 4)));
        break;
    case WIRE_FORMAT_INFO:
        on_wire_format(c, &frame);
        break;
    case BROKER_INFO:
    case CONNECTION_CONTROL:
    case KEEP_ALIVE_INFO:
    case SHUTDOWN_INFO:
        break;
    case EXCEPTION_RESPONSE:
        take(&frame, 4); /* the command that failed */
        fail_with_exception(&frame);
    case CONNECTION_ERROR:
        fail_with_exception(&frame);
    default:
        die("openwire: unexpected command of type %d", type);
    }
    return 4 + size;
}

static void openwire_close(struct conn *c) {
    struct state *s = c->state;
    size_t at = begin_command(&c->out, REMOVE_INFO, FIRST_SEND + c->sent, true);
    put_id(&c->out, CONNECTION_ID, c), put64(&c->out, LAST_DELIVERY_UNKNOWN);
    end_command(&c->out, at);
    s->leaving = true;
}

const struct protocol openwire = {
    .name = "openwire", .state_size = sizeof(struct state), .open = openwire_open, .parse = openwire_parse,
    .number = openwire_number, .ack = openwire_ack, .close = openwire_close,
};

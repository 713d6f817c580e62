/* AMQP 1.0 with SASL ANONYMOUS or PLAIN: setting up a connection, and dispatching its frames. */
#include "amqp1.h"

#define SELECTOR_FILTER UINT64_C(0x0000468C00000004)

static void amqp1_open(struct conn *c) { put(&c->out, "AMQP\3\1\0\0", 8); }

static void log_in(struct buf *b) {
    size_t at = begin_frame(b, SASL_INIT, 2);
    put_string(b, SYMBOL8, opt.user ? "PLAIN" : "ANONYMOUS");
    put8(b, BINARY32), put32(b, opt.user ? 2 + strlen(opt.user) + strlen(opt.password) : 0);
    if (opt.user) put8(b, 0), put_text(b, opt.user), put8(b, 0), put_text(b, opt.password);
    end_frame(b, at);
}

static void open_connection(struct conn *c) {
    struct buf *b = &c->out;
    char id[32];
    snprintf(id, sizeof id, "loadgen-%08x-%c%d", dest_hash(), c->producer ? 'p' : 'c', c->index);
    put(b, "AMQP\0\1\0\0", 8);
    size_t at = begin_frame(b, OPEN, 3);
    put_string(b, STRING8, id), put_string(b, STRING8, opt.vhost ? opt.vhost : "localhost"), put_uint(b, FRAME_MAX);
    end_frame(b, at);
}

static void put_selector(struct conn *c) {
    struct buf *b = &c->out;
    char selector[32];
    snprintf(selector, sizeof selector, SELECTOR_FORMAT, c->index);
    size_t at = begin_map(b, 1);
    put_string(b, SYMBOL8, "jms-selector");
    put8(b, DESCRIBED), put8(b, ULONG), put64(b, SELECTOR_FILTER), put_string(b, STRING8, selector);
    end_list(b, at);
}

/* The node at the broker carries the "queue" or "topic" capability of the AMQP JMS mapping. */
static void put_terminus(struct conn *c, int kind, const char *address) {
    struct buf *b = &c->out;
    int fields = !address ? 0 : kind == SOURCE ? 11 : 7;
    size_t at = begin_list(b, kind, fields);
    if (address) {
        put_string(b, STRING8, address);
        if (kind == SOURCE && opt.selectors && !opt.routed) put_nils(b, 6), put_selector(c), put_nils(b, 2);
        else put_nils(b, fields - 2);
        put_string(b, SYMBOL8, opt.topic ? "topic" : "queue");
    }
    end_list(b, at);
}

static void begin_and_attach(struct conn *c) {
    struct buf *b = &c->out;
    size_t at = begin_frame(b, BEGIN, 4);
    put_nils(b, 1), put_uint(b, 0), put_uint(b, SESSION_WINDOW), put_uint(b, SESSION_WINDOW);
    end_frame(b, at);

    at = begin_frame(b, ATTACH, c->producer ? 10 : 7);
    put_string(b, STRING8, "loadgen"), put8(b, UINT0), put_bool(b, !c->producer);
    put8(b, UBYTE), put8(b, c->producer ? !opt.confirm : opt.no_ack); /* sender settle mode */
    put8(b, UBYTE), put8(b, 0);                                       /* the receiver settles first */
    put_terminus(c, SOURCE, c->producer ? NULL : c->source);
    put_terminus(c, TARGET, c->producer ? c->dest : NULL);
    if (c->producer) put_nils(b, 2), put8(b, UINT0);
    end_frame(b, at);
    if (opt.transaction) attach_coordinator(c);
}

/* Windows and credit are capped so that serial-number differences keep their sign. */
static uint32_t capped(const struct value *v) { return to_number(v) < SESSION_WINDOW ? to_number(v) : SESSION_WINDOW; }

static void on_attach(struct conn *c, const struct value *f) {
    struct state *s = c->state;
    if (starts_with(f[0].data, f[0].size, COORDINATOR_LINK)) {
        s->transaction.attached = true;
        s->transaction.remote_handle = to_number(&f[1]);
    } else if (!c->producer && f[5].format != NIL) { /* without a source it is a refusal, and a detach follows */
        s->delivery_count = to_number(&f[9]);
        give_credit(c);
        c->ready = true;
    }
}

static void on_flow(struct conn *c, const struct value *f) {
    struct state *s = c->state;
    struct transaction *t = &s->transaction;
    s->session_limit = to_number(&f[0]) + capped(&f[1]);
    if (f[4].format != NIL) {
        uint32_t limit = to_number(&f[5]) + capped(&f[6]);
        if (t->attached && to_number(&f[4]) == t->remote_handle) t->link_limit = limit;
        else if (c->producer) s->link_limit = limit, c->ready = true;
    }
    if (opt.transaction) advance_transaction(c);
    if (c->producer && s->frames_per_send) update_credit(c);
}

static size_t amqp1_parse(struct conn *c, const uint8_t *data, size_t len) {
    struct state *s = c->state;
    if (len < 8) return 0;
    if (!memcmp(data, "AMQP", 4)) return 8;
    size_t size = get32(data), offset = data[4] * 4;
    if (size > FRAME_MAX || offset < 8 || offset > size) die("amqp1: not an AMQP 1.0 frame");
    if (len < size) return 0;
    if (offset == size) return size;

    struct value performative, f[MAX_FIELDS];
    const uint8_t *payload = read_value(data + offset, data + size, &performative);
    read_fields(&performative, f);

    switch (performative.descriptor) {
    case TRANSFER:
        on_transfer(c, f, payload, data + size);
        break;
    case DISPOSITION:
        if (opt.confirm && to_number(&f[0]) /* from the receiver */) on_disposition(c, f);
        break;
    case FLOW:
        on_flow(c, f);
        break;
    case SASL_MECHANISMS:
        log_in(&c->out);
        break;
    case SASL_OUTCOME:
        if (to_number(&f[0])) die("amqp1: login refused");
        open_connection(c);
        break;
    case OPEN:
        s->frame_max = to_number(&f[2]) >= 512 && to_number(&f[2]) < FRAME_MAX ? to_number(&f[2]) : FRAME_MAX;
        if (c->producer) encode_transfer(c);
        begin_and_attach(c);
        break;
    case BEGIN:
        s->next_incoming_id = to_number(&f[1]);
        break;
    case ATTACH:
        on_attach(c, f);
        break;
    case DETACH:
        fail("link detached", &f[2]);
    case END:
        if (f[0].format != NIL) fail("session ended", &f[0]);
        break;
    case CLOSE:
        if (f[0].format != NIL) fail("connection closed", &f[0]);
        c->closed = true;
        break;
    default:
        die("amqp1: unexpected frame");
    }
    return size;
}

static void amqp1_keepalive(struct conn *c) { put(&c->out, "\0\0\0\x08\x02\0\0\0", 8); }

static void amqp1_close(struct conn *c) {
    end_frame(&c->out, begin_frame(&c->out, END, 0));
    end_frame(&c->out, begin_frame(&c->out, CLOSE, 0));
}

const struct protocol amqp1 = {
    .name = "amqp1", .state_size = sizeof(struct state), .open = amqp1_open, .parse = amqp1_parse,
    .number = amqp1_number, .ack = amqp1_ack, .commit = amqp1_commit, .keepalive = amqp1_keepalive,
    .close = amqp1_close,
};

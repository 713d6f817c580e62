/* STOMP 1.2. */
#include "loadgen.h"

#include <inttypes.h>

enum { ID_DIGITS = 12, TIME_DIGITS = 13 };

struct state {
    struct buf ack_id;
    size_t mark_digits;
    uint64_t transaction; /* the open one, named by the number of its first send or delivery */
};

static void put_header(struct buf *b, const char *key, const char *value) {
    putf(b, "%s:", key);
    for (; *value; value++) {
        if (*value == ':' || *value == '\\') put8(b, '\\');
        put8(b, *value == ':' ? 'c' : *value);
    }
    put8(b, '\n');
}

static void end_frame(struct buf *b) { put(b, "\n", 2); /* the blank line and the NUL */ }

static void stomp_open(struct conn *c) {
    putf(&c->out, "CONNECT\naccept-version:1.2\nheart-beat:0,0\nhost:%s\n", opt.vhost ? opt.vhost : "/");
    if (opt.user) putf(&c->out, "login:%s\npasscode:%s\n", opt.user, opt.password);
    end_frame(&c->out);
}

/* Returns where the field of zeros starts. */
static size_t put_number_header(struct buf *b, const char *start, int digits) {
    putf(b, "%s%0*d\n", start, digits, 0);
    return b->len - 1 - digits;
}

static void put_mark(struct conn *c, const char *start, int digits) {
    struct state *s = c->state;
    s->mark_digits = digits;
    c->mark_at = put_number_header(&c->frame, start, digits);
}

static void put_transaction(struct conn *c) {
    struct state *s = c->state;
    putf(&c->out, "transaction:%0*" PRIu64 "\n", ID_DIGITS, s->transaction);
}

static void begin(struct conn *c) {
    put_text(&c->out, "BEGIN\n");
    put_transaction(c);
    end_frame(&c->out);
}

static void stomp_commit(struct conn *c) {
    struct state *s = c->state;
    uint64_t count = (c->producer ? c->sent : c->deliveries) - s->transaction;
    if (!count) return;
    acknowledge(c);
    putf(&c->out, "COMMIT\nreceipt:t%" PRIu64 "+%" PRIu64 "\n", s->transaction, count);
    put_transaction(c);
    end_frame(&c->out);
    s->transaction += count;
    begin(c);
}

static void encode_send(struct conn *c) {
    struct buf *b = &c->frame;
    putf(b, "SEND\ncontent-length:%ld\n", opt.size);
    put_header(b, "destination", c->dest);
    if (opt.durable) put_text(b, "persistent:true\n");
    if (opt.confirm) c->id_at = put_number_header(b, opt.transaction ? "transaction:" : "receipt:", ID_DIGITS);
    if (opt.groups) put_mark(c, "JMSXGroupID:", MARK_DIGITS);
    if (opt.priorities) put_mark(c, "priority:", 1);
    if (opt.selectors) put_mark(c, SELECTED_PROPERTY ":v", MARK_DIGITS);
    if (opt.routed) put_text(b, FILTERED_PROPERTY ":1\n");
    if (opt.schedule) put_mark(c, "AMQ_SCHEDULED_TIME:", TIME_DIGITS);
    put8(b, '\n');
    put_body(c, 0, opt.size);
    put8(b, 0);
    c->ready = true;
}

static const char *ack_mode(void) {
    if (opt.no_ack) return "auto";
    return opt.ack_batch > 1 ? "client" : "client-individual";
}

static void subscribe(struct conn *c) {
    putf(&c->out, "SUBSCRIBE\nid:0\nreceipt:subscribed\nack:%s\n", ack_mode());
    put_header(&c->out, "destination", c->source);
    if (opt.selectors && !opt.routed) putf(&c->out, "selector:" SELECTOR_FORMAT "\n", c->index);
    for (int i = 0; i < opt.nargs; i++) put_header(&c->out, opt.args[i].key, opt.args[i].value);
    end_frame(&c->out);
}

static void stomp_number(struct conn *c, uint8_t *frame) {
    struct state *s = c->state;
    if (opt.confirm) set_digits(frame + c->id_at, ID_DIGITS, opt.transaction ? s->transaction : c->sent);
    set_digits(frame + c->mark_at, s->mark_digits, c->mark);
}

static void on_receipt(struct conn *c, const char *id) {
    char *rest;
    if (*id == 's') {
        c->ready = true;
    } else if (*id == 'd') {
        c->closed = true;
    } else if (*id == 't') {
        uint64_t first = strtoull(id + 1, &rest, 10);
        committed(c, first, strtoull(rest, NULL, 10));
    } else {
        uint64_t n = strtoull(id, NULL, 10);
        confirmed(c, n, n);
    }
}

static size_t stomp_parse(struct conn *c, const uint8_t *data, size_t len) {
    if (*data == '\n' || *data == '\r') return 1;

    const uint8_t *end = data + len, *line = data, *ack = NULL, *receipt = NULL, *length = NULL;
    size_t ack_len = 0;
    for (size_t n = 1; n;) {
        const uint8_t *eol = memchr(line, '\n', end - line);
        if (!eol) return 0;
        n = eol - line - (eol[-1] == '\r');
        if (!ack && starts_with(line, n, "ack:")) ack = line + 4, ack_len = n - 4;
        else if (!length && starts_with(line, n, "content-length:")) length = line + 15;
        else if (!receipt && starts_with(line, n, "receipt-id:")) receipt = line + 11;
        line = eol + 1;
    }
    const uint8_t *body = line, *nul = length ? NULL : memchr(body, 0, end - body);
    size_t size = length ? strtoul((const char *)length, NULL, 10) : nul ? (size_t)(nul - body) : SIZE_MAX;
    if (size >= (size_t)(end - body)) return 0;

    if (starts_with(data, len, "MESSAGE")) {
        struct state *s = c->state;
        if (!ack && !opt.no_ack) die("stomp: MESSAGE without an ack header");
        s->ack_id.len = 0;
        put(&s->ack_id, ack, ack_len);
        delivered(c, body, size);
        if (opt.transaction && c->deliveries - s->transaction == (uint64_t)opt.transaction) stomp_commit(c);
    } else if (starts_with(data, len, "RECEIPT") && receipt) {
        on_receipt(c, (const char *)receipt);
    } else if (starts_with(data, len, "CONNECTED")) {
        if (c->producer) encode_send(c);
        else subscribe(c);
        if (opt.transaction) begin(c);
    } else {
        die("stomp: %.*s", (int)(body + size - data), data);
    }
    return body + size + 1 - data;
}

static void stomp_ack(struct conn *c) {
    struct state *s = c->state;
    if (opt.no_ack) return;
    put_text(&c->out, "ACK\nid:");
    put(&c->out, s->ack_id.data, s->ack_id.len);
    put8(&c->out, '\n');
    if (opt.transaction) put_transaction(c);
    end_frame(&c->out);
}

static void stomp_close(struct conn *c) {
    put_text(&c->out, "DISCONNECT\nreceipt:disconnected\n");
    end_frame(&c->out);
}

const struct protocol stomp = {
    .name = "stomp", .state_size = sizeof(struct state), .open = stomp_open, .parse = stomp_parse,
    .number = stomp_number, .ack = stomp_ack, .commit = stomp_commit, .close = stomp_close,
};

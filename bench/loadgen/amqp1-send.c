/* AMQP 1.0 producers. */
#include "amqp1.h"

enum { TRANSFER_OVERHEAD = 192, GROUP_ID_FIELD = 10 };

static void put_mark_string(struct conn *c, const char *prefix) {
    put8(&c->frame, STRING8), put8(&c->frame, strlen(prefix) + MARK_DIGITS), put_text(&c->frame, prefix);
    c->mark_at = c->frame.len;
    memset(extend(&c->frame, MARK_DIGITS), '0', MARK_DIGITS);
}

/* Everything before the body. */
static void put_sections(struct conn *c) {
    struct buf *b = &c->frame;
    put_descriptor(b, HEADER), put8(b, LIST8);
    if (opt.priorities) {
        put8(b, 4), put8(b, 2), put_bool(b, opt.durable), put8(b, UBYTE);
        c->mark_at = b->len;
        put8(b, 0);
    } else {
        put8(b, 2), put8(b, 1), put_bool(b, opt.durable);
    }
    if (opt.schedule) {
        put_descriptor(b, MESSAGE_ANNOTATIONS);
        size_t at = begin_map(b, 1);
        put_string(b, SYMBOL8, "x-opt-delivery-time"), put8(b, LONG);
        c->mark_at = b->len;
        put64(b, 0);
        end_list(b, at);
    }
    if (opt.groups) {
        size_t at = begin_list(b, PROPERTIES, GROUP_ID_FIELD + 1);
        put_nils(b, GROUP_ID_FIELD), put_mark_string(c, "");
        end_list(b, at);
    }
    if (opt.selectors) {
        put_descriptor(b, APPLICATION_PROPERTIES);
        size_t at = begin_map(b, opt.routed ? 2 : 1);
        put_string(b, STRING8, SELECTED_PROPERTY), put_mark_string(c, "v");
        if (opt.routed) put_string(b, STRING8, FILTERED_PROPERTY), put8(b, LONG), put32(b, 0), put32(b, 1);
        end_list(b, at);
    }
    put_descriptor(b, DATA), put8(b, BINARY32), put32(b, opt.size);
}

void encode_transfer(struct conn *c) {
    struct state *s = c->state;
    struct buf *b = &c->frame;
    b->len = s->frames_per_send = 0;
    for (size_t from = 0, size = opt.size, room = s->frame_max - TRANSFER_OVERHEAD; from < size; from += room) {
        bool more = size - from > room;
        size_t at = begin_frame(b, TRANSFER, opt.transaction ? 8 : 6);
        put8(b, UINT0);
        if (from == 0) { /* delivery id, tag and message format */
            c->id_at = b->len + 1;
            put_uint(b, 0), put8(b, BINARY8), put8(b, 4), put32(b, 0), put8(b, UINT0);
        } else {
            put_nils(b, 3);
        }
        put_bool(b, !opt.confirm), put_bool(b, more);
        if (opt.transaction) put_nils(b, 1), put_transactional_state(b, &s->transaction, false);
        end_list(b, at);
        if (from == 0) put_sections(c);
        put_body(c, from, more ? room : size - from);
        set_frame_size(b, at);
        s->frames_per_send++;
    }
}

void amqp1_number(struct conn *c, uint8_t *frame) {
    struct state *s = c->state;
    set32(frame + c->id_at, s->next_delivery_id++);
    set32(frame + c->id_at + 6, c->sent);
    s->next_outgoing_id += s->frames_per_send;
    if (opt.transaction) s->transaction.count++;

    if (opt.priorities) frame[c->mark_at] = c->mark;
    else if (opt.schedule) set64(frame + c->mark_at, c->mark);
    else if (opt.groups || opt.selectors) set_digits(frame + c->mark_at, MARK_DIGITS, c->mark);
}

void update_credit(struct conn *c) {
    struct state *s = c->state;
    if (opt.transaction && s->transaction.phase != ACTIVE) {
        c->credit = 0;
        return;
    }
    int64_t link = (int32_t)(s->link_limit - (uint32_t)c->sent);
    int64_t session = (int32_t)(s->session_limit - s->next_outgoing_id);
    session /= s->frames_per_send;
    c->credit = link < session ? link : session;
}

void on_disposition(struct conn *c, const struct value *f) {
    uint32_t first = to_number(&f[1]), last = f[2].format == NIL ? first : to_number(&f[2]);
    if (f[4].descriptor == REJECTED) {
        struct value rejection[MAX_FIELDS];
        read_fields(&f[4], rejection);
        fail("rejected", &rejection[0]);
    }
    if (opt.transaction) {
        on_transactional_outcome(c, first, last, &f[4]);
        return;
    }
    if (f[4].descriptor != ACCEPTED) die("amqp1: the broker did not accept a message");
    confirmed(c, c->sent - (uint32_t)(c->sent - first), c->sent - (uint32_t)(c->sent - last));
}

/* AMQP 1.0 consumers. */
#include "amqp1.h"

/* Deliveries that wait for a transaction to take them count against the prefetch. */
void give_credit(struct conn *c) {
    struct state *s = c->state;
    struct buf *b = &c->out;
    size_t at = begin_frame(b, FLOW, 7);
    put_uint(b, s->next_incoming_id), put_uint(b, SESSION_WINDOW);
    put_uint(b, s->next_outgoing_id), put_uint(b, SESSION_WINDOW);
    put8(b, UINT0), put_uint(b, s->delivery_count), put_uint(b, opt.prefetch - s->unacked);
    end_frame(b, at);
    s->credit_given_at = s->delivery_count - s->unacked;
}

static void accept_oldest(struct conn *c, uint32_t count) {
    struct state *s = c->state;
    struct buf *b = &c->out;
    size_t at = begin_frame(b, DISPOSITION, 5);
    put_bool(b, true), put_uint(b, s->first_unacked), put_uint(b, s->first_unacked + count - 1), put_bool(b, true);
    if (opt.transaction) put_transactional_state(b, &s->transaction, true);
    else put_descriptor(b, ACCEPTED), put8(b, LIST0);
    end_frame(b, at);
    s->first_unacked += count;
    s->unacked -= count;
}

void amqp1_ack(struct conn *c) {
    struct state *s = c->state;
    struct transaction *t = &s->transaction;
    if (s->unacked && !opt.transaction) {
        accept_oldest(c, s->unacked);
    } else if (s->unacked && t->phase == ACTIVE) {
        uint32_t room = opt.transaction - t->count, count = s->unacked < room ? s->unacked : room;
        accept_oldest(c, count);
        t->count += count;
        if (count == room) amqp1_commit(c);
    }
    if (s->delivery_count - s->unacked - s->credit_given_at >= opt.prefetch / 2) give_credit(c);
}

void on_transfer(struct conn *c, const struct value *f, const uint8_t *p, const uint8_t *end) {
    struct state *s = c->state;
    bool more = to_number(&f[5]), aborted = to_number(&f[9]);
    s->next_incoming_id++;
    if (!s->message.len) s->incoming_settled = false;
    if (f[1].format != NIL) s->incoming_delivery = to_number(&f[1]);
    s->incoming_settled |= to_number(&f[4]);
    if (more || s->message.len) {
        put(&s->message, p, end - p);
        if (more && !aborted) return;
        p = s->message.data, end = p + s->message.len, s->message.len = 0;
    }
    s->delivery_count++;
    if (aborted) return;
    if (!s->incoming_settled) {
        if (opt.no_ack) die("amqp1: the broker did not settle a delivery, as --no-ack asks");
        if (!s->unacked) s->first_unacked = s->incoming_delivery;
        s->unacked = s->incoming_delivery - s->first_unacked + 1;
    }
    struct value section;
    do p = read_value(p, end, &section);
    while (p < end && section.descriptor != DATA && section.descriptor != AMQP_VALUE);
    delivered(c, section.data, section.size);
}

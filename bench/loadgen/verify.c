/* Accounts for every message: intact, once, in order, and confirmed. */
#include "run.h"

void acknowledge(struct conn *c) {
    if (c->unacked && proto->ack) proto->ack(c);
    c->unacked = 0;
}

static void extend_with_zeros(struct buf *b, size_t len) {
    while (b->len < len) put_zeros(b, 4096);
}

static bool belongs_here(const struct conn *c, const uint8_t *body, uint64_t producer, uint64_t seq) {
    if (opt.selectors && seq % lanes() != (uint64_t)c->index) return false;
    if (opt.queues && producer != (uint64_t)c->index) return false;
    if (opt.consume_only) return seq < (uint64_t)opt.count && producer < MAX_CLIENTS;
    if (get64(body) != run.id || producer >= (uint64_t)opt.producers) return false;
    return seq < (opt.queues ? producer_at(producer)->sent : run.sent);
}

static bool is_new(struct conn *c, uint64_t seq) {
    struct buf *seen = opt.topic || opt.queues ? &c->seen : &conns[0].seen;
    extend_with_zeros(seen, seq / 8 + 1);
    if (seen->data[seq / 8] >> seq % 8 & 1) return false;
    seen->data[seq / 8] |= 1 << seq % 8;
    return true;
}

/* A broker may reorder among producers, groups and priorities, but not within one of each. */
static void check_order(struct conn *c, uint64_t producer, uint64_t seq) {
    bool one_consumer_per_stream = opt.consumers == 1 || opt.topic || opt.selectors || opt.groups || opt.queues;
    if (!one_consumer_per_stream || opt.schedule || opt.unordered) return;
    size_t stream = opt.queues ? 0 : producer * lanes() + seq % lanes();
    extend_with_zeros(&c->next_in_order, (stream + 1) * sizeof(uint64_t));
    uint64_t *next = (uint64_t *)c->next_in_order.data + stream;
    if (seq < *next) run.out_of_order++;
    else *next = seq + 1;
}

static void record_lateness(int64_t due) {
    if (run.wall_now < due) run.early++;
    else record_latency(TO_DELIVERY, run.wall_now - due);
}

void delivered(struct conn *c, const uint8_t *body, size_t len) {
    c->deliveries++;
    if (++c->unacked >= opt.ack_batch) acknowledge(c);

    if (len != (size_t)opt.size || memcmp(body + STAMP_SIZE, run.filler + STAMP_SIZE, len - STAMP_SIZE)) {
        run.unexpected++;
        return;
    }
    uint64_t producer = get16(body + 8), seq = get64(body + 8) & ((UINT64_C(1) << SEQUENCE_BITS) - 1);
    if (!belongs_here(c, body, producer, seq)) {
        run.unexpected++;
        return;
    }
    if (!is_new(c, seq)) {
        run.duplicates++;
        return;
    }
    check_order(c, producer, seq);
    c->received++;
    run.received++;
    run.last_progress = run.now;
    if (opt.schedule) record_lateness(get64(body + 16));
    else if (run.measuring && !opt.consume_only) record_latency(TO_DELIVERY, run.now - get64(body + 16));
}

void confirmed(struct conn *c, uint64_t first, uint64_t last) {
    if (last >= c->sent) die("the broker confirmed a message that was not sent");
    for (uint64_t n = first > c->oldest_unconfirmed ? first : c->oldest_unconfirmed; n <= last; n++) {
        int64_t *sent_at = &c->pending[n & run.ring_mask];
        if (!*sent_at) continue;
        if (run.measuring) record_latency(TO_CONFIRM, run.now - *sent_at);
        *sent_at = 0;
        c->unconfirmed--;
        run.confirms++;
    }
    while (c->oldest_unconfirmed < c->sent && !c->pending[c->oldest_unconfirmed & run.ring_mask])
        c->oldest_unconfirmed++;
    run.last_progress = run.now;
}

void committed(struct conn *c, uint64_t first, uint64_t count) {
    if (c->producer) confirmed(c, first, first + count - 1);
    else c->committed += count;
    run.last_progress = run.now;
}

uint64_t expected(void) {
    uint64_t messages = opt.consume_only ? (uint64_t)opt.count : run.sent;
    return opt.produce_only ? 0 : opt.topic ? messages * opt.consumers : messages;
}

/* Sends, and acknowledgements in transactions, that the broker has yet to answer. */
uint64_t unconfirmed(void) {
    uint64_t count = opt.confirm ? run.sent - run.confirms : 0;
    for (long i = 0; opt.transaction && i < opt.consumers; i++) count += conns[i].deliveries - conns[i].committed;
    return count;
}

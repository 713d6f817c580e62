/* Pacing and stamping of sends. */
#include "run.h"

/* The producers that may be able to send, in a ring. One that cannot leaves it until the broker answers. */
static struct conn *line[MAX_CLIENTS];
static long line_start, line_length;

static int64_t next_send_time(void) { return opt.rate ? run.started + (int64_t)(run.sent * 1e9 / opt.rate) : run.now; }

static int64_t next_due_ms(void) { return run.first_due / MILLISECOND + (int64_t)(run.sent * 1e3 / opt.schedule); }

static bool can_send(const struct conn *c) {
    if (opt.queues && !opt.produce_only && c->sent - conns[c->index].received >= (uint64_t)opt.inflight) return false;
    return c->credit > 0 && c->out.len < IO_BATCH &&
           (!opt.confirm || (c->unconfirmed < opt.window && c->sent - c->oldest_unconfirmed <= run.ring_mask));
}

static void send_one(struct conn *c) {
    uint8_t *frame = memcpy(extend(&c->out, c->frame.len), c->frame.data, c->frame.len);
    c->mark = opt.schedule ? (uint64_t)next_due_ms() : run.sent % lanes();
    set64(frame + c->stamp_at, run.id);
    set64(frame + c->stamp_at + 8, (uint64_t)c->index << SEQUENCE_BITS | (opt.queues ? c->sent : run.sent));
    set64(frame + c->stamp_at + 16, opt.schedule ? (int64_t)c->mark * MILLISECOND : next_send_time());
    if (proto->number) proto->number(c, frame);
    if (opt.confirm) {
        c->pending[c->sent & run.ring_mask] = next_send_time();
        c->unconfirmed++;
    }
    c->credit--;
    c->sent++;
    run.sent++;
    if (opt.transaction && c->sent % opt.transaction == 0) proto->commit(c);
}

void offer_turn(struct conn *c) {
    if (c->in_line || !can_send(c)) return;
    c->in_line = true;
    line[(line_start + line_length++) % MAX_CLIENTS] = c;
}

static struct conn *next_in_line(void) {
    struct conn *c = line[line_start];
    line_start = (line_start + 1) % MAX_CLIENTS;
    line_length--;
    c->in_line = false;
    return c;
}

/* What the slowest subscriber has received. All are looked at only once none is left at the old figure. */
static uint64_t slowest_subscriber(void) {
    static uint64_t slowest;
    static long laggard;
    while (laggard < opt.consumers && conns[laggard].received > slowest) laggard++;
    if (laggard < opt.consumers) return slowest;
    laggard = 0;
    for (long i = 1; i < opt.consumers; i++)
        if (conns[i].received < conns[laggard].received) laggard = i;
    slowest = conns[laggard].received;
    return slowest;
}

static uint64_t send_limit(void) {
    uint64_t count = opt.count >= 0 ? (uint64_t)opt.count : UINT64_MAX;
    if (opt.produce_only || opt.schedule || opt.queues) return count;
    uint64_t limit = (opt.topic ? slowest_subscriber() : run.received) + opt.inflight;
    return count < limit ? count : limit;
}

/* Sends all that the limits allow, producers taking turns. Returns when to call it again,
 * or INT64_MAX if that depends on the broker. */
int64_t produce(void) {
    uint64_t limit = send_limit();
    while (line_length && run.sent < limit && next_send_time() <= run.now) {
        struct conn *c = next_in_line();
        if (!can_send(c)) continue;
        send_one(c);
        flush_soon(c);
        offer_turn(c);
    }
    flush_all();
    return line_length && run.sent < limit ? next_send_time() : INT64_MAX;
}

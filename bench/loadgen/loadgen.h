/* What the run and the protocol files share. */
#ifndef LOADGEN_H
#define LOADGEN_H

#define _GNU_SOURCE
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    STAMP_SIZE = 24,    /* run id, producer and sequence number, and timestamp, at the start of each body */
    MAX_WINDOW = 32768, /* a power of two that fits MQTT's packet identifiers */
    MAX_NAME = 200,
    MAX_ARGS = 8,
    MAX_CLIENTS = 10000,
    MARK_DIGITS = 7, /* the width of a group's name, a selected value or a topic's number */
};

/* With --selectors, the property that each message has, and the selector of consumer number %d. */
#define SELECTED_PROPERTY "lane"
#define FILTERED_PROPERTY "amount" /* with --routed; it is always 1 */
#define SELECTOR_FORMAT SELECTED_PROPERTY " = 'v%07d'"

struct options {
    const char *user, *password, *vhost, *dest, *source, *exchange;
    struct { const char *key, *value; } args[MAX_ARGS];
    int nargs;
    bool topic, durable, confirm, produce_only, consume_only, selectors, routed, unordered, no_ack;
    long port, consumer_port, size, window, inflight, prefetch, ack_batch, producers, consumers, count, pid;
    long groups, priorities, transaction, topics, queues;
    double seconds, warmup, rate, schedule, timeout;
};
extern struct options opt;

struct buf {
    uint8_t *data;
    size_t len, cap;
};

struct conn {
    int fd, index;
    bool producer;
    bool ready;  /* set by the protocol once it can send, or is subscribed */
    bool closed; /* set by the protocol when the broker has answered the goodbye */
    char dest[MAX_NAME + 16], source[MAX_NAME + 16];
    struct buf in, out;
    size_t out_pos;
    bool to_flush, awaits_room; /* listed for the next flush; its socket is full */
    void *state; /* protocol.state_size bytes, zeroed */

    /* Producers. Sends are numbered from 0 on each connection. */
    struct buf frame;   /* one encoded send, copied for every message */
    size_t stamp_at;    /* where the body starts in it */
    size_t id_at;       /* where the protocol's own per-send number goes */
    size_t mark_at;     /* where the mark goes */
    uint64_t mark;      /* this send's group, priority, selected value or due time */
    int64_t credit;     /* sends that the protocol's flow control allows */
    uint64_t sent, oldest_unconfirmed;
    long unconfirmed;
    int64_t *pending;   /* a ring: when each unconfirmed send was made, else 0 */
    bool in_line;       /* listed for a turn at sending */

    /* Consumers. */
    uint64_t deliveries; /* all, good or not */
    uint64_t received;   /* those that were intact and new */
    uint64_t committed;  /* deliveries whose transaction the broker has confirmed */
    long unacked;
    struct buf seen; /* bitmap of sequence numbers */
    struct buf next_in_order; /* for each producer and lane, the least sequence number that may follow */
};

struct protocol {
    const char *name;
    size_t state_size;
    void (*open)(struct conn *);
    /* Handles one frame and returns its length, or 0 if it is not complete yet. */
    size_t (*parse)(struct conn *, const uint8_t *data, size_t len);
    /* Optional: writes the number of send c->sent, and c->mark, into a copy of c->frame. */
    void (*number)(struct conn *, uint8_t *frame);
    /* Optional: acknowledges everything delivered so far. */
    void (*ack)(struct conn *);
    /* Optional: commits the open transaction, unless it is empty, and begins the next. */
    void (*commit)(struct conn *);
    /* Optional: called about once a second. */
    void (*keepalive)(struct conn *);
    void (*close)(struct conn *);
};
extern const struct protocol stomp, amqp1, amqp091, mqtt, openwire, nats;

/* Called by the protocols. */
_Noreturn void die(const char *format, ...) __attribute__((format(printf, 1, 2)));
void delivered(struct conn *, const uint8_t *body, size_t len);
void confirmed(struct conn *, uint64_t first, uint64_t last);
void committed(struct conn *, uint64_t first, uint64_t count); /* sends, or a consumer's deliveries */
void acknowledge(struct conn *);
void put_body(struct conn *, size_t from, size_t len); /* appends part of the body to c->frame */
void putf(struct buf *, const char *format, ...) __attribute__((format(printf, 2, 3)));
void grow(struct buf *, size_t extra);
uint32_t dest_hash(void); /* for names that must be the same in every run on one destination */

static inline uint8_t *extend(struct buf *b, size_t n) {
    if (b->cap - b->len < n) grow(b, n);
    b->len += n;
    return b->data + b->len - n;
}

/* Integers are big-endian. */
static inline uint16_t get16(const uint8_t *p) { return (uint16_t)(p[0] << 8 | p[1]); }
static inline uint32_t get32(const uint8_t *p) { return (uint32_t)get16(p) << 16 | get16(p + 2); }
static inline uint64_t get64(const uint8_t *p) { return (uint64_t)get32(p) << 32 | get32(p + 4); }
static inline void set16(uint8_t *p, uint16_t v) { p[0] = v >> 8, p[1] = (uint8_t)v; }
static inline void set32(uint8_t *p, uint32_t v) { set16(p, v >> 16), set16(p + 2, (uint16_t)v); }
static inline void set64(uint8_t *p, uint64_t v) { set32(p, v >> 32), set32(p + 4, (uint32_t)v); }
static inline void put8(struct buf *b, uint8_t v) { *extend(b, 1) = v; }
static inline void put16(struct buf *b, uint16_t v) { set16(extend(b, 2), v); }
static inline void put32(struct buf *b, uint32_t v) { set32(extend(b, 4), v); }
static inline void put64(struct buf *b, uint64_t v) { set64(extend(b, 8), v); }
static inline void put(struct buf *b, const void *p, size_t n) { if (n) memcpy(extend(b, n), p, n); }
static inline void put_text(struct buf *b, const char *s) { put(b, s, strlen(s)); }
static inline void put_sized_text(struct buf *b, const char *s) { put16(b, strlen(s)), put_text(b, s); }
static inline void put_zeros(struct buf *b, size_t count) { memset(extend(b, count), 0, count); }

/* Writes a number over a field of zeros. */
static inline void set_digits(uint8_t *field, size_t width, uint64_t n) {
    for (uint8_t *digit = field + width; n && digit > field; n /= 10) *--digit = '0' + n % 10;
}

static inline bool starts_with(const uint8_t *p, size_t len, const char *prefix) {
    return len >= strlen(prefix) && !memcmp(p, prefix, strlen(prefix));
}

#endif

/* The state of a run, and what its parts call in each other. The protocols do not see it. */
#ifndef RUN_H
#define RUN_H

#include "loadgen.h"

#include <time.h>

#define SECOND INT64_C(1000000000)
#define MILLISECOND INT64_C(1000000)
enum { IO_BATCH = 256 * 1024, SEQUENCE_BITS = 48 };

struct run {
    uint64_t id;
    uint8_t *filler; /* what every body holds after its stamp */
    bool measuring;
    int64_t now, started, last_progress; /* on the monotonic clock */
    int64_t wall_now, first_due;         /* on the wall clock, for --schedule */
    uint64_t ring_mask;                  /* the size of each producer's `pending`, less 1 */
    uint64_t sent, confirms, received, duplicates, unexpected, out_of_order, early;
};
extern struct run run;
extern const struct protocol *proto;
extern struct conn *conns; /* consumers, then producers */
extern long nconns;

static inline struct conn *producer_at(long index) { return &conns[opt.consumers + index]; }

/* util.c */
void *allocated(void *);
int64_t clock_ns(clockid_t);

/* options.c */
void parse_options(int argc, char **argv);
long lanes(void); /* messages take turns among this many groups, priorities or selected values */

/* connection.c */
void connect_all(void);
void disconnect_all(void);
void flush_soon(struct conn *);
void flush_all(void);
void pump(int64_t until);

/* produce.c */
void offer_turn(struct conn *producer);
int64_t produce(void);

/* verify.c */
uint64_t expected(void);
uint64_t unconfirmed(void);

/* report.c */
struct snapshot { double time, messages, broker_cpu, own_cpu; };
struct snapshot snapshot(void);
void sample_memory(void);
enum latency { TO_DELIVERY, TO_CONFIRM, LATENCIES };
void record_latency(enum latency, uint64_t ns);
bool report(struct snapshot from, struct snapshot to, bool stalled);

#endif

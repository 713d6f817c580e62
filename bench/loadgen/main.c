/* The phases of a run: connect, warm up, measure, drain, report. */
#include "run.h"

#include <sys/prctl.h>
#include <sys/resource.h>

struct run run;

/* The last transactions are not full, so nothing else would commit them. */
static void commit_the_rest(void) {
    bool all_received = run.received == expected();
    for (long i = 0; i < nconns; i++)
        if (conns[i].producer || all_received) proto->commit(&conns[i]), flush_soon(&conns[i]);
}

/* A schedule is silent between its last confirm and its first due time, which is no stall. */
static bool timed_out(void) {
    int64_t quiet_until = opt.schedule ? run.started + (int64_t)(opt.warmup * SECOND) : 0;
    int64_t since = run.last_progress > quiet_until ? run.last_progress : quiet_until;
    return run.now - since >= opt.timeout * SECOND;
}

static void prepare(void) {
    prctl(PR_SET_TIMERSLACK, 1); /* or --rate would send up to 50 us late */
    struct rlimit files;
    if (!getrlimit(RLIMIT_NOFILE, &files)) setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    /* Several windows long, since confirms may come out of order. */
    while (run.ring_mask + 1 < MAX_WINDOW && run.ring_mask < 8 * (uint64_t)opt.window)
        run.ring_mask = 2 * run.ring_mask + 1;
    run.id = clock_ns(CLOCK_REALTIME);
    run.filler = allocated(malloc(opt.size));
    for (long i = 0; i < opt.size; i++) run.filler[i] = 'a' + i % 26;
    run.now = clock_ns(CLOCK_MONOTONIC);
}

int main(int argc, char **argv) {
    parse_options(argc, argv);
    prepare();
    struct snapshot from = snapshot(), to = from;
    connect_all();

    /* A --count run is measured to its end, --schedule to its last confirm, and --consume-only from before it
     * subscribes. A timed run is measured between its warm-up and the moment that it stops sending. */
    bool timed = opt.count < 0, sending = !opt.consume_only;
    run.started = run.last_progress = run.now;
    run.first_due = clock_ns(CLOCK_REALTIME) + (int64_t)(opt.warmup * SECOND);
    run.measuring = opt.consume_only;
    int64_t begin = timed ? run.started + (int64_t)(opt.warmup * SECOND) : run.started;
    int64_t end = timed ? begin + (int64_t)(opt.seconds * SECOND) : INT64_MAX;
    int64_t next_sample = run.started, next_keepalive = run.started + SECOND;

    while (!timed_out()) {
        if (sending && !run.measuring && run.now >= begin) {
            run.measuring = true;
            from = snapshot();
        }
        if (run.now >= end || run.sent == (uint64_t)opt.count) sending = false;
        if (run.measuring && !sending && (timed || (opt.schedule && run.confirms == run.sent))) {
            run.measuring = false;
            to = snapshot();
        }
        if (!sending && run.received == expected() && !unconfirmed()) break;
        if (!sending && opt.transaction) commit_the_rest();

        if (run.now >= next_sample) {
            sample_memory();
            next_sample = run.now + SECOND / 10;
        }
        if (run.now >= next_keepalive && proto->keepalive) {
            for (long i = 0; i < nconns; i++) proto->keepalive(&conns[i]), flush_soon(&conns[i]);
            next_keepalive = run.now + SECOND;
        }
        int64_t until = sending ? produce() : INT64_MAX;
        if (sending && run.sent == (uint64_t)opt.count) until = run.now;
        if (sending && end < until) until = end;
        pump(until < next_sample ? until : next_sample);
    }
    if (run.measuring) to = snapshot();
    run.measuring = false;
    disconnect_all();

    if (sending) fputs("loadgen: the broker stopped making progress\n", stderr);
    return report(from, to, sending) ? 0 : 1;
}

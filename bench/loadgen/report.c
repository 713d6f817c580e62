/* Latency, CPU time and memory, and the line of JSON that ends a run. */
#include "run.h"

#include <unistd.h>

enum { SUB_BITS = 7, BUCKETS = 64 << SUB_BITS };

static struct histogram { uint64_t buckets[BUCKETS], samples; } histograms[LATENCIES];
static double peak_rss_mb;

/* Buckets are exact below 2^(SUB_BITS+1) ns, and within 1% above. */
void record_latency(enum latency kind, uint64_t ns) {
    int shift = ns >> SUB_BITS ? 63 - __builtin_clzll(ns) - SUB_BITS : 0;
    histograms[kind].buckets[(shift << SUB_BITS) + (ns >> shift)]++;
    histograms[kind].samples++;
}

static double percentile_us(enum latency kind, double fraction) {
    const struct histogram *h = &histograms[kind];
    uint64_t below = 0;
    for (int i = 0; h->samples && i < BUCKETS; i++) {
        if ((below += h->buckets[i]) < fraction * h->samples) continue;
        int shift = i >> SUB_BITS ? (i >> SUB_BITS) - 1 : 0;
        return ((uint64_t)(i - (shift << SUB_BITS)) << shift) / 1e3;
    }
    return -1;
}

void sample_memory(void) {
    if (!opt.pid) return;
    char path[40];
    unsigned long pages;
    snprintf(path, sizeof path, "/proc/%ld/statm", opt.pid);
    FILE *f = fopen(path, "r");
    if (!f || fscanf(f, "%*u %lu", &pages) != 1) die("cannot read %s", path);
    fclose(f);
    double mb = (double)pages * sysconf(_SC_PAGESIZE) / (1 << 20);
    if (mb > peak_rss_mb) peak_rss_mb = mb;
}

/* The process's own clock counts all its threads, and finer than the 10 ms ticks in /proc. */
static double broker_cpu_seconds(void) {
    clockid_t clock;
    if (!opt.pid) return 0;
    if (clock_getcpuclockid(opt.pid, &clock)) die("there is no process %ld", opt.pid);
    return clock_ns(clock) / 1e9;
}

struct snapshot snapshot(void) {
    sample_memory();
    return (struct snapshot){
        .time = run.now / 1e9,
        .messages = opt.produce_only || opt.schedule ? run.confirms : run.received,
        .broker_cpu = broker_cpu_seconds(),
        .own_cpu = clock_ns(CLOCK_PROCESS_CPUTIME_ID) / 1e9,
    };
}

/* Negative means not measured. */
static void print_field(const char *name, int decimals, double value) {
    if (value >= 0) printf(",\"%s\":%.*f", name, decimals, value);
    else printf(",\"%s\":null", name);
}

bool report(struct snapshot from, struct snapshot to, bool stalled) {
    double seconds = to.time - from.time, messages = to.messages - from.messages;
    double broker_cpu = to.broker_cpu - from.broker_cpu;
    uint64_t lost = expected() - run.received;
    bool ok = !stalled && !lost && !unconfirmed() && !run.duplicates && !run.unexpected && !run.out_of_order;
    bool timed = seconds > 0;

    printf("{\"protocol\":\"%s\",\"ok\":%s", proto->name, ok ? "true" : "false");
    print_field("msgs_per_s", 0, timed ? messages / seconds : -1);
    print_field("p50_us", 0, percentile_us(TO_DELIVERY, 0.5));
    print_field("p99_us", 0, percentile_us(TO_DELIVERY, 0.99));
    print_field("p999_us", 0, percentile_us(TO_DELIVERY, 0.999));
    print_field("confirm_p50_us", 0, percentile_us(TO_CONFIRM, 0.5));
    print_field("confirm_p99_us", 0, percentile_us(TO_CONFIRM, 0.99));
    print_field("broker_cpu_us_per_msg", 3, opt.pid && messages ? broker_cpu * 1e6 / messages : -1);
    print_field("broker_cpu_share", 2, opt.pid && timed ? broker_cpu / seconds : -1);
    print_field("generator_cpu_share", 2, timed ? (to.own_cpu - from.own_cpu) / seconds : -1);
    print_field("broker_peak_rss_mb", 1, opt.pid ? peak_rss_mb : -1);
    print_field("seconds", 3, seconds);
    print_field("sent", 0, run.sent);
    print_field("received", 0, run.received);
    print_field("lost", 0, lost);
    print_field("duplicates", 0, run.duplicates);
    print_field("unexpected", 0, run.unexpected);
    print_field("out_of_order", 0, run.out_of_order);
    print_field("unconfirmed", 0, unconfirmed());
    print_field("early", 0, opt.schedule ? (double)run.early : -1);
    puts("}");
    return ok;
}

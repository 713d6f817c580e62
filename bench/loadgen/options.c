/* The command line. */
#include "run.h"

struct options opt = {
    .size = 100, .window = 1000, .prefetch = 1000, .ack_batch = 100, .producers = 1,
    .count = -1, .seconds = 4, .warmup = 0.5, .timeout = 10,
};

const struct protocol *proto;

static _Noreturn void usage(void) {
    die("usage: loadgen stomp|amqp1|amqp091|mqtt|openwire|nats --port N --dest NAME [options]; see README.md");
}

long lanes(void) {
    if (opt.groups) return opt.groups;
    if (opt.priorities) return opt.priorities;
    return opt.selectors ? opt.consumers : 1;
}

static void check_combination(void) {
    if (!opt.port || !opt.dest) usage();
    if (opt.produce_only && opt.consume_only) die("--produce-only and --consume-only exclude each other");
    if (opt.consume_only && opt.count < 0) die("--consume-only needs --count");

    int marks = !!opt.groups + !!opt.priorities + opt.selectors + !!opt.schedule;
    if (marks > 1) die("--groups, --priorities, --selectors and --schedule exclude each other");
    if ((marks || opt.transaction) && proto != &stomp && proto != &amqp1)
        die("--groups, --priorities, --selectors, --schedule and --transaction need stomp or amqp1");
    if (opt.topics && (proto != &mqtt || !opt.source || !strstr(opt.dest, "%d")))
        die("--topics needs mqtt, a %%d in --dest, and a --source that matches them all");
    if (opt.queues && (proto == &nats || !strstr(opt.dest, "%d")))
        die("--queues needs a %%d in --dest, and a protocol other than nats");
    if (opt.queues && (marks || opt.topic || opt.topics || opt.producers > 1 || opt.consumers))
        die("--queues gives each plain queue one producer and one consumer, and excludes options that say otherwise");
    if (opt.selectors && (opt.topic || opt.produce_only)) die("--selectors needs a queue and its consumers");
    if (opt.routed && (!opt.selectors || !opt.source)) die("--routed needs --selectors and a --source");
    if (opt.schedule && (opt.rate || opt.count >= 0 || opt.produce_only))
        die("--schedule excludes --rate, --count and --produce-only");
    if (opt.no_ack && proto == &openwire) die("--no-ack is not for openwire, whose consumers always acknowledge");
    if (opt.no_ack && opt.durable && (proto == &mqtt || proto == &nats))
        die("--no-ack excludes --durable on %s, where persistent messages are always acknowledged", proto->name);
    if (opt.no_ack && opt.transaction) die("--no-ack leaves a consumer's --transaction nothing to commit");
    if (opt.transaction > opt.window || opt.transaction > opt.prefetch)
        die("--transaction must fit in --window and --prefetch");
    if (opt.inflight && opt.inflight < opt.transaction * opt.producers)
        die("--inflight must hold a --transaction of each producer");
}

static void fill_in_defaults(void) {
    if (!opt.consumer_port) opt.consumer_port = opt.port;
    if (!opt.password) opt.password = "";
    if (opt.queues && !opt.inflight) opt.inflight = opt.window + opt.prefetch;
    if (opt.queues) opt.producers = opt.consumers = opt.queues;
    if (!opt.consumers) opt.consumers = opt.selectors ? 10 : 1;
    if (opt.produce_only) opt.consumers = 0;
    if (opt.consume_only) opt.producers = 0;
    if (opt.schedule) opt.count = opt.schedule * opt.seconds + 0.5;
    opt.confirm |= opt.durable || opt.produce_only || opt.transaction || opt.schedule;
    if (!opt.inflight) opt.inflight = opt.window * opt.producers + opt.prefetch * (opt.topic ? 1 : opt.consumers);
}

void parse_options(int argc, char **argv) {
    static const struct protocol *const protocols[] = {&stomp, &amqp1, &amqp091, &mqtt, &openwire, &nats};
    static const struct {
        const char *name, **text;
        bool *flag;
        long *integer;
        double *real, min, max;
    } table[] = {
        {"--user", .text = &opt.user}, {"--password", .text = &opt.password}, {"--vhost", .text = &opt.vhost},
        {"--dest", .text = &opt.dest}, {"--source", .text = &opt.source}, {"--exchange", .text = &opt.exchange},
        {"--topic", .flag = &opt.topic}, {"--durable", .flag = &opt.durable}, {"--confirm", .flag = &opt.confirm},
        {"--produce-only", .flag = &opt.produce_only}, {"--consume-only", .flag = &opt.consume_only},
        {"--selectors", .flag = &opt.selectors}, {"--routed", .flag = &opt.routed},
        {"--unordered", .flag = &opt.unordered}, {"--no-ack", .flag = &opt.no_ack},
        {"--port", .integer = &opt.port, .min = 1, .max = 65535},
        {"--consumer-port", .integer = &opt.consumer_port, .min = 1, .max = 65535},
        {"--size", .integer = &opt.size, .min = STAMP_SIZE, .max = 1 << 27},
        {"--window", .integer = &opt.window, .min = 1, .max = MAX_WINDOW},
        {"--inflight", .integer = &opt.inflight, .min = 1, .max = 1e9},
        {"--prefetch", .integer = &opt.prefetch, .min = 1, .max = 65535},
        {"--ack-batch", .integer = &opt.ack_batch, .min = 1, .max = 65535},
        {"--producers", .integer = &opt.producers, .min = 1, .max = MAX_CLIENTS},
        {"--consumers", .integer = &opt.consumers, .min = 1, .max = MAX_CLIENTS},
        {"--queues", .integer = &opt.queues, .min = 1, .max = MAX_CLIENTS},
        {"--count", .integer = &opt.count, .min = 0, .max = 1e10},
        {"--groups", .integer = &opt.groups, .min = 1, .max = 1e7},
        {"--topics", .integer = &opt.topics, .min = 1, .max = 1e7},
        {"--priorities", .integer = &opt.priorities, .min = 1, .max = 10},
        {"--transaction", .integer = &opt.transaction, .min = 1, .max = MAX_WINDOW},
        {"--pid", .integer = &opt.pid, .min = 1, .max = INT32_MAX},
        {"--seconds", .real = &opt.seconds, .min = 0.01, .max = 1e6},
        {"--warmup", .real = &opt.warmup, .min = 0, .max = 1e6},
        {"--rate", .real = &opt.rate, .min = 1, .max = 1e9},
        {"--schedule", .real = &opt.schedule, .min = 1, .max = 1e9},
        {"--timeout", .real = &opt.timeout, .min = 0.01, .max = 1e6},
    };
    const size_t known = sizeof table / sizeof *table;

    for (size_t i = 0; argc > 1 && i < sizeof protocols / sizeof *protocols; i++)
        if (!strcmp(argv[1], protocols[i]->name)) proto = protocols[i];
    if (!proto) usage();

    for (int i = 2; i < argc; i++) {
        const char *name = argv[i];
        size_t k = 0;
        while (k < known && strcmp(name, table[k].name)) k++;
        if (k == known && strcmp(name, "--arg")) die("unknown option %s", name);
        if (k < known && table[k].flag) {
            *table[k].flag = true;
            continue;
        }
        char *value = argv[++i], *end;
        if (!value || strlen(value) > MAX_NAME) die("%s needs a value of at most %d bytes", name, MAX_NAME);
        if (k == known) {
            if (!(end = strchr(value, '=')) || opt.nargs == MAX_ARGS)
                die("--arg takes KEY=VALUE, up to %d times", MAX_ARGS);
            *end = 0;
            opt.args[opt.nargs].key = value;
            opt.args[opt.nargs++].value = end + 1;
        } else if (table[k].text) {
            *table[k].text = value;
        } else {
            double number = strtod(value, &end);
            if (end == value || *end || !(number >= table[k].min && number <= table[k].max))
                die("%s takes a number from %.10g to %.10g", name, table[k].min, table[k].max);
            if (table[k].integer) *table[k].integer = number;
            else *table[k].real = number;
        }
    }

    check_combination();
    fill_in_defaults();
}

/* Sockets and the event loop. */
#include "run.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/socket.h>

enum { EVENTS_AT_ONCE = 256, CONNECTING_AT_ONCE = 50 };

struct conn *conns;
long nconns;
static int epoll_fd;
static struct conn **unflushed; /* so that a turn of the loop costs nothing for idle connections */
static long nunflushed;
static bool closing;

static void hang_up(struct conn *c, const char *why) {
    if (!closing) die("%s %d: %s", c->producer ? "producer" : "consumer", c->index, why);
    c->closed = true;
}

static void watch(struct conn *c, int operation) {
    struct epoll_event event = {EPOLLIN | (c->awaits_room ? EPOLLOUT : 0), {.ptr = c}};
    if (epoll_ctl(epoll_fd, operation, c->fd, &event)) die("epoll_ctl: %s", strerror(errno));
}

static void flush(struct conn *c) {
    if (c->closed || c->out_pos == c->out.len) return;
    ssize_t n = send(c->fd, c->out.data + c->out_pos, c->out.len - c->out_pos, MSG_NOSIGNAL);
    if (n < 0 && errno != EAGAIN && errno != EINTR) hang_up(c, strerror(errno));
    if (n > 0 && (c->out_pos += n) == c->out.len) c->out_pos = c->out.len = 0;
    if (c->awaits_room != (c->out.len > 0)) {
        c->awaits_room = !c->awaits_room;
        watch(c, EPOLL_CTL_MOD);
    }
    if (c->producer) offer_turn(c);
}

void flush_soon(struct conn *c) {
    if (!c->to_flush) unflushed[nunflushed++] = c;
    c->to_flush = true;
}

void flush_all(void) {
    for (long i = 0; i < nunflushed; i++) {
        unflushed[i]->to_flush = false;
        flush(unflushed[i]);
    }
    nunflushed = 0;
}

static void receive(struct conn *c) {
    static struct buf shared; /* stays in the cache, as a buffer for each of 1,000 connections would not */
    struct buf *in = c->in.len ? &c->in : &shared;
    ssize_t n = recv(c->fd, extend(in, IO_BATCH), IO_BATCH, 0);
    in->len -= IO_BATCH - (n > 0 ? n : 0);
    if (n == 0) hang_up(c, "the broker closed the connection");
    if (n < 0 && errno != EAGAIN && errno != EINTR) hang_up(c, strerror(errno));
    if (n <= 0) return;

    run.now = clock_ns(CLOCK_MONOTONIC);
    if (opt.schedule) run.wall_now = clock_ns(CLOCK_REALTIME);
    size_t pos = 0, used;
    while (pos < in->len && (used = proto->parse(c, in->data + pos, in->len - pos))) pos += used;
    if (in == &shared) put(&c->in, shared.data + pos, shared.len - pos), shared.len = 0;
    else memmove(in->data, in->data + pos, in->len -= pos);
    if (closing) return;
    acknowledge(c);
    if (c->producer) offer_turn(c);
    else if (opt.queues && opt.consumers + c->index < nconns) offer_turn(producer_at(c->index));
}

/* Writes what is buffered, waits until `until` at the latest, and handles what arrived. */
void pump(int64_t until) {
    flush_all();
    /* epoll_wait counts in milliseconds, which is too coarse for --rate. */
    int64_t wait = until - clock_ns(CLOCK_MONOTONIC);
    struct pollfd any = {epoll_fd, POLLIN, 0};
    if (wait > 0) ppoll(&any, 1, &(struct timespec){wait / SECOND, wait % SECOND}, NULL);

    struct epoll_event events[EVENTS_AT_ONCE];
    int count = epoll_wait(epoll_fd, events, EVENTS_AT_ONCE, 0);
    for (int i = 0; i < count; i++) {
        struct conn *c = events[i].data.ptr;
        if (events[i].events & ~EPOLLOUT) receive(c);
        if (c->closed) watch(c, EPOLL_CTL_DEL);
        else if (c->out.len) flush_soon(c);
    }
    run.now = clock_ns(CLOCK_MONOTONIC);
}

/* Puts the number in place of a %d, if there is one. */
static void fill_in(char *name, size_t size, const char *pattern, int number) {
    const char *mark = strstr(pattern, "%d");
    if (mark) snprintf(name, size, "%.*s%d%s", (int)(mark - pattern), pattern, number, mark + 2);
    else snprintf(name, size, "%s", pattern);
}

static void connect_one(bool producer, int index) {
    struct conn *c = &conns[nconns++];
    c->producer = producer;
    c->index = index;
    c->credit = INT64_MAX;
    c->state = allocated(calloc(1, proto->state_size + 1));
    if (producer) c->pending = allocated(calloc(run.ring_mask + 1, sizeof *c->pending));

    fill_in(c->source, sizeof c->source, opt.source ? opt.source : opt.dest, index);
    if (opt.queues) fill_in(c->dest, sizeof c->dest, opt.dest, index);
    else snprintf(c->dest, sizeof c->dest, "%s", opt.dest);

    struct sockaddr_in to = {.sin_family = AF_INET, .sin_port = htons(producer ? opt.port : opt.consumer_port),
                             .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    c->fd = socket(AF_INET, SOCK_STREAM, 0);
    if (c->fd < 0 || connect(c->fd, (struct sockaddr *)&to, sizeof to)) die("connect: %s", strerror(errno));
    setsockopt(c->fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    fcntl(c->fd, F_SETFL, O_NONBLOCK);
    watch(c, EPOLL_CTL_ADD);

    proto->open(c);
    flush_soon(c);
}

static void await_ready(const struct conn *c) {
    int64_t deadline = clock_ns(CLOCK_MONOTONIC) + opt.timeout * SECOND;
    while (!c->ready) {
        pump(deadline);
        if (!c->ready && run.now >= deadline) die("timed out while setting up a connection");
    }
}

/* The first goes alone, so that no two race to create the destination. */
static void connect_each(bool producer, long count) {
    for (long index = 0; index < count;) {
        long first = nconns, last_index = index ? index + CONNECTING_AT_ONCE : 1;
        while (index < count && index < last_index) connect_one(producer, index++);
        for (long i = first; i < nconns; i++) await_ready(&conns[i]);
    }
}

void connect_all(void) {
    conns = allocated(calloc(opt.consumers + opt.producers, sizeof *conns));
    unflushed = allocated(calloc(opt.consumers + opt.producers, sizeof *unflushed));
    if ((epoll_fd = epoll_create1(0)) < 0) die("epoll_create1: %s", strerror(errno));
    connect_each(false, opt.consumers);
    connect_each(true, opt.producers);
}

/* A proper goodbye, so that the last acknowledgements count and the destination is left empty. */
void disconnect_all(void) {
    closing = true;
    for (long i = 0; i < nconns; i++) proto->close(&conns[i]), flush_soon(&conns[i]);
    int64_t deadline = run.now + opt.timeout * SECOND;
    for (long i = 0; i < nconns; i++)
        while (!conns[i].closed && run.now < deadline) pump(deadline);
}

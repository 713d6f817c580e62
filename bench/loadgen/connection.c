/* Sockets and the event loop. */
#include "run.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

struct conn *conns;
long nconns;
static struct pollfd *fds;
static bool closing;

static void hang_up(struct conn *c, const char *why) {
    if (!closing) die("%s %d: %s", c->producer ? "producer" : "consumer", c->index, why);
    c->closed = true;
}

void flush(struct conn *c) {
    if (c->closed || c->out_pos == c->out.len) return;
    ssize_t n = send(c->fd, c->out.data + c->out_pos, c->out.len - c->out_pos, MSG_NOSIGNAL);
    if (n < 0 && errno != EAGAIN && errno != EINTR) hang_up(c, strerror(errno));
    if (n > 0 && (c->out_pos += n) == c->out.len) c->out_pos = c->out.len = 0;
}

static void receive(struct conn *c) {
    ssize_t n = recv(c->fd, extend(&c->in, IO_BATCH), IO_BATCH, 0);
    c->in.len -= IO_BATCH - (n > 0 ? n : 0);
    if (n == 0) hang_up(c, "the broker closed the connection");
    if (n < 0 && errno != EAGAIN && errno != EINTR) hang_up(c, strerror(errno));
    if (n <= 0) return;

    run.now = clock_ns(CLOCK_MONOTONIC);
    if (opt.schedule) run.wall_now = clock_ns(CLOCK_REALTIME);
    size_t pos = 0, used;
    while (pos < c->in.len && (used = proto->parse(c, c->in.data + pos, c->in.len - pos))) pos += used;
    memmove(c->in.data, c->in.data + pos, c->in.len -= pos);
    if (!closing) acknowledge(c);
}

/* Writes what is buffered, waits until `until` at the latest, and handles what arrived. */
void pump(int64_t until) {
    for (long i = 0; i < nconns; i++) {
        struct conn *c = &conns[i];
        flush(c);
        fds[i] = (struct pollfd){c->closed ? -1 : c->fd, POLLIN | (c->out.len ? POLLOUT : 0), 0};
    }
    int64_t wait = until - clock_ns(CLOCK_MONOTONIC);
    if (wait < 0) wait = 0;
    ppoll(fds, nconns, &(struct timespec){wait / SECOND, wait % SECOND}, NULL);
    for (long i = 0; i < nconns; i++)
        if (fds[i].revents & ~POLLOUT) receive(&conns[i]);
    run.now = clock_ns(CLOCK_MONOTONIC);
}

static void connect_one(bool producer, int index) {
    struct conn *c = &conns[nconns++];
    c->producer = producer;
    c->index = index;
    c->credit = INT64_MAX;
    c->state = allocated(calloc(1, proto->state_size + 1));

    const char *source = opt.source ? opt.source : opt.dest, *mark = strstr(source, "%d");
    if (mark) snprintf(c->source, sizeof c->source, "%.*s%d%s", (int)(mark - source), source, index, mark + 2);
    else snprintf(c->source, sizeof c->source, "%s", source);

    struct sockaddr_in to = {.sin_family = AF_INET, .sin_port = htons(producer ? opt.port : opt.consumer_port),
                             .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    c->fd = socket(AF_INET, SOCK_STREAM, 0);
    if (c->fd < 0 || connect(c->fd, (struct sockaddr *)&to, sizeof to)) die("connect: %s", strerror(errno));
    setsockopt(c->fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    fcntl(c->fd, F_SETFL, O_NONBLOCK);

    proto->open(c);
    int64_t deadline = clock_ns(CLOCK_MONOTONIC) + opt.timeout * SECOND;
    while (!c->ready) {
        pump(deadline);
        if (!c->ready && run.now >= deadline) die("timed out while setting up a connection");
    }
}

void connect_all(void) {
    conns = allocated(calloc(opt.consumers + opt.producers, sizeof *conns));
    fds = allocated(calloc(opt.consumers + opt.producers, sizeof *fds));
    for (int i = 0; i < opt.consumers; i++) connect_one(false, i);
    for (int i = 0; i < opt.producers; i++) connect_one(true, i);
}

/* A proper goodbye, so that the last acknowledgements count and the destination is left empty. */
void disconnect_all(void) {
    closing = true;
    for (long i = 0; i < nconns; i++) proto->close(&conns[i]);
    int64_t deadline = run.now + opt.timeout * SECOND;
    for (long i = 0; i < nconns; i++)
        while (!conns[i].closed && run.now < deadline) pump(deadline);
}

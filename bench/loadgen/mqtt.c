/* MQTT 3.1.1. QoS 1 when sends are confirmed, else QoS 0. --durable keeps consumers' sessions. */
#include "loadgen.h"

enum { CONNECT = 1, CONNACK, PUBLISH, PUBACK, SUBSCRIBE = 8, SUBACK, UNSUBSCRIBE, UNSUBACK, DISCONNECT = 14 };

static void put_head(struct buf *b, int type, int flags, size_t remaining) {
    put8(b, type << 4 | flags);
    for (; remaining > 127; remaining >>= 7) put8(b, remaining | 128);
    put8(b, remaining);
}

static size_t string_size(const char *s) { return 2 + strlen(s); }

static void mqtt_open(struct conn *c) {
    char id[24];
    snprintf(id, sizeof id, "lg%08x%c%d", dest_hash(), c->producer ? 'p' : 'c', c->index);
    bool clean = c->producer || !opt.durable;
    size_t login_size = opt.user ? string_size(opt.user) + string_size(opt.password) : 0;
    put_head(&c->out, CONNECT, 0, 10 + string_size(id) + login_size);
    put_sized_text(&c->out, "MQTT");
    put8(&c->out, 4);
    put8(&c->out, (opt.user ? 0xc0 : 0) | clean << 1);
    put16(&c->out, 0); /* no keep-alive */
    put_sized_text(&c->out, id);
    if (opt.user) put_sized_text(&c->out, opt.user), put_sized_text(&c->out, opt.password);
}

static void encode_publish(struct conn *c) {
    char topic[sizeof c->dest];
    const char *mark = opt.topics ? strstr(opt.dest, "%d") : NULL;
    if (mark) snprintf(topic, sizeof topic, "%.*s%0*d%s", (int)(mark - opt.dest), opt.dest, MARK_DIGITS, 0, mark + 2);
    else snprintf(topic, sizeof topic, "%s", c->dest);

    put_head(&c->frame, PUBLISH, opt.confirm << 1, string_size(topic) + 2 * opt.confirm + opt.size);
    if (mark) c->mark_at = c->frame.len + 2 + (mark - opt.dest);
    put_sized_text(&c->frame, topic);
    c->id_at = c->frame.len;
    if (opt.confirm) put16(&c->frame, 0);
    put_body(c, 0, opt.size);
    c->ready = true;
}

static void subscribe(struct conn *c) {
    put_head(&c->out, SUBSCRIBE, 2, 3 + string_size(c->source));
    put16(&c->out, 1);
    put_sized_text(&c->out, c->source);
    put8(&c->out, opt.confirm);
}

static void mqtt_number(struct conn *c, uint8_t *frame) {
    if (opt.confirm) set16(frame + c->id_at, c->sent % MAX_WINDOW + 1);
    if (opt.topics) set_digits(frame + c->mark_at, MARK_DIGITS, c->sent % opt.topics);
}

static size_t mqtt_parse(struct conn *c, const uint8_t *data, size_t len) {
    size_t head = 1, size = 0;
    do {
        if (head == len) return 0;
        if (head == 5) die("mqtt: bad packet length");
        size |= (size_t)(data[head] & 127) << 7 * (head - 1);
    } while (data[head++] & 128);
    if (len - head < size) return 0;
    if (size < 2) die("mqtt: unexpected packet of type %d", *data >> 4);
    const uint8_t *p = data + head;

    switch (*data >> 4) {
    case PUBLISH: {
        size_t id_size = *data & 6 ? 2 : 0, body = 2 + get16(p) + id_size;
        if (body > size) die("mqtt: bad PUBLISH");
        if (id_size) put_head(&c->out, PUBACK, 0, 2), put(&c->out, p + body - 2, 2);
        delivered(c, p + body, size - body);
        break;
    }
    case PUBACK: {
        uint64_t n = c->oldest_unconfirmed + (get16(p) - 1 - c->oldest_unconfirmed) % MAX_WINDOW;
        confirmed(c, n, n);
        break;
    }
    case CONNACK:
        if (p[1]) die("mqtt: connection refused with code %d", p[1]);
        if (c->producer) encode_publish(c);
        else subscribe(c);
        break;
    case SUBACK:
        if (size < 3 || p[2] != opt.confirm) die("mqtt: QoS %d was not granted", opt.confirm);
        c->ready = true;
        break;
    case UNSUBACK:
        put_head(&c->out, DISCONNECT, 0, 0);
        break;
    default:
        die("mqtt: unexpected packet of type %d", *data >> 4);
    }
    return head + size;
}

/* --consume-only leaves its subscription behind, for a later --produce-only to fill. */
static void mqtt_close(struct conn *c) {
    if (c->producer || opt.consume_only) {
        put_head(&c->out, DISCONNECT, 0, 0);
        return;
    }
    put_head(&c->out, UNSUBSCRIBE, 2, 2 + string_size(c->source));
    put16(&c->out, 2);
    put_sized_text(&c->out, c->source);
}

const struct protocol mqtt = {
    .name = "mqtt", .open = mqtt_open, .parse = mqtt_parse, .number = mqtt_number, .close = mqtt_close,
};

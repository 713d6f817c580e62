"""Every wait is for an event, and fails the test if that does not come."""

TIMEOUT_S = 20


def take(events, count):
    return [events.get(timeout=TIMEOUT_S) for _ in range(count)]


def consume(channel, queue, count, **options):
    """The next deliveries to a pika channel, each as (method, properties, body)."""
    deliveries = channel.consume(queue, inactivity_timeout=TIMEOUT_S, **options)
    taken = []
    while len(taken) < count:
        taken.append(next(deliveries))
        assert taken[-1][0], f"Only {len(taken) - 1} of {count} messages came."
    return taken

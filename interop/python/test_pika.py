from datetime import datetime, timezone
from decimal import Decimal

import pika
import pytest
from pika.exceptions import ChannelClosedByBroker, NackError, UnroutableError
from waiting import consume

PERSISTENT = pika.BasicProperties(delivery_mode=2)


@pytest.fixture
def channel(open_channel):
    confirming = open_channel()
    confirming.confirm_delivery()
    return confirming


def private_queue(channel, arguments=None):
    return channel.queue_declare("", exclusive=True, arguments=arguments).method.queue


def drain(channel, queue):
    bodies = []
    while (body := channel.basic_get(queue, auto_ack=True)[2]) is not None:
        bodies.append(body.decode())
    return bodies


def test_a_message_arrives_with_its_properties_and_every_kind_of_header(channel):
    queue = private_queue(channel)
    headers = {
        "text": "grüß",
        "flag": True,
        "long": 2**63 - 1,
        "negative": -5,
        "price": Decimal("12.34"),
        "at": datetime(2020, 1, 2, 3, 4, 5, tzinfo=timezone.utc),
        "bytes": b"\x00\xff",
        "nested": {"list": [1, "two", None]},
    }
    sent = pika.BasicProperties(
        content_type="application/octet-stream",
        headers=headers,
        delivery_mode=2,
        priority=3,
        correlation_id="c-1",
        reply_to="replies",
        expiration="60000",
        message_id="m-1",
        timestamp=1_600_000_000,
        type="order",
        user_id="guest",
        app_id="shop",
    )
    body = bytes(range(256)) * 4096
    channel.basic_publish("", queue, body, sent)

    [(method, received, received_body)] = consume(channel, queue, 1)

    assert (method.exchange, method.routing_key, method.redelivered) == ("", queue, False)
    assert vars(received) == vars(sent)
    assert received_body == body


def test_exchanges_route_by_key_by_header_and_through_each_other(channel):
    errors, pdfs = private_queue(channel), private_queue(channel)
    channel.exchange_declare("entry", "fanout")
    for exchange in "amq.topic", "amq.headers":
        channel.exchange_bind(exchange, "entry")
    channel.queue_bind(errors, "amq.topic", "#.error")
    channel.queue_bind(pdfs, "amq.headers", arguments={"x-match": "all", "format": "pdf"})

    for key, format in [("a.b.error", "zip"), ("a.info", "pdf"), ("error", "pdf")]:
        channel.basic_publish("entry", key, key, pika.BasicProperties(headers={"format": format}))

    assert drain(channel, errors) == ["a.b.error", "error"]
    assert drain(channel, pdfs) == ["a.info", "error"]


def test_a_publisher_learns_that_a_message_was_unroutable_or_refused(channel):
    with pytest.raises(UnroutableError):
        channel.basic_publish("amq.direct", "nobody", "lost", mandatory=True)

    queue = private_queue(channel, {"x-max-length": 1, "x-overflow": "reject-publish"})
    channel.basic_publish("", queue, "fits")
    with pytest.raises(NackError):
        channel.basic_publish("", queue, "too many")
    assert drain(channel, queue) == ["fits"]


def test_a_rejected_message_waits_in_a_retry_queue_and_comes_back_with_its_history(channel):
    def dead_letters_to(queue):
        return {"x-dead-letter-exchange": "", "x-dead-letter-routing-key": queue}

    channel.queue_declare("work", durable=True, arguments=dead_letters_to("retry"))
    channel.queue_declare("retry", durable=True, arguments={**dead_letters_to("work"), "x-message-ttl": 20})
    channel.basic_publish("", "work", "job", PERSISTENT)

    for _ in range(2):
        [(method, _, _)] = consume(channel, "work", 1)
        channel.basic_nack(method.delivery_tag, requeue=False)
    [(_, properties, _)] = consume(channel, "work", 1)

    deaths = [(death["queue"], death["reason"], death["count"]) for death in properties.headers["x-death"]]
    assert deaths == [("retry", "expired", 2), ("work", "rejected", 2)]


def test_a_transaction_publishes_only_what_is_committed(open_channel):
    channel = open_channel()
    queue = private_queue(channel)
    channel.tx_select()

    channel.basic_publish("", queue, "undone")
    channel.tx_rollback()
    channel.basic_publish("", queue, "done")
    channel.tx_commit()

    assert drain(channel, queue) == ["done"]


def test_a_request_is_answered_by_direct_reply_to(channel, open_channel):
    requests = private_queue(channel)
    caller = open_channel()
    replies = caller.consume("amq.rabbitmq.reply-to", auto_ack=True, inactivity_timeout=0)
    next(replies)  # pika starts the consumer only now.
    caller.basic_publish("", requests, "6 * 7", pika.BasicProperties(reply_to="amq.rabbitmq.reply-to"))

    [(_, request, _)] = consume(channel, requests, 1)
    channel.basic_publish("", request.reply_to, "42")

    [(_, _, reply)] = consume(caller, "amq.rabbitmq.reply-to", 1, auto_ack=True)
    assert reply == b"42"


def test_a_bad_declaration_closes_the_channel_with_the_code_that_clients_expect(channel, open_channel):
    channel.queue_declare("declared", durable=True)
    connection = open_channel().connection

    for queue, passive, code in [("missing", True, 404), (private_queue(channel), True, 405), ("declared", False, 406)]:
        with pytest.raises(ChannelClosedByBroker) as refusal:
            connection.channel().queue_declare(queue, passive=passive)
        assert refusal.value.reply_code == code


def test_bindings_and_confirmed_messages_hold_after_the_broker_is_killed(broker, channel, open_channel):
    channel.exchange_declare("shop", "direct", durable=True)
    channel.queue_declare("orders", durable=True)
    channel.queue_bind("orders", "shop", "order")
    texts = [str(number) for number in range(20)]
    for text in texts:
        channel.basic_publish("shop", "order", text, PERSISTENT)

    broker.crash_and_restart()

    channel = open_channel()
    channel.confirm_delivery()
    channel.basic_publish("shop", "order", "later", PERSISTENT)
    assert drain(channel, "orders") == [*texts, "later"]

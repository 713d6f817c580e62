from uuid import UUID

import pytest
from proton import Delivery, Message, float32, int32, symbol, timestamp, ulong
from proton.reactor import Container, DurableSubscription, Selector


def receive(receiver, count):
    bodies = []
    for _ in range(count):
        bodies.append(receiver.receive().body)
        receiver.accept()
    return bodies


@pytest.mark.parametrize(
    "login",
    [{}, {"sasl_enabled": False}, {"user": "guest", "password": "guest", "allowed_mechs": "PLAIN"}],
    ids=["anonymous", "no SASL", "plain"],
)
def test_bodies_and_properties_keep_their_types(connect_proton, login):
    connection = connect_proton(**login)
    sender, receiver = connection.create_sender("typed"), connection.create_receiver("typed")
    properties = {
        "int": int32(-1),
        "ulong": ulong(2**64 - 1),
        "float": float32(1.5),
        "symbol": symbol("s"),
        "at": timestamp(1_600_000_000_000),
        "id": UUID(int=7),
    }

    for body in ["grüß", bytes(range(256)) * 4096, {"items": [1, None, 2.0]}]:
        sender.send(Message(body, properties=properties, durable=True))
        message = receiver.receive()
        receiver.accept()

        assert message.body == body
        assert message.properties == properties
        assert list(map(type, message.properties.values())) == list(map(type, properties.values()))


def test_a_failed_delivery_is_counted_and_a_rejected_one_is_dead_lettered(connect_proton):
    connection = connect_proton()
    connection.create_sender("jobs").send(Message("job"))
    receiver = connection.create_receiver("jobs")

    assert receiver.receive().delivery_count == 0
    receiver.fetcher.unsettled[0].local.failed = True
    receiver.settle(Delivery.MODIFIED)
    assert receiver.receive().delivery_count == 1
    receiver.reject()

    assert receive(connection.create_receiver("dlq.jobs"), 1) == ["job"]


def test_a_durable_subscription_collects_what_its_selector_matches(connect_proton):
    def subscribe():
        container = Container()
        container.container_id = "auditor"
        options = [DurableSubscription(), Selector("amount > 10")]
        return connect_proton(container=container).create_receiver("topic://orders", name="large", options=options)

    subscribe().connection.close()
    sender = connect_proton().create_sender("topic://orders")
    for amount in 5, 50, 7, 70:
        sender.send(Message(amount, properties={"amount": amount}))

    assert receive(subscribe(), 2) == [50, 70]


def test_a_request_is_answered_on_a_temporary_queue(connect_proton):
    caller, service = connect_proton(), connect_proton()
    replies = caller.create_receiver(None, dynamic=True)
    caller.create_sender("quotes").send(Message("A1", reply_to=replies.remote_source.address))

    request = service.create_receiver("quotes").receive()
    service.create_sender(None).send(Message(f"{request.body}: 42", address=request.reply_to))

    assert receive(replies, 1) == ["A1: 42"]

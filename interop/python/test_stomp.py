import pytest

every_version = pytest.mark.parametrize("version", ["1.0", "1.1", "1.2"])


def bodies(messages):
    return [message.body for message in messages]


@every_version
def test_a_message_arrives_with_its_headers(connect_stomp, version):
    client = connect_stomp(version)
    client.call("subscribe", "/queue/q", "1")
    client.call("send", "/queue/q", "grüß", content_type="text/plain", priority=7, at="12:30")

    [message] = client.take(1)

    assert message.body == "grüß"
    expected = {"destination": "/queue/q", "content-type": "text/plain", "priority": "7", "at": "12:30"}
    assert expected.items() <= message.headers.items()


@pytest.mark.parametrize("sender, receiver", [("1.1", "1.2"), ("1.2", "1.1")])
def test_binary_bodies_and_awkward_headers_cross_versions(connect_stomp, sender, receiver):
    body, note = bytes(range(256)) * 100, "C:\\new\nline\rend"
    connect_stomp(sender).call("send", "/queue/q", body, note=note)
    client = connect_stomp(receiver, auto_decode=False)
    client.call("subscribe", "/queue/q", "1")

    [message] = client.take(1)

    assert (message.body, message.headers["note"]) == (body, note)


@every_version
def test_what_was_confirmed_holds_after_the_broker_is_killed(broker, connect_stomp, version):
    client = connect_stomp(version)
    texts = [str(number) for number in range(20)]
    for text in texts:
        client.call("send", "/queue/q", text, persistent=True)
    client.call("subscribe", "/queue/q", "1", ack="client")
    client.settle("ack", client.take(5)[-1])

    broker.crash_and_restart()

    client = connect_stomp(version)
    client.call("subscribe", "/queue/q", "1")
    assert bodies(client.take(15)) == texts[5:]


def test_a_1_2_client_may_acknowledge_by_message_id(connect_stomp):
    client = connect_stomp()
    for text in "ab":
        client.call("send", "/queue/q", text)
    client.call("subscribe", "/queue/q", "1", ack="client-individual", headers={"prefetch-count": 1})

    client.call("ack", client.take(1)[0].headers["message-id"])

    assert bodies(client.take(1)) == ["b"]


@pytest.mark.parametrize("version", ["1.1", "1.2"])
def test_nack_redelivers(connect_stomp, version):
    client = connect_stomp(version)
    client.call("send", "/queue/q", "again")
    client.call("subscribe", "/queue/q", "1", ack="client-individual")

    client.settle("nack", client.take(1)[0])

    [message] = client.take(1)
    assert (message.body, message.headers["redelivered"]) == ("again", "true")


def test_only_a_committed_transaction_is_delivered(connect_stomp):
    client = connect_stomp()
    client.call("subscribe", "/queue/q", "1")

    for ending in ["abort", "commit"]:
        transaction = client.stomp.begin()
        client.stomp.send("/queue/q", ending, transaction=transaction)
        client.call(ending, transaction)

    assert bodies(client.take(1)) == ["commit"]


def test_a_durable_subscription_outlives_the_broker(broker, connect_stomp):
    def subscriber():
        client = connect_stomp(headers={"client-id": "auditor"})
        client.call("subscribe", "/topic/prices.>", "1", headers={"activemq.subscriptionName": "audit"})
        return client

    subscriber()
    broker.crash_and_restart()
    connect_stomp().call("send", "/topic/prices.eur", "1.1", persistent="true")

    assert bodies(subscriber().take(1)) == ["1.1"]


def test_heart_beats_keep_an_idle_connection_open(connect_stomp):
    client = connect_stomp(heartbeats=(500, 500), heart_beat_receive_scale=10)

    client.take(12, "beats")

    client.call("send", "/queue/q", "still here")
    assert client.errors.empty()


def test_a_bad_header_is_named_in_the_error(connect_stomp):
    client = connect_stomp()

    client.stomp.send("/queue/q", "x", priority="high", receipt="r1")

    [error] = client.take(1, "errors")
    assert error.headers["receipt-id"] == "r1"
    assert "priority" in error.headers["message"]

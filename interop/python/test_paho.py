import pytest
from mqtt_client import properties
from paho.mqtt.subscribeoptions import SubscribeOptions
from waiting import take

every_version = pytest.mark.parametrize("version", ["3.1", "3.1.1", "5"])


def payloads(messages):
    return [message.payload.decode() for message in messages]


@every_version
@pytest.mark.parametrize("transport", ["tcp", "websockets"])
def test_a_message_arrives_at_each_quality_of_service(connect_mqtt, version, transport):
    subscriber, publisher = (connect_mqtt(version, transport=transport) for _ in range(2))
    assert subscriber.subscribe("spBv1.0/+/level", 2) == 2
    payload = bytes(range(256)) * 400

    for qos in range(3):
        publisher.publish(f"spBv1.0/tank.{qos}/level", payload, qos)
        [message] = subscriber.take(1)
        assert (message.topic, message.qos, message.payload) == (f"spBv1.0/tank.{qos}/level", qos, payload)


@every_version
def test_a_session_and_its_backlog_hold_after_the_broker_is_killed(broker, connect_mqtt, version):
    subscriber = connect_mqtt(version, session="meter")
    subscriber.subscribe("orders/#", 2)
    subscriber.stop()
    publisher = connect_mqtt(version)
    texts = [str(number) for number in range(20)]
    for text in texts:
        publisher.publish("orders/new", text, qos=2)

    broker.crash_and_restart()

    subscriber = connect_mqtt(version, session="meter")
    assert subscriber.session_present == (version != "3.1")  # 3.1 has no such flag.
    assert payloads(subscriber.take(20)) == texts
    connect_mqtt(version).publish("orders/new", "later")
    assert payloads(subscriber.take(1)) == ["later"]


def test_the_last_retained_message_holds_after_the_broker_is_killed(broker, connect_mqtt):
    publisher = connect_mqtt("3.1.1")
    for topic, text in [("state/door", "open"), ("state/lamp", "off"), ("state/lamp", "on"), ("state/door", "")]:
        publisher.publish(topic, text, retain=True)

    broker.crash_and_restart()

    client = connect_mqtt("3.1.1")
    client.subscribe("state/+", 1)
    client.publish("state/end", "live")
    heard = [(message.topic, message.payload, message.retain) for message in client.take(2)]
    assert heard == [("state/lamp", b"on", True), ("state/end", b"live", False)]


@pytest.mark.parametrize("version", ["3.1.1", "5"])
def test_a_will_is_published_only_for_a_client_that_vanishes(connect_mqtt, version):
    watcher = connect_mqtt(version)
    watcher.subscribe("gone", 1)

    connect_mqtt(version, will=("gone", "polite")).stop()
    connect_mqtt(version, will=("gone", "abrupt")).vanish()

    assert payloads(watcher.take(1)) == ["abrupt"]


def test_a_second_connection_takes_the_session_over(connect_mqtt):
    first = connect_mqtt(session="pump")
    first.subscribe("commands", 1)

    second = connect_mqtt(session="pump")

    take(first.disconnects, 1)
    connect_mqtt().publish("commands", "start")
    assert payloads(second.take(1)) == ["start"]


def test_a_request_keeps_its_properties_and_is_answered(connect_mqtt):
    service, caller = connect_mqtt(), connect_mqtt()
    service.subscribe("quotes", 1, properties=properties("SUBSCRIBE", SubscriptionIdentifier=7))
    caller.subscribe("replies/caller", 1)
    sent = {
        "ResponseTopic": "replies/caller",
        "CorrelationData": b"\x00\xff",
        "ContentType": "application/json",
        "PayloadFormatIndicator": 1,
        "UserProperty": [("tag", "b"), ("tag", "a"), ("größe", "1")],
    }
    caller.publish("quotes", "{}", properties=properties("PUBLISH", **sent))

    [request] = service.take(1)
    assert {name: getattr(request.properties, name) for name in sent} == sent
    assert request.properties.SubscriptionIdentifier == [7]

    answer = properties("PUBLISH", CorrelationData=request.properties.CorrelationData)
    service.publish(request.properties.ResponseTopic, "42", properties=answer)
    [reply] = caller.take(1)
    assert (reply.payload, reply.properties.CorrelationData) == (b"42", b"\x00\xff")


def test_a_client_does_not_hear_itself_or_what_it_has_unsubscribed_from(connect_mqtt):
    client, other = connect_mqtt(), connect_mqtt()
    client.subscribe("chat", options=SubscribeOptions(qos=1, noLocal=True))
    client.subscribe("news", 1)
    client.unsubscribe("news")

    client.publish("chat", "mine")
    other.publish("news", "unwanted")
    other.publish("chat", "theirs")

    assert payloads(client.take(1)) == ["theirs"]


def test_members_of_a_shared_subscription_get_each_message_once(connect_mqtt):
    first, second, publisher = (connect_mqtt() for _ in range(3))
    second.messages = first.messages
    for member in first, second:
        member.subscribe("$share/workers/jobs", 1)

    for number in range(20):
        publisher.publish("jobs", str(number))

    assert sorted(map(int, payloads(first.take(20)))) == list(range(20))

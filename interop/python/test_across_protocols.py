import json

import kombu
from mqtt_client import properties
from proton import Message
from waiting import TIMEOUT_S, consume


def test_a_sensor_that_publishes_by_mqtt_is_read_by_pika_through_amq_topic(connect_mqtt, open_channel):
    channel = open_channel()
    queue = channel.queue_declare("", exclusive=True).method.queue
    channel.queue_bind(queue, "amq.topic", "sensors.*.temperature")
    sensor = connect_mqtt("3.1.1")

    sensor.publish("sensors/cellar/humidity", "80")
    sensor.publish("sensors/cellar/temperature", "11.5")

    [(method, _, body)] = consume(channel, queue, 1)
    assert (method.exchange, method.routing_key, body) == ("amq.topic", "sensors.cellar.temperature", b"11.5")


def test_kombu_decodes_the_json_of_an_mqtt_5_sensor(broker, connect_mqtt):
    readings = kombu.Queue("readings", kombu.Exchange("amq.topic", "topic"), "meters.#")
    described = properties("PUBLISH", ContentType="application/json", UserProperty=("unit", "kWh"))
    with kombu.Connection(f"amqp://127.0.0.1:{broker.port}") as connection, connection.SimpleQueue(readings) as queue:
        connect_mqtt().publish("meters/7", json.dumps({"total": 12.5}), properties=described)

        message = queue.get(timeout=TIMEOUT_S)

        assert (message.payload, message.headers["unit"]) == ({"total": 12.5}, "kWh")


def test_a_command_that_pika_publishes_to_amq_topic_reaches_a_device(connect_mqtt, open_channel):
    device = connect_mqtt("3.1.1")
    device.subscribe("valves/+/set", 1)

    open_channel().basic_publish("amq.topic", "valves.3.set", "closed")

    [message] = device.take(1)
    assert (message.topic, message.payload) == ("valves/3/set", b"closed")


def test_text_from_proton_reaches_pika_as_the_bare_payload(connect_proton, open_channel):
    channel = open_channel()
    channel.queue_declare("invoices", durable=True)

    connect_proton().create_sender("invoices").send(Message('{"größe": 1}', properties={"market": "Euronext"}))

    [(_, received, body)] = consume(channel, "invoices", 1)
    assert (body.decode(), received.headers["market"]) == ('{"größe": 1}', "Euronext")

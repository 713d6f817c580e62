import queue
import socket

from paho.mqtt import client as paho
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from waiting import TIMEOUT_S, take

VERSIONS = {"3.1": paho.MQTTv31, "3.1.1": paho.MQTTv311, "5": paho.MQTTv5}


def properties(packet, **values):
    made = Properties(getattr(PacketTypes, packet))
    for name, value in values.items():
        setattr(made, name, value)
    return made


class MqttClient:
    """A Paho connection, and queues of what it has heard. With `session`, that is its id and the broker keeps it."""

    def __init__(self, port, version, session=None, transport="tcp", will=None):
        self.messages, self.disconnects, self._answers = (queue.Queue() for _ in range(3))
        self.paho = paho.Client(
            paho.CallbackAPIVersion.VERSION2,
            client_id=session or "",
            clean_session=None if version == "5" else not session,
            protocol=VERSIONS[version],
            transport=transport,
            reconnect_on_failure=False,
        )
        self.paho.on_connect = lambda _client, _data, flags, reason, _properties: self._answers.put((flags, reason))
        self.paho.on_subscribe = self.paho.on_unsubscribe = self._on_answer
        self.paho.on_message = lambda _client, _data, message: self.messages.put(message)
        self.paho.on_disconnect = lambda _client, _data, _flags, reason, _properties: self.disconnects.put(reason)
        if will:
            self.paho.will_set(*will, qos=1)

        options = {}
        if version == "5" and session:
            options = {"clean_start": False, "properties": properties("CONNECT", SessionExpiryInterval=3600)}
        self.paho.connect("127.0.0.1", port, **options)
        self.paho.loop_start()
        flags, reason = self._answer()
        assert not reason.is_failure, reason
        self.session_present = flags.session_present

    def subscribe(self, topic, qos=0, **options):
        self.paho.subscribe(topic, qos, **options)
        [granted] = self._answer()
        assert not granted.is_failure, granted
        return granted.value

    def unsubscribe(self, topic):
        self.paho.unsubscribe(topic)
        self._answer()

    def publish(self, topic, payload, qos=1, **options):
        sent = self.paho.publish(topic, payload, qos, **options)
        sent.wait_for_publish(TIMEOUT_S)
        assert sent.is_published()

    def take(self, count):
        return take(self.messages, count)

    def vanish(self):
        """Ends the connection with no DISCONNECT."""
        self.paho.socket().shutdown(socket.SHUT_RDWR)

    def stop(self):
        self.paho.disconnect()
        self.paho.loop_stop()

    def _on_answer(self, _client, _data, _id, reasons, _properties):
        self._answers.put(reasons)

    def _answer(self):
        return self._answers.get(timeout=TIMEOUT_S)

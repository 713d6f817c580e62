import contextlib
import queue
import re
import subprocess
import threading
from pathlib import Path

import pika
import pytest
from mqtt_client import MqttClient
from proton.utils import BlockingConnection
from stomp_client import StompClient
from waiting import TIMEOUT_S

PROGRAM = Path(__file__).parents[2] / "dist/cli/main.js"


class Broker:
    """The real program, on a free port."""

    def __init__(self, data):
        self.data = data
        self.start()

    def start(self):
        command = ["node", PROGRAM, "start", "--port", "0", "--data", self.data]
        self.process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        ports = queue.Queue()
        threading.Thread(target=self._relay_log, args=(self.process, ports), daemon=True).start()
        try:
            self.port = ports.get(timeout=TIMEOUT_S)
        except queue.Empty:
            self.kill()
            pytest.fail("The broker did not become ready.")

    def kill(self):
        self.process.kill()
        self.process.wait()

    def crash_and_restart(self):
        self.kill()
        self.start()

    @staticmethod
    def _relay_log(process, ports):
        with process.stderr as log:
            for line in log:
                print(line, end="")
                if ready := re.search(r"ready on amqp://\S+:(\d+)", line):
                    ports.put(int(ready[1]))


@pytest.fixture
def broker(tmp_path):
    running = Broker(tmp_path)
    yield running
    running.kill()


@pytest.fixture
def connect_stomp(broker):
    clients = []

    def open_client(version="1.2", headers=None, **options):
        clients.append(StompClient(broker.port, version, headers, **options))
        return clients[-1]

    yield open_client
    for client in clients:
        client.stomp.transport.disconnect_socket()


@pytest.fixture
def connect_mqtt(broker):
    clients = []

    def open_client(version="5", **options):
        clients.append(MqttClient(broker.port, version, **options))
        return clients[-1]

    yield open_client
    for client in clients:
        client.stop()


@pytest.fixture
def open_channel(broker):
    """Opens a pika channel, each on a connection of its own."""
    connections = []

    def open_one():
        connections.append(pika.BlockingConnection(pika.ConnectionParameters("127.0.0.1", broker.port)))
        return connections[-1].channel()

    yield open_one
    for connection in connections:
        with contextlib.suppress(pika.exceptions.AMQPConnectionError, pika.exceptions.ConnectionWrongStateError):
            connection.close()


@pytest.fixture
def connect_proton(broker):
    connections = []

    def open_connection(**options):
        connections.append(BlockingConnection(f"amqp://127.0.0.1:{broker.port}", timeout=TIMEOUT_S, **options))
        return connections[-1]

    yield open_connection
    for connection in connections:
        connection.close()

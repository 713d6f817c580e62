import itertools
import os
import queue

from waiting import TIMEOUT_S, take

# Otherwise importing stomp.py looks this machine's name up in DNS.
os.environ["STOMP_SKIP_HOSTNAME_SCAN"] = "1"

import stomp

CONNECTIONS = {"1.0": stomp.Connection10, "1.1": stomp.Connection11, "1.2": stomp.Connection12}


class StompClient(stomp.ConnectionListener):
    """A stomp.py connection, and queues of what it has heard."""

    def __init__(self, port, version, headers, **options):
        self.version = version
        self.messages, self.receipts, self.errors, self.beats = (queue.Queue() for _ in range(4))
        self._receipt_numbers = itertools.count()
        self.stomp = CONNECTIONS[version]([("127.0.0.1", port)], **options)
        self.stomp.set_listener("test", self)
        self.stomp.connect("guest", "guest", wait=True, headers=headers)

    def on_message(self, frame):
        self.messages.put(frame)

    def on_receipt(self, frame):
        self.receipts.put(frame.headers["receipt-id"])

    def on_error(self, frame):
        self.errors.put(frame)

    def on_heartbeat(self):
        self.beats.put(None)

    def call(self, method, *args, **headers):
        """Calls a method of the connection, and waits for its receipt."""
        receipt = f"receipt:{next(self._receipt_numbers)}"
        getattr(self.stomp, method)(*args, receipt=receipt, **headers)
        assert self.receipts.get(timeout=TIMEOUT_S) == receipt

    def settle(self, method, message, **headers):
        ids = {
            "1.0": ["message-id"],
            "1.1": ["message-id", "subscription"],
            "1.2": ["ack"],
        }[self.version]
        self.call(method, *(message.headers[name] for name in ids), **headers)

    def take(self, count, source="messages"):
        return take(getattr(self, source), count)

"""The application that both the tests and their workers load."""

import itertools
import sys

from celery import Celery, shared_task
from kombu import Exchange, Queue

QUEUES = {
    "classic": Queue("tasks", Exchange("tasks"), "tasks", max_priority=9),
    # With a quorum queue on a topic exchange, Celery leaves delays to the broker.
    "quorum": Queue("jobs", Exchange("jobs", "topic"), "jobs", queue_arguments={"x-queue-type": "quorum"}),
}

turns = itertools.count()


def make_app(port, queue_type):
    queue = QUEUES[queue_type]
    return Celery(
        broker=f"amqp://127.0.0.1:{port}",
        backend="rpc://",
        broker_transport_options={"confirm_publish": True},
        task_queues=[queue],
        task_default_queue=queue.name,
        task_default_exchange_type=queue.exchange.type,
        task_acks_late=True,
        worker_prefetch_multiplier=1,
    )


@shared_task(name="add")
def add(first, second):
    return first + second


@shared_task(name="take_turn")
def take_turn():
    return next(turns)


@shared_task(name="succeed_after_retries", bind=True)
def succeed_after_retries(self, retries, countdown):
    if self.request.retries < retries:
        raise self.retry(countdown=countdown)
    return self.request.retries


if __name__ == "__main__":
    app = make_app(*sys.argv[1:])
    # Mingling only waits a second for other workers.
    app.worker_main(["worker", "--concurrency=1", "--hostname=worker@test", "--without-mingle", "--task-events"])

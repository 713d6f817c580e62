import os
import signal
import subprocess
import sys
import time

import celery_tasks
import pytest
from celery_tasks import add, make_app, succeed_after_retries, take_turn
from waiting import TIMEOUT_S


@pytest.fixture
def use_app(broker):
    """Points the tasks at the broker."""
    apps = []

    def use(queue_type="classic"):
        apps.append(make_app(broker.port, queue_type))
        return apps[-1]

    yield use
    for app in apps:
        app.close()


@pytest.fixture
def start_worker(broker):
    workers = []

    def start(queue_type="classic"):
        command = [sys.executable, celery_tasks.__file__, str(broker.port), queue_type]
        workers.append(subprocess.Popen(command, start_new_session=True))
        return workers[-1]

    yield start
    for worker in workers:
        kill(worker)


def kill(worker):
    """Also ends the processes of its pool."""
    if worker.returncode is None:
        os.killpg(worker.pid, signal.SIGKILL)
        worker.wait()


def outcome(result):
    return result.get(timeout=TIMEOUT_S)


def test_a_worker_runs_tasks_retries_them_and_obeys_control_commands(use_app, start_worker):
    app = use_app()
    worker = start_worker()

    sums = [add.delay(number, number) for number in range(20)]
    assert list(map(outcome, sums)) == list(range(0, 40, 2))
    assert outcome(succeed_after_retries.delay(2, countdown=0.1)) == 2
    with pytest.raises(TypeError):
        outcome(add.delay(1, "one"))

    assert app.control.ping(timeout=TIMEOUT_S, limit=1) == [{"worker@test": {"ok": "pong"}}]
    app.control.shutdown()
    assert worker.wait(TIMEOUT_S) == 0


def test_more_delayed_tasks_than_the_prefetch_do_not_stall_a_worker(use_app, start_worker):
    app = use_app()
    start_worker()
    # So that the worker's start does not pass for the delay.
    assert outcome(add.delay(1, 1)) == 2
    for _ in range(5):
        add.apply_async((0, 0), countdown=3600)

    sent_at = time.monotonic()
    assert outcome(add.apply_async((1, 2), countdown=1)) == 3

    assert time.monotonic() - sent_at > 0.9
    assert len(app.control.inspect(timeout=TIMEOUT_S, limit=1).scheduled()["worker@test"]) == 5


def test_waiting_tasks_run_by_priority_after_the_broker_is_killed(broker, use_app, start_worker):
    use_app()
    for _ in range(3):
        take_turn.apply_async(priority=0, ignore_result=True)

    broker.crash_and_restart()

    use_app()
    results = [take_turn.apply_async(priority=priority) for priority in (0, 5, 9, 1)]
    start_worker()
    # The three from before the crash take turns 3 to 5.
    assert list(map(outcome, results)) == [6, 1, 0, 2]


def test_with_quorum_queues_the_broker_holds_delayed_tasks(use_app, start_worker):
    app = use_app("quorum")
    start_worker("quorum")
    # The worker declares the delay queues before it takes a task.
    assert outcome(add.delay(1, 1)) == 2
    add.apply_async((0, 0), countdown=4096)

    sent_at = time.monotonic()
    assert outcome(add.apply_async((1, 2), countdown=1)) == 3

    assert time.monotonic() - sent_at > 0.9
    with app.connection() as connection:
        assert connection.default_channel.queue_declare("celery_delayed_12", passive=True).message_count == 1

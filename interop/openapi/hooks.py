"""Gives Schemathesis's requests something to work on, and bounds those that would not end."""

import itertools
import os
import threading
import time
from pathlib import Path

import requests
import schemathesis
import yaml

API = os.environ["POSTHORN_API"]
CONFIG = yaml.safe_load(Path(__file__).with_name("posthorn.yaml").read_text())
PATIENCE_S = 0.02
# By the end of the path: the document cannot say that one of several optional fields must be given.
NEEDED = dict.fromkeys(["move", "copy", "delete-messages", "retry"], {"all": True})
NEEDED |= dict.fromkeys(["bindings", "unbind"], {"queue": "orders"})
NARROWING = ["ids", "position", "selector", "reason", "origin", "subscription"]


def log_in():
    session = requests.Session()
    session.auth = ("manager", "manager")
    session.trust_env = False
    return session


manager = log_in()


def ask(method, path, **options):
    answer = manager.request(method, API + path, timeout=20, **options)
    answer.raise_for_status()
    return answer.json()


def stock():
    """Makes one of each thing, whatever earlier requests did, and returns the ids by the paths that take them."""
    ask("PUT", "/config", json={"config": CONFIG})
    for path in ["/queues/orders", "/topics/orders", "/exchanges/orders", "/users/orders"]:
        manager.delete(API + path, timeout=20)
    ask("PUT", "/exchanges/orders")
    ask("POST", "/users/orders")
    subscription = ask("POST", "/topics/orders/subscriptions/orders")
    ask("POST", "/topics/orders/messages", data="news")
    sent = [ask("POST", "/queues/orders/messages", json={"number": number}) for number in range(4)]
    scheduled = ask("POST", "/queues/orders/messages?delay=1h", data="later")
    ask("POST", "/exchanges/orders/bindings", json={"queue": "orders"})
    rejected, held = ask("POST", "/queues/orders/receive?count=2")["messages"]
    ask("POST", f"/leases/{rejected['lease']}/reject")
    job = ask("POST", "/queues/orders/copy?background=true", json={"to": "copies", "all": True})["job"]
    ids = {"subscriptions": subscription["id"], "scheduled": scheduled["id"], "jobs": job["id"]}
    ids |= {"queues": sent[-1]["id"], "messages": sent[-1]["id"]}
    ids |= {"connections": ask("GET", "/connections")["items"][-1]["id"]}
    return {"lease": held["lease"], "ids": ids}


class Run:
    operation = None
    stocked = None
    turns = itertools.count()
    # Set while a request is under way.
    asked_at = None
    # Keeps the run's own connections from being closed.
    stocking = threading.Lock()


def use_what_exists(case):
    """Generated names are nearly all unknown, and would be refused before the operation began its work."""
    noun = case.path.split("/")[3]
    known = dict.fromkeys(["name", "topic", "exchange", "destination", "queue"], "orders")
    known |= {"xid": "1:ab:cd", "to": "copies"}
    known |= {"lease": Run.stocked["lease"], "id": Run.stocked["ids"].get(noun, "1")}
    for fields in [case.path_parameters, case.query, case.body]:
        if isinstance(fields, dict):
            fields.update({name: value for name, value in known.items() if name in fields})
            for name in ["vhost", "cursor"]:
                fields.pop(name, None)
    if isinstance(case.body, dict):
        case.body |= NEEDED.get(case.path.split("/")[-1], {})
        if case.body.get("all") is True:
            case.body = {name: value for name, value in case.body.items() if name not in NARROWING}


@schemathesis.hook
def before_call(_context, case, _options):
    if case.operation.label != Run.operation:
        with Run.stocking:
            Run.operation, Run.stocked, Run.asked_at = case.operation.label, stock(), None
    if next(Run.turns) % 3 > 0:
        use_what_exists(case)
    if isinstance(case.body, dict) and isinstance(case.body.get("config"), dict):
        case.body["config"] |= {name: CONFIG[name] for name in ["users", "permissions"]}
    Run.asked_at = time.monotonic()


@schemathesis.hook
def after_call(_context, _case, _response):
    Run.asked_at = None


def close_what_lingers():
    closer = log_in()
    while True:
        time.sleep(PATIENCE_S)
        with Run.stocking:
            asked_at = Run.asked_at
            if asked_at is None or time.monotonic() - asked_at < PATIENCE_S:
                continue
            for connection in closer.get(f"{API}/connections", timeout=20).json()["items"][-1:]:
                closer.delete(f"{API}/connections/{connection['id']}", timeout=20)


threading.Thread(target=close_what_lingers, daemon=True).start()

import { createHook } from "node:async_hooks";
import { randomBytes, scryptSync } from "node:crypto";
import { once } from "node:events";
import { createServer, connect as dial } from "node:net";
import { pipeline } from "node:stream";
import { expect, onTestFinished, test, vi } from "vitest";
import { connect } from "../../src/client/index.ts";
import { formatHash } from "../../src/security/password-format.ts";
import { connectMqtt } from "../mqtt/clients.ts";
import { scratchPath } from "../support/scratch-directory.ts";
import { DOORS } from "./doors.ts";
import { login, startGuarded } from "./support.ts";

const STAYING = 240;
const LEAVING_EACH_DOOR = 10;
// A sixteenth of the usual cost, to keep the test quick.
const COST = { N: 2 ** 11, r: 8, p: 1 };

const hashOf = (password, salt = randomBytes(16)) =>
  formatHash({ cost: COST, salt, key: scryptSync(password, salt, 32, COST) });

/** Counts the hashes that Node is asked for, and how many of them were ever under way at once. */
function watchHashing() {
  const underWay = new Set();
  const hashing = { count: 0, mostAtOnce: 0 };
  const init = (id, type) => {
    if (type !== "SCRYPTREQUEST") return;
    hashing.count++;
    hashing.mostAtOnce = Math.max(hashing.mostAtOnce, underWay.add(id).size);
  };
  const hook = createHook({ init, before: (id) => underWay.delete(id) }).enable();
  onTestFinished(() => void hook.disable());
  return hashing;
}

/** A way to the broker that can be cut, whatever client is using it. */
async function cuttableWay({ port }) {
  const sockets = [];
  const server = createServer((socket) => {
    const onward = dial(port, "127.0.0.1");
    sockets.push(socket, onward);
    pipeline(socket, onward, socket, () => {});
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const cut = () => {
    server.close();
    for (const socket of sockets) socket.destroy();
  };
  return { port: server.address().port, cut };
}

test("in a storm of logins the journal confirms, nobody is dropped, and no hash is spent on those who left", {
  timeout: 90_000,
}, async () => {
  const staying = Array.from({ length: STAYING }, (_, index) => `device${index}`);
  const users = Object.fromEntries(staying.map((name) => [name, { password: hashOf(login(name).password) }]));
  // Holds each login just before its hash, so that the whole crowd arrives at once and in a known order.
  const held = [];
  const plugins = [{ authenticate: () => new Promise((proceed) => held.push(proceed)) }];
  const arrived = (count) => vi.waitFor(() => expect(held).toHaveLength(count), { timeout: 20_000 });
  const broker = await startGuarded([{ allow: "send", on: "#" }], { users, plugins, data: scratchPath() });
  await using producer = await connect(broker);
  const hashing = watchHashing();

  const clients = [];
  const crowd = staying.map(async (username) => {
    clients.push(await connectMqtt(broker, { username, password: login(username).password, connectTimeout: 60_000 }));
  });
  await arrived(STAYING);
  const way = await cuttableWay(broker);
  const leaving = DOORS.flatMap((door) => Array(LEAVING_EACH_DOOR).fill(door));
  for (const [index, door] of leaving.entries())
    door.enter(way, { user: staying[index], password: "old" }).catch(() => {});
  await arrived(STAYING + leaving.length);
  way.cut();
  for (const proceed of held) proceed();

  const connectedAtConfirm = new Set();
  while (clients.length < STAYING) {
    await producer.queue("orders").send("order");
    connectedAtConfirm.add(clients.length);
  }
  await Promise.all(crowd);
  // This login is behind all of those who left.
  const last = connectMqtt(broker, { username: staying[0], password: "wrong" });
  await arrived(STAYING + leaving.length + 1);
  held.at(-1)();
  await expect(last).rejects.toThrow();

  expect(connectedAtConfirm.size).toBeGreaterThan(5);
  expect(clients.filter(({ connected }) => connected)).toHaveLength(STAYING);
  expect(hashing).toEqual({ count: STAYING + 1, mostAtOnce: 1 });
});

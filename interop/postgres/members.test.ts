import { once } from "node:events";
import rhea from "rhea";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { connect } from "../../src/client/index.ts";
import { startTestBroker } from "../../test/support/index.ts";
import { expectLinked } from "../../test/support/linked.ts";
import { runProgram, spawnBroker } from "../../test/support/program.ts";
import { startGroup } from "./group.ts";
import { PATIENTLY, query, startPostgres } from "./server.ts";

let postgres;
beforeAll(async () => {
  postgres = await startPostgres();
});
afterAll(() => postgres[Symbol.asyncDispose]());

const get = (url, path) => fetch(`${url.replace("amqp:", "http:")}${path}`);
const groupAt = async (url) => (await get(url, "/api/v1/group")).json();
const metricsAt = async (url) => (await get(url, "/metrics")).text();
const hasMembers = (url, ...expected) =>
  vi.waitFor(async () => {
    expect((await groupAt(url)).members.map(({ state, url }) => `${state} ${url}`)).toEqual(expected);
  }, PATIENTLY);

async function listToldAt(url, options = {}) {
  const port = Number(new URL(url).port);
  const connection = rhea.create_container().connect({ host: "127.0.0.1", port, reconnect: false, ...options });
  await once(
    connection.on("disconnected", () => {}),
    "connection_open",
  );
  connection.close();
  return connection.properties["failover-server-list"];
}

test("a client that was given one address follows a takeover, which the API, command and metrics show", async () => {
  await using group = await startGroup(postgres.url);
  const first = await group.active();
  const second = group.otherThan(first);
  await hasMembers(first.url, `active ${first.url}`, `standby ${second.url}`);
  expect(await metricsAt(second.url)).toMatch(/^posthorn_standby 1$/m);
  expect(await metricsAt(first.url)).toMatch(
    /^posthorn_standby 0$[\s\S]*^posthorn_group_members\{state="standby"\} 1$/m,
  );

  const entryOf = ({ url }) => ({ "network-host": "127.0.0.1", port: Number(new URL(url).port), scheme: "amqp" });
  expect(await listToldAt(first.url)).toEqual([entryOf(first), entryOf(second)]);

  await using client = await connect(first.url);
  const orders = client.queue("orders");
  await orders.send("before");
  await first.end("SIGKILL");
  await orders.send("after");
  const bodies = [];
  for await (const message of orders.consume({ idleTimeout: 0 })) bodies.push(message.body);
  expect(bodies).toEqual(["before", "after"]);

  await hasMembers(second.url, `active ${second.url}`, `absent ${first.url}`);
  const { stdout } = await runProgram(["group", "--url", second.url]);
  expect(stdout).toContain(
    `posthorn is in epoch 2. PostgreSQL has no synchronous standby.\nactive   ${second.url} on `,
  );

  // It was absent when the client came, and is on its list all the same.
  first.start();
  await second.end("SIGTERM");
  await orders.send("back");
});

test("a broker is listed as it advertises itself, in place of whoever had that URL, and old members go", async () => {
  await postgres.query("CREATE DATABASE other");
  const store = postgres.url.replace(/postgres$/, "other");
  await using broker = await spawnBroker({ args: ["--store", store, "--advertise", "amqp://lyon.test"] });
  expect(await listToldAt(broker.url)).toBeUndefined();

  const row = (host, url, age) => `(1, '${host}', '${url}', '0.1.0', 0, now(), now() - interval '${age}')`;
  const spares = Array.from({ length: 20 }, (_, index) => row("spare", `amqp://${index}.test:1`, `${index + 1} min`));
  const gone = [row("former", "amqp://lyon.test:5672", "1 s"), row("old", "amqp://old.test:1", "25 hours")];
  await query(store, `INSERT INTO posthorn_members VALUES ${[...gone, ...spares]}`);
  await vi.waitFor(async () => {
    expect(await query(store, "SELECT FROM posthorn_members WHERE host IN ('former', 'old')")).toEqual([]);
    expect((await groupAt(broker.url)).members.length).toBe(16);
  }, PATIENTLY);

  const hosts = (list) => list.map((entry) => entry["network-host"]);
  expect(hosts(await listToldAt(broker.url)).slice(0, 3)).toEqual(["lyon.test", "0.test", "1.test"]);
  expect(hosts(await listToldAt(broker.url, { max_frame_size: 512 }))).toEqual(["lyon.test", "0.test"]);
});

test("two groups in one database find each other, and carry a message", async () => {
  await postgres.query("CREATE DATABASE network");
  const store = postgres.url.replace(/postgres$/, "network");
  const network = { discovery: { postgres: true, interval: 100 } };
  await using paris = await startTestBroker({ name: "paris", store, network });
  await using lyon = await startTestBroker({ name: "lyon", store, network });
  await expectLinked(paris, lyon, "lyon");
});

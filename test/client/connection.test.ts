import { execFile } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { promisify } from "node:util";
import { describe, expect, test } from "vitest";
import { connect } from "../../src/client/index.ts";
import {
  bodies,
  listen,
  range,
  refusal,
  roundTrip,
  sendAll,
  setUp,
  startProxy,
  startRheaServer,
  takeAll,
  WAYS,
} from "./support.ts";

const serve = (onSocket) => listen(createServer(onSocket).listen(0, "127.0.0.1"));

test.each([
  ["127.0.0.1:5672", "amqp://host:port"],
  ["http://alice:secret@127.0.0.1", "amqp://host:port"],
  ["amqp://alice:secret@127.0.0.1:99999", "amqp://host:port"],
  ["amqp://alice:secret%@127.0.0.1:0", "%25"],
  ["amqp://127.0.0.1:0/secret@host", "%2F"],
  ["amqp://127.0.0.1:0?vhots=a", '"vhots"'],
  [Promise.resolve(), "startBroker()"],
])("the address %s is refused, and no password is shown", async (address, text) => {
  const error = await connect(address).catch((error) => error);
  expect(error).toMatchObject(refusal("INVALID_ARGUMENT", text));
  expect(error.message).not.toContain("secret");
});

test("a broker that has stopped fails the connection at once, and is named", async () => {
  const { broker } = await setUp();
  await broker.close();
  const nothing = `127.0.0.1:${broker.port}, because nothing is listening`;
  await expect(connect(broker.url)).rejects.toMatchObject(refusal("CONNECTION_FAILED", nothing));
  await expect(connect(broker)).rejects.toMatchObject(refusal("CONNECTION_FAILED"));
});

test("a server of another kind, or a silent one, is told apart", async () => {
  const web = await serve((socket) => socket.write("HTTP/1.1 400 Bad Request\r\n\r\n"));
  await expect(connect(web.url)).rejects.toMatchObject(refusal("CONNECTION_FAILED", "does not speak AMQP 1.0"));
  const silent = await serve(() => {});
  await expect(connect(silent.url, { timeout: 20 })).rejects.toMatchObject(refusal("CONNECTION_FAILED", "20 ms"));
  await expect(connect(silent.url, { signal: AbortSignal.timeout(20) })).rejects.toHaveProperty("name", "TimeoutError");
});

test("a wrong or missing login fails at once, and says which", async () => {
  const { container, port } = await startRheaServer();
  delete container.sasl_server_mechanisms.ANONYMOUS;
  container.sasl_server_mechanisms.enable_plain((user, password) => user === "al ice" && password === "p@ss/é");
  const as = (login) => connect(`amqp://${login}127.0.0.1:${port}`);
  await (await as("al%20ice:p%40ss%2F%C3%A9@")).close();
  await expect(as("al%20ice:wrong@")).rejects.toMatchObject(refusal("UNAUTHORIZED", '"al ice" or its password'));
  await expect(as("")).rejects.toMatchObject(refusal("UNAUTHORIZED", "needs a login"));
});

test("an unknown virtual host is refused, wherever it is named", async () => {
  const { broker } = await setUp();
  for (const args of [[broker, { vhost: "shop" }], [`${broker.url}?vhost=shop`], [`${broker.url}/shop`]]) {
    await expect(connect(...args)).rejects.toMatchObject(refusal("NOT_FOUND", "shop"));
  }
  await (await connect(`${broker.url}/%2F`)).close();
});

const ADDRESSES = {
  "in process": "broker",
  "over TCP": "broker.url",
  "over WebSocket": 'broker.url.replace("amqp", "ws")',
};

describe.each(WAYS)("%s", (way) => {
  test("a broker that stops for good rejects what is pending and what follows", async () => {
    const { broker, another } = await setUp(way);
    const client = await another({ reconnect: way === "in process" });
    await client.queue("held").send("a");
    const held = await client.queue("held").receive();
    const subscription = await client.topic("t").subscribe();
    const pending = Promise.allSettled([
      client.queue("q").receive({ timeout: "1m" }),
      client.queue("q").consume().next(),
      subscription.receive({ timeout: "1m" }),
    ]);
    await roundTrip(client);
    await broker.close();
    const lost = refusal("CONNECTION_FAILED", "Lost the connection");
    expect(await pending).toMatchObject(Array(3).fill({ reason: lost }));
    // Not awaited, and still no unhandled rejection.
    held.release();
    const later = [
      held.ack(),
      client.queue("q").send("a"),
      client.topic("t").subscribe(),
      client.transaction(() => {}),
    ];
    expect(await Promise.allSettled(later)).toMatchObject(Array(4).fill({ reason: lost }));
  });

  test("nothing keeps a program alive after close", async () => {
    const dist = (file) => JSON.stringify(new URL(`../../dist/${file}`, import.meta.url).href);
    const program = `
      const broker = await (await import(${dist("index.js")})).startBroker({ store: "memory", listen: [{ port: 0 }] });
      const client = await (await import(${dist("client/index.js")})).connect(${ADDRESSES[way]});
      const waiting = [client.queue("q").receive({ timeout: "1h" }), client.queue("q").consume({ idleTimeout: "1h" }).next()];
      await client.topic("t").subscribe();
      await client.close();
      console.log(JSON.stringify(await Promise.all(waiting)));
      await broker.close();`;
    const run = promisify(execFile)(process.execPath, ["--input-type=module", "-e", program], { timeout: 8000 });
    expect(await run).toEqual({ stdout: '[null,{"done":true}]\n', stderr: "" });
  });
});

test("without reconnection, a cut connection rejects every send under way", async () => {
  const proxy = await startProxy((await setUp()).broker);
  await using client = await connect(proxy.url, { reconnect: false });
  await client.queue("q").send("first");
  proxy.frozen = true;
  const sends = Promise.allSettled(range(10_000).map((body) => client.queue("q").send(body)));
  proxy.cut();
  expect(new Set((await sends).map(({ reason }) => reason?.code))).toEqual(new Set(["CONNECTION_FAILED"]));
});

test("close rejects if an acknowledgement may not have arrived", async () => {
  const { broker, other } = await setUp();
  const proxy = await startProxy(broker);
  const client = await connect(proxy.url, { timeout: "1s" });
  await client.queue("q").send("a");
  const message = await client.queue("q").receive();
  proxy.frozen = true;
  await message.ack();
  await expect(client.close()).rejects.toMatchObject(refusal("CONNECTION_FAILED", "acknowledgements"));
  expect(await other.queue("q").receive({ timeout: "5s" })).toMatchObject({ body: "a", redelivered: true });
});

test("close does not mind a lost connection if every acknowledgement had arrived", async () => {
  const proxy = await startProxy((await setUp()).broker);
  const client = await connect(proxy.url);
  await sendAll(client.queue("q"), ["a", "held"]);
  const [message] = await Promise.all([client.queue("q").receive(), client.queue("q").receive()]);
  await message.ack();
  for (const _ of range(2)) await client.queue("other").send("synced after it");
  proxy.cut();
  await expect(client.close()).resolves.toBeUndefined();
});

test("close gives up on sends that get no answer", async () => {
  const { url } = await startRheaServer({ receiver_options: { credit_window: 0 } });
  const client = await connect(url, { timeout: "1s" });
  const [sent] = await Promise.allSettled([client.queue("q").send("a"), client.close()]);
  expect(sent.reason).toMatchObject(refusal("CLOSED"));
});

test("many sends and acknowledgements take few writes", async () => {
  const proxy = await startProxy((await setUp()).broker);
  await using client = await connect(proxy.url);
  await sendAll(client.queue("q"), range(5000));
  expect(proxy.chunksFromClient).toBeLessThan(100);
  expect(bodies(await takeAll(client.queue("q")))).toEqual(range(5000));
  expect(proxy.chunksFromClient).toBeLessThan(500);
});

test("sends stay within a small frame size, window and credit", async () => {
  const options = { max_frame_size: 512, session_buffer_size: 4, receiver_options: { credit_window: 3 } };
  const { container, url } = await startRheaServer(options);
  const arrived = [];
  container.on("message", ({ message }) => arrived.push(message.body));
  await using client = await connect(url);
  const sent = range(50).map((index) => "x".repeat(index * 20));
  await sendAll(client.queue("q"), sent);
  expect(arrived).toEqual(sent);
});

test("an idle client beats as often as the server asks", async () => {
  const { container, url } = await startRheaServer({ idle_time_out: 400 });
  const opening = once(container, "connection_open");
  await using client = await connect(url);
  const { socket } = (await opening)[0].connection;
  for (const _ of range(3)) expect((await once(socket, "data"))[0].toString("hex")).toMatch(/^(0000000802000000)+$/);
  await client.queue("q").send("still connected");
});

test("the broker's heartbeats keep an idle connection, and their absence ends it", async () => {
  const proxy = await startProxy((await setUp()).broker);
  await using client = await connect(proxy.url, { heartbeat: 200 });
  expect(await client.queue("q").receive({ timeout: 900 })).toBeUndefined();
  proxy.frozen = true;
  await expect(client.queue("q").receive()).rejects.toMatchObject(refusal("CONNECTION_FAILED", "heartbeats stopped"));
});

import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { Client } from "@stomp/stompjs";
import { connectAsync } from "mqtt";
import rhea from "rhea";
import { describe, expect, test } from "vitest";
import { WebSocket } from "ws";
import { MemoryLog } from "../../src/store/log/memory-log.ts";
import { LOGIN_DEADLINE_MS } from "../../src/transport/protocol-service.ts";
import { GREETING_DEADLINE_MS } from "../../src/transport/transport.ts";
import { connectRhea } from "../amqp10/support/rhea-client.ts";
import { connectStomp, Inbox } from "../stomp/clients.ts";
import { FakeClock, startTestBroker } from "../support/index.ts";
import { RawClient } from "../support/raw-client.ts";

const MIB = 2 ** 20;
const CONNECT = "CONNECT\naccept-version:1.2\n\n\0";

const urlOf = (broker, path = "/") => `ws://127.0.0.1:${broker.port}${path}`;

/** A bare WebSocket. Text messages are strings, and binary ones buffers. A refusal rejects with its status and text. */
async function open(broker, subprotocols: string[] = [], options = {}) {
  const socket = new WebSocket(urlOf(broker), subprotocols, options);
  const messages = new Inbox();
  const closed = new Promise((resolve) => socket.once("close", resolve));
  socket.on("message", (bytes, isBinary) => messages.put(isBinary ? bytes : String(bytes)));
  await new Promise((resolve, reject) => {
    socket.on("open", resolve).on("error", reject);
    socket.on("unexpected-response", async (_request, response) => {
      reject(new Error(`${response.statusCode} ${JSON.parse(Buffer.concat(await response.toArray())).detail}`));
    });
  });
  const ask = (text: string | Buffer) => {
    socket.send(text);
    return messages.next();
  };
  return { socket, messages, closed, ask, [Symbol.dispose]: () => socket.terminate() };
}

async function logIn(broker, connect = CONNECT) {
  const client = await open(broker, ["v12.stomp"]);
  expect(await client.ask(connect)).toMatch(/^CONNECTED/);
  return client;
}

describe("real clients", () => {
  test.each(["/ws", "/stomp", "/"])("stompjs sends and receives text and bytes at %s", async (path) => {
    await using broker = await startTestBroker();
    const client = new Client({ reconnectDelay: 0 });
    client.webSocketFactory = () => new WebSocket(urlOf(broker, path), client.stompVersions.protocolVersions());
    await new Promise((onConnect) => Object.assign(client, { onConnect }).activate());
    const inbox = new Inbox();

    client.subscribe("/queue/q", inbox.put);
    client.publish({ destination: "/queue/q", body: "é" });
    client.publish({ destination: "/queue/q", binaryBody: Uint8Array.of(255, 0) });

    const [text, bytes] = await inbox.take(2);
    expect([client.webSocket.protocol, text.body, [...bytes.binaryBody]]).toEqual(["v12.stomp", "é", [255, 0]]);
    await client.deactivate();
  });

  test.each([3, 4, 5])("MQTT.js of version %i sends and receives a large body", async (protocolVersion) => {
    await using broker = await startTestBroker();
    const protocolId = protocolVersion === 3 ? "MQIsdp" : "MQTT";
    const client = await connectAsync(urlOf(broker, "/mqtt"), { protocolVersion, protocolId, reconnectPeriod: 0 });
    const body = randomBytes(5 * MIB);
    await client.subscribeAsync("t", { qos: 1 });

    const [[, payload]] = await Promise.all([once(client, "message"), client.publishAsync("t", body, { qos: 1 })]);

    expect(payload.equals(body)).toBe(true);
    await client.endAsync();
  });

  test.each([["amqp"], ["AMQPWSB10"], ["binary"]])("rhea sends and receives a large body as %s", async (name) => {
    await using broker = await startTestBroker();
    const details = rhea.websocket_connect(WebSocket)(urlOf(broker), [name], { maxPayload: 65_535 });
    const client = await connectRhea(broker, { connection_details: details });
    const body = randomBytes(5 * MIB);

    await (await client.sender("q")).send(rhea.message.data_section(body));

    expect((await (await client.receiver("q")).next()).body.content.equals(body)).toBe(true);
    await client.close();
  });
});

describe("choosing the protocol", () => {
  test("without a subprotocol the first bytes decide", async () => {
    await using broker = await startTestBroker();
    using stomp = await open(broker);
    using amqp = await open(broker);
    const header = Buffer.from("AMQP\0\x01\0\0");

    expect(await stomp.ask(CONNECT)).toMatch(/^CONNECTED/);
    expect((await amqp.ask(header)).subarray(0, 8)).toEqual(header);
  });

  test("a listener without http serves its own protocols over WebSocket, and nothing else", async () => {
    await using broker = await startTestBroker({ listen: [{ port: 0, protocols: ["stomp"] }] });
    using _allowed = await logIn(broker);
    using unnamed = await open(broker);
    using plain = await RawClient.connect(broker.port);

    unnamed.socket.send(Buffer.from("AMQP\0\x01\0\0"));
    plain.socket.write("GET /health/live HTTP/1.1\r\nHost: localhost\r\n\r\n");

    await expect(open(broker, ["amqp"])).rejects.toThrow(/^400 .*"amqp".*: stomp\.$/);
    await unnamed.closed;
    expect([unnamed.messages.items, await plain.closed]).toEqual([[], ""]);
  });

  test("a listener with only http opens no WebSocket", async () => {
    await using broker = await startTestBroker({ listen: [{ port: 0, protocols: ["http"] }] });
    await expect(open(broker)).rejects.toThrow(/^400 This listener serves none/);
  });

  test("a request that offers HTTP/2 is still an ordinary one, and its connection can be upgraded later", async () => {
    await using broker = await startTestBroker();
    using client = await RawClient.connect(broker.port);
    const head = "HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\nUpgrade:";
    const key = `Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: ${randomBytes(16).toString("base64")}`;

    expect(await client.ask(`GET /health/live ${head} h2c\r\n\r\n`, "}")).toContain("200 OK");
    expect(await client.ask(`GET / ${head} WebSocket\r\n${key}\r\n\r\n`, "\r\n\r\n")).toContain("101 Switching");
  });
});

describe("origins", () => {
  test("a page of another origin is refused, and the log names the setting", async () => {
    await using broker = await startTestBroker({ allowedOrigins: ["https://app.example.com"] });

    for (const origin of ["http://app.example.com", "https://app.example.com:8443", "http://127.0.0.1:1", "null"]) {
      await expect(open(broker, [], { origin })).rejects.toThrow(/^403 .*allowedOrigins/);
    }
    expect(broker.logged.at(-1)).toMatchObject({ level: "warn", fields: { reason: expect.stringContaining("null") } });
  });

  test.each([
    ["https://App.Example.com:443/", "https://app.example.com"],
    ["capacitor://localhost", "capacitor://localhost"],
    ["*", "null"],
  ])("allowing %s lets in %s, to WebSocket only", async (allowed, origin) => {
    await using broker = await startTestBroker({ allowedOrigins: [allowed] });
    using page = await open(broker, [], { origin });

    expect(await page.ask(CONNECT)).toMatch(/^CONNECTED/);
    expect((await fetch(`http://127.0.0.1:${broker.port}/api/v1/queues`, { headers: { origin } })).status).toBe(403);
  });

  test.each(["http", "https", "ws"])("a client that gives the address it dials, with %s, is let in", async (scheme) => {
    await using broker = await startTestBroker();
    using client = await open(broker, [], { origin: `${scheme}://127.0.0.1:${broker.port}` });
    expect(await client.ask(CONNECT)).toMatch(/^CONNECTED/);
  });

  test("on loopback a foreign Host is refused, whatever is allowed", async () => {
    await using broker = await startTestBroker({ allowedOrigins: ["*"] });
    await expect(open(broker, [], { headers: { host: "app.example.com" } })).rejects.toThrow(/^403 The Host header/);
  });

  test.each(["app.example.com", "https://app.example.com/chat", "https://*.example.com"])(
    "%s is not taken for an origin",
    async (written) => {
      await expect(startTestBroker({ allowedOrigins: [written] })).rejects.toThrow(/allowedOrigins.*with no path/s);
    },
  );
});

describe("STOMP's frames", () => {
  test("each is one message, which is text unless that would damage it", async () => {
    await using broker = await startTestBroker();
    await using sender = await connectStomp(broker);
    const large = Buffer.alloc(5 * MIB, "a\0\n\n");
    for (const body of ["é", "\0\n\nMESSAGE\n\n\0", Uint8Array.of(255), large]) await sender.send("/queue/q", body);
    sender.client.publish({ destination: "/queue/q", body: "uncounted", skipContentLengthHeader: true });
    using client = await logIn(broker);

    client.socket.send("SUBSCRIBE\nid:1\ndestination:/queue/q\nreceipt:r\n\n\0");

    const [receipt, text, withNul, bytes, streamed, uncounted] = await client.messages.take(6);
    const bodyOf = (frame) => frame.slice(frame.indexOf("\n\n") + 2, -1);
    expect(receipt).toBe("RECEIPT\nreceipt-id:r\n\n\0");
    expect([text, withNul, bytes, uncounted].map(bodyOf)).toEqual([
      "é",
      "\0\n\nMESSAGE\n\n\0",
      Buffer.of(255),
      "uncounted",
    ]);
    expect(bodyOf(streamed).equals(large)).toBe(true);
  });

  test("a client may put several in one message, or one in several", async () => {
    await using broker = await startTestBroker();
    using client = await open(broker);

    for (const part of [`${CONNECT}SEND\ndest`, "", "ination:q\nreceipt:r\n\n", "\0"]) client.socket.send(part);

    expect((await client.messages.take(2))[1]).toMatch(/^RECEIPT/);
  });
});

describe("as on TCP", () => {
  test("heart-beats go out, each alone, and a silent client is dropped", async () => {
    const clock = new FakeClock();
    await using broker = await startTestBroker({ clock });
    using client = await logIn(broker, "CONNECT\naccept-version:1.2\nheart-beat:3000,3000\n\n\0");

    clock.advance(3000);
    expect(await client.messages.next()).toBe("\n");
    clock.advance(10_000);

    expect(await client.closed).toBe(1000);
    expect(client.messages.items.at(-1)).toMatch(/^ERROR.*heart-beats/s);
  });

  test("a ping is answered", async () => {
    await using broker = await startTestBroker();
    using client = await open(broker);
    client.socket.ping("there?");
    expect(String(await once(client.socket, "pong"))).toBe("there?");
  });

  test.each([
    ["says nothing", "", GREETING_DEADLINE_MS],
    ["does not log in", "CONNECT\n", LOGIN_DEADLINE_MS],
  ])("a client that %s is dropped", async (_what, said, deadlineMs) => {
    const clock = new FakeClock();
    await using broker = await startTestBroker({ clock });
    using client = await open(broker);
    client.socket.send(said);
    client.socket.ping();
    await once(client.socket, "pong");

    clock.advance(deadlineMs * 1.5);

    await client.closed;
    expect(broker.logged.at(-1).message).toContain("was dropped");
  });

  test("the protocol's limits refuse a message before it has all come, and sooner before login", async () => {
    await using broker = await startTestBroker({ limits: { messageSize: "1MB" } });
    using stranger = await open(broker);
    using user = await logIn(broker);

    stranger.socket.send(`CONNECT\n\n${"x".repeat(2000)}`, { fin: false });
    user.socket.send(`SEND\ndestination:q\n\n${"x".repeat(2 * MIB)}`, { fin: false });

    for (const client of [stranger, user]) expect(await client.messages.next()).toMatch(/^ERROR.*TOO_LARGE/s);
  });

  test("a consumer that does not read is sent no more, and gets the rest once it does", async () => {
    await using broker = await startTestBroker();
    await using sender = await connectStomp(broker);
    using client = await logIn(broker);
    await client.ask("SUBSCRIBE\nid:1\ndestination:/queue/q\nreceipt:r\n\n\0");
    client.socket.pause();

    for (let count = 0; count < 32; count++) await sender.send("/queue/q", Buffer.alloc(MIB, "x"));

    const queue = await (await fetch(`http://127.0.0.1:${broker.port}/api/v1/queues/q`)).json();
    expect(queue.ready).toBeGreaterThan(8);
    client.socket.resume();
    expect(await client.messages.take(32)).toHaveLength(32);
  });

  test("a producer that is held back is no longer read, and goes on when there is room", async () => {
    await using broker = await startTestBroker({ queues: { q: { maxMessages: 1, whenFull: "block" } } });
    using producer = await logIn(broker);
    using consumer = await logIn(broker);
    for (let count = 0; count < 32; count++) producer.socket.send(`SEND\ndestination:q\n\n${"x".repeat(MIB)}\0`);
    producer.socket.ping();
    const order = [];
    const ponged = once(producer.socket, "pong").then(() => order.push("pong"));
    // More round trips than it takes to read all that was sent.
    for (let count = 0; count < 500; count++) await consumer.ask("SEND\ndestination:/topic/t\nreceipt:r\n\n\0");
    order.push("room");

    consumer.socket.send("SUBSCRIBE\nid:1\ndestination:q\n\n\0");

    await Promise.all([consumer.messages.take(32), ponged]);
    expect(order).toEqual(["room", "pong"]);
  });

  test("what a client sends just before it closes still counts", async () => {
    await using broker = await startTestBroker();
    using hasty = await open(broker);
    hasty.socket.send(CONNECT);
    for (let count = 0; count < 200; count++) hasty.socket.send(`SEND\ndestination:q\n\n${"x".repeat(1000)}${count}\0`);
    hasty.socket.close();
    await using consumer = await connectStomp(broker);

    const messages = await (await consumer.subscribe("q")).take(200);

    expect(messages.at(-1).body).toMatch(/x199$/);
  });

  test.each(["close", "terminate"])("what a client held when it did a %s goes to another", async (leave) => {
    await using broker = await startTestBroker();
    using client = await logIn(broker);
    await client.ask("SEND\ndestination:q\n\nwork\0SUBSCRIBE\nid:1\ndestination:q\nack:client\n\n\0");
    await using other = await connectStomp(broker);
    const inbox = await other.subscribe("q");

    client.socket[leave]();

    expect((await inbox.next()).body).toBe("work");
  });

  test("a broken frame costs only its connection", async () => {
    await using broker = await startTestBroker();
    using bystander = await logIn(broker);
    using client = await logIn(broker);

    client.socket.send("unmasked", { mask: false });

    expect(await client.closed).toBe(1002);
    expect(await bystander.ask("SEND\ndestination:q\nreceipt:r\n\n\0")).toMatch(/^RECEIPT/);
  });

  test("a client that comes during recovery waits for it", async () => {
    const borrowed = await startTestBroker();
    await borrowed.close();
    const log = new MemoryLog();
    const openLog = log.open.bind(log);
    const recovering = new Promise((resolve) => {
      log.open = (visit) => new Promise((opened) => resolve(() => opened(openLog(visit))));
    });
    const starting = startTestBroker({ log, listen: [{ port: borrowed.port }] });
    const finishRecovery = await recovering;
    using client = await open(borrowed);
    client.socket.send(CONNECT);
    client.socket.ping();
    await once(client.socket, "pong");
    expect(client.messages.items).toEqual([]);

    finishRecovery();

    await using _broker = await starting;
    expect(await client.messages.next()).toMatch(/^CONNECTED/);
  });

  test("a broker that stops says why, and closes in good order", async () => {
    const broker = await startTestBroker();
    using client = await logIn(broker);
    using silent = await open(broker);

    await broker.close();

    expect(await client.messages.next()).toMatch(/^ERROR.*SHUTTING_DOWN/s);
    expect(await client.closed).toBe(1000);
    await silent.closed;
  });
});

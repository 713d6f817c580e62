import { connect } from "node:net";
import { expect, test, vi } from "vitest";
import { startTestBroker } from "../support/index.ts";
import { blobsIn, hash } from "../support/large-bodies.ts";
import { connectStomp, drain } from "./clients.ts";
import { binary, connectBulk, dataDirectory, MIB, text, untilBodyFiles } from "./large-clients.ts";

test("stompjs gets back the large message that it sent, from a file that goes with the acknowledgement", async () => {
  const data = dataDirectory();
  await using broker = await startTestBroker({ data });
  await using client = await connectStomp(broker);
  const body = binary(5);

  await client.send("q", body, { persistent: "true", label: "a:b" });
  expect(blobsIn(data)).toHaveLength(1);

  const message = await (await client.subscribe("q", { ack: "client" })).next();
  expect(hash(message.binaryBody)).toBe(hash(body));
  expect(message.headers).toMatchObject({ label: "a:b", "content-length": String(body.length) });
  await client.ack(message);
  await untilBodyFiles(data, 0);
});

test.each([
  [4 * MIB, 0],
  [4 * MIB + 1, 1],
])("a body of %i bytes keeps its place among small ones, with or without content-length", async (size, files) => {
  const data = dataDirectory();
  await using broker = await startTestBroker({ data });
  using client = await connectBulk(broker);
  const body = "x".repeat(size);
  const send = (content, headers = "") => `SEND\ndestination:q\npersistent:true\n${headers}\n${content}\0`;

  await client.ask(
    send("a") + send(body) + send("b") + send(body, `content-length:${size}\n`) + send("c", "receipt:r\n"),
  );

  expect(blobsIn(data)).toHaveLength(2 * files);
  await client.subscribe("q");
  expect((await client.frames.take(5)).map((frame) => frame.hash)).toEqual(["a", body, "b", body, "c"].map(hash));
});

test("a large message outlives a restart", async () => {
  const data = dataDirectory();
  const body = binary(12);
  {
    await using before = await startTestBroker({ data });
    using producer = await connectBulk(before);
    await producer.send("q", body);
  }

  await using broker = await startTestBroker({ data });
  using consumer = await connectBulk(broker);
  await consumer.subscribe("q");

  expect((await consumer.frames.next()).hash).toBe(hash(body));
});

test("a large message is delivered after COMMIT, and leaves nothing after ABORT", async () => {
  const data = dataDirectory();
  await using broker = await startTestBroker({ data });
  using client = await connectBulk(broker);
  const [dropped, kept] = [text(5), text(6)];
  client.socket.write("BEGIN\ntransaction:a\n\n\0BEGIN\ntransaction:b\n\n\0");
  await client.send("q", dropped, "transaction:a\n");
  expect(await drain(broker, "q")).toEqual([]);

  client.socket.write("ABORT\ntransaction:a\n\n\0");
  await untilBodyFiles(data, 0);
  await client.ask("SEND\ndestination:q\ntransaction:b\n\n", kept, "\0COMMIT\ntransaction:b\nreceipt:r\n\n\0");

  await client.subscribe("q");
  expect((await client.frames.next()).hash).toBe(hash(kept));
});

test.each([
  ["with", `content-length:${20 * MIB}\n`],
  ["without", ""],
])("a connection lost within a body %s content-length leaves no file and no message", async (_, length) => {
  const data = dataDirectory();
  await using broker = await startTestBroker({ data });
  using client = await connectBulk(broker);
  client.socket.write(`SEND\ndestination:q\npersistent:true\n${length}\n${text(7)}`);
  await untilBodyFiles(data, 1);

  client.socket.destroy();

  await untilBodyFiles(data, 0);
  expect(await drain(broker, "q")).toEqual([]);
});

test.each([
  ["a wrong content-length", `content-length:${5 * MIB}\n`, 6, "PROTOCOL_ERROR"],
  ["a bad header", "priority:high\n", 6, "INVALID_MESSAGE"],
  ["an unknown transaction", "transaction:none\n", 6, "PROTOCOL_ERROR"],
  ["a body that grows past the limit", "", 9, "MESSAGE_TOO_LARGE"],
  ["a size over the limit, before any of the body", `content-length:${9 * MIB}\n`, 0, "MESSAGE_TOO_LARGE"],
])("a large SEND is refused for %s, and leaves nothing", async (_, headers, mebibytes, code) => {
  const data = dataDirectory();
  await using broker = await startTestBroker({ data, limits: { messageSize: "8MiB" } });
  using client = await connectBulk(broker);

  const answer = await client.send("q", text(mebibytes), headers);

  expect(answer.headers).toMatchObject({ "error-code": code, "receipt-id": "sent" });
  await untilBodyFiles(data, 0);
  expect(await drain(broker, "q")).toEqual([]);
});

test("a producer that a full queue holds back cannot go on filling the disk", async () => {
  const data = dataDirectory();
  await using broker = await startTestBroker({ data, queues: { q: { maxMessages: 1 } } });
  using producer = await connectBulk(broker);
  using other = await connectBulk(broker);
  const body = binary(5);
  await producer.send("q", Buffer.from("first"));
  const receipts = Array.from({ length: 6 }, () => producer.send("q", body));
  await vi.waitFor(() => expect(blobsIn(data).length).toBeGreaterThan(1), 10_000);

  // Each round trip is a turn in which the broker could have read on.
  for (let round = 0; round < 300; round++) await other.ask(`BEGIN\ntransaction:${round}\nreceipt:r\n\n\0`);
  expect(blobsIn(data).length).toBeLessThanOrEqual(3);

  await other.subscribe("q");
  expect((await other.frames.take(7)).at(-1).hash).toBe(hash(body));
  await Promise.all(receipts);
});

test("a script that sends a large message and hangs up without reading has still sent it", async () => {
  await using broker = await startTestBroker({ data: dataDirectory() });
  const body = text(9);
  const script = connect(broker.port, "127.0.0.1").on("error", () => {});
  script.end(`CONNECT\n\n\0SEND\ndestination:q\npersistent:true\n\n${body}\0`).resume();

  using consumer = await connectBulk(broker);
  await consumer.subscribe("q");

  expect((await consumer.frames.next()).hash).toBe(hash(body));
});

test("no frame but SEND may have a large body", async () => {
  await using broker = await startTestBroker();
  using client = await connectBulk(broker);

  const answer = await client.ask(`BEGIN\ntransaction:t\ncontent-length:${5 * MIB}\n\n`);

  expect(answer.headers["error-code"]).toBe("MESSAGE_TOO_LARGE");
});

test("another client is served throughout 50 MB that come in small pieces", async () => {
  await using broker = await startTestBroker({ data: dataDirectory() });
  using producer = await connectBulk(broker);
  await using other = await connectStomp(broker);
  const inbox = await other.subscribe("small");
  const body = text(48);

  producer.socket.write("SEND\ndestination:q\npersistent:true\nreceipt:r\n\n");
  for (let at = 0; at < body.length; at += 4096) {
    await new Promise((resolve) => producer.socket.write(body.subarray(at, at + 4096), resolve));
    if (at % (2 * MIB) > 0) continue;
    await other.send("small", String(at), { persistent: "true" });
    expect((await inbox.next()).body).toBe(String(at));
  }
  await producer.ask("\0");

  await producer.subscribe("q");
  expect((await producer.frames.next()).hash).toBe(hash(body));
});

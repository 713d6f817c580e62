import { createPrivateKey, randomBytes, X509Certificate } from "node:crypto";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { connect as connectTcp } from "node:net";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { connectAsync } from "mqtt";
import { expect, onTestFinished, test, vi } from "vitest";
import { connect } from "../../src/client/index.ts";
import { GREETING_DEADLINE_MS } from "../../src/transport/transport.ts";
import { makeAuthority, writePems } from "../support/certificates.ts";
import { FakeClock } from "../support/fake-clock.ts";
import { startTestBroker } from "../support/index.ts";
import { runProgram, spawnBroker } from "../support/program.ts";
import { scratchPath } from "../support/scratch-directory.ts";
import { DOORS } from "./doors.ts";
import { authority, brokerPair, ca, dialTls, startWithTls, tlsFiles, tunnelTo } from "./tls-support.ts";

const alice = await authority.issue("CN=alice");
const stranger = await (await makeAuthority("Other CA")).issue("CN=alice");
const lapsed = await authority.issue("CN=alice", { notAfter: new Date(Date.now() - 60_000) });
const encrypted = (key) =>
  createPrivateKey(key).export({ type: "pkcs8", format: "pem", cipher: "aes-128-cbc", passphrase: "sesame" });
const messagesOf = (broker) => broker.logged.map(({ message }) => message);

/** Lets everybody in, and notes whose certificate each login came with. */
function witness() {
  const seen = [];
  const authenticate = ({ certificate }) => {
    seen.push(certificate?.subject);
    return { user: "someone" };
  };
  return { seen, config: { plugins: [{ authenticate }], permissions: [{ allow: "manage", on: "#" }] } };
}

test.each(DOORS)("$name is served over TLS, and its login comes with the certificate", async (door) => {
  const { seen, config } = witness();
  const broker = await startWithTls({ clientCertificates: "required" }, config);
  await using reader = await connect(broker.url, { tls: { ca, ...alice } });
  const subscription = await reader.topic("news").subscribe();

  const client = await door.enter(await tunnelTo(broker, await authority.issue("CN=bob")), {});
  await client.send("news", "hello");

  expect(await subscription.receive({ timeout: "5s" })).toBeDefined();
  expect(new Set(seen)).toEqual(new Set(["CN=alice", "CN=bob"]));
});

test("a WebSocket's login comes with the certificate too", async () => {
  const { seen, config } = witness();
  const broker = await startWithTls({}, config);

  const client = await connectAsync(`wss://127.0.0.1:${broker.port}`, { ca, ...alice, reconnectPeriod: 0 });
  await client.publishAsync("news", "hello", { qos: 1 });
  await client.endAsync();

  expect(seen).toEqual(["CN=alice"]);
});

test("large messages from several clients at once arrive whole", async () => {
  const broker = await startWithTls();
  const roundTrip = async (name) => {
    await using client = await connect(broker.url, { tls: { ca } });
    const body = randomBytes(3_000_000);
    await client.queue(name).send(body);
    return body.equals((await client.queue(name).receive({ timeout: "10s" })).body);
  };

  expect(broker.url).toBe(`amqps://127.0.0.1:${broker.port}`);
  expect(await Promise.all(["a", "b", "c"].map(roundTrip))).toEqual([true, true, true]);
});

test("HTTPS on loopback answers to any name, since the client has checked it against the certificate", async () => {
  const socket = await dialTls(await startWithTls());

  socket.write("GET /health/live HTTP/1.1\r\nHost: broker.example\r\nConnection: close\r\n\r\n");

  expect(await text(socket)).toMatch(/^HTTP\/1.1 200/);
});

test("where certificates are optional, one that is not trusted counts as none", async () => {
  const { seen, config } = witness();
  const broker = await startWithTls({}, config);

  for (const pair of [{}, stranger, lapsed]) await (await connect(broker.url, { tls: { ca, ...pair } })).close();

  expect(seen).toEqual([undefined, undefined, undefined]);
});

test.each([
  ["none", {}, /needs a client certificate/, /did not return a certificate/],
  ["another authority's", stranger, /does not trust this client's certificate/, /UNABLE_TO_VERIFY/],
  ["an expired one", lapsed, /does not trust this client's certificate/, /EXPIRED/],
])("where certificates are required, a client with %s is refused", async (_name, pair, advice, reason) => {
  const broker = await startWithTls({ clientCertificates: "required" });

  await expect(connect(broker.url, { tls: { ca, ...pair } })).rejects.toThrow(advice);
  await vi.waitFor(() => expect(messagesOf(broker)).toContain("A TLS handshake failed"));
  expect(broker.logged.at(-1).fields).toEqual({
    client: expect.stringContaining("127.0.0.1:"),
    reason: expect.stringMatching(reason),
  });
});

test("minVersion keeps older clients out", async () => {
  await dialTls(await startWithTls(), { maxVersion: "TLSv1.2" });

  const strict = await startWithTls({ minVersion: "TLSv1.3" });

  await expect(dialTls(strict, { maxVersion: "TLSv1.2" })).rejects.toThrow(/protocol version/);
});

test("the client says what is wrong, and so does the broker's log", async () => {
  const secure = await startWithTls();
  await using plain = await startTestBroker();

  await expect(connect(`amqp://127.0.0.1:${secure.port}`)).rejects.toThrow("it expects TLS: use amqps://");
  await expect(connect(`amqps://127.0.0.1:${plain.port}`)).rejects.toThrow("does not use TLS on that port");
  await expect(connect(secure.url)).rejects.toThrow("not signed by a trusted authority");
  await expect(connect(secure.url, { tls: { ca, servername: "other.example" } })).rejects.toThrow("another name");
  await expect(connect(secure.url, { tls: { ca: secure.files.ca } })).rejects.toThrow("contents, not its path");
  await expect(connect(secure.url, { tls: { ...alice, key: stranger.key } })).rejects.toThrow("do not go together");
  await expect(connect(plain.url, { tls: { ca } })).rejects.toThrow("the address is not for TLS");
  expect(messagesOf(secure)).toContain("A client was dropped because it did not use TLS on a TLS listener");
  expect(messagesOf(plain)).toContain("A client was dropped because it used TLS on a plain listener");
});

test("a handshake that stalls is dropped at the deadline, and one that is given up at once", async () => {
  const clock = new FakeClock();
  const broker = await startWithTls({}, { clock });
  const [silent, stalled, leaving] = [0, 1, 2].map(() => connectTcp(broker.port, "127.0.0.1").resume());
  for (const socket of [stalled, leaving]) socket.write(Uint8Array.of(0x16, 3, 1, 2, 0, 1));
  await once(leaving.end(), "close");
  await using client = await connect(broker.url, { tls: { ca }, heartbeat: 0 });

  const closed = Promise.all([once(silent, "close"), once(stalled, "close")]);
  clock.advance(GREETING_DEADLINE_MS + 1000);

  await closed;
  await client.queue("q").send("still here");
  expect(messagesOf(broker)).toContain("A client was dropped because it did not finish its TLS handshake");
});

test("an encrypted key, a chain, and files saved on Windows all work", async () => {
  const { cert, key } = await (await makeAuthority("Intermediate", authority)).issueForLoopback();
  const fromWindows = (pem) => `\ufeff${pem.replaceAll("\n", "\r\n")}`;
  const files = tlsFiles({ cert: fromWindows(cert), key: fromWindows(encrypted(key)), ca: fromWindows(ca) });
  const broker = await startWithTls({ ...files, passphrase: "sesame", clientCertificates: "required" });

  await using client = await connect(broker.url, { tls: { ca: Buffer.from(ca), ...alice } });
  await client.queue("q").send("hello");

  expect((await client.queue("q").receive()).body).toBe("hello");
});

test.each([
  [{}, { cert: "/no/such.pem" }, /listen\[0\].tls.cert names "\/no\/such.pem", but there is no such file/],
  [{ cert: new X509Certificate(ca).raw }, {}, /tls.cert .* no certificate in PEM form/],
  [{ ca: ca + ca.slice(0, 200) }, {}, /tls.ca .* certificate number 2 in it is damaged/],
  [{ key: alice.key }, {}, /tls.key .* not the key of the first certificate/],
  [{ key: ca }, {}, /tls.key .* no private key/],
  [{ key: encrypted(brokerPair.key) }, {}, /no passphrase was given/],
  [{ key: encrypted(brokerPair.key) }, { passphrase: "barley" }, /the passphrase is wrong\.$/],
  [{}, { key: brokerPair.key }, /^The setting listen\[0\].tls.key takes a file's path, not PEM\.$/],
  [{}, { ca: undefined, clientCertificates: "required" }, /clientCertificates needs ca/],
])("unusable settings stop the start, naming the cause (%#)", async (pems, settings, cause) => {
  await expect(startWithTls({ ...tlsFiles(pems), ...settings })).rejects.toThrow(cause);
});

test("the commands take amqps:// and https://, with files beside the configuration", { timeout: 60_000 }, async () => {
  const files = tlsFiles();
  const config = join(dirname(files.ca), "posthorn.yaml");
  const tls = "{ cert: cert.pem, key: key.pem, ca: ca.pem, clientCertificates: required }";
  writeFileSync(config, `listen: [{ port: 0, tls: ${tls} }]`);
  const broker = await spawnBroker({ args: ["--config", config], maxOpenFiles: 128 });
  onTestFinished(() => broker[Symbol.asyncDispose]());
  const own = writePems(scratchPath(), { cert: alice.cert, key: encrypted(alice.key) });
  const flags = ["--tls-ca", files.ca, "--tls-cert", own.cert, "--tls-key", own.key];
  const run = (url, ...args) => runProgram([...args, "--url", url], { env: { POSTHORN_TLS_PASSPHRASE: "sesame" } });

  expect(broker.url).toMatch(/^amqps:/);
  // More than the limit on connections, so each must have given its place back.
  for (let count = 0; count < 70; count++) await (await connect(broker.url, { tls: { ca, ...alice } })).close();
  expect(await run(broker.url, "send", "q", "hello", ...flags)).toMatchObject({ status: 0 });
  const listed = await run(`https://127.0.0.1:${broker.port}`, "queues", "list", "--json", ...flags);
  expect(JSON.parse(listed.stdout)).toMatchObject([{ name: "q", ready: 1 }]);
  expect(await run(broker.url, "store", "backup", join(scratchPath(), "b"), ...flags)).toMatchObject({ status: 0 });
  expect((await run(`amqp://127.0.0.1:${broker.port}`, "queues", "list")).stderr).toContain("expects TLS");
  expect((await run(broker.url, "queues", "list", "--tls-ca", files.ca)).stderr).toContain("--tls-cert");
  await using plain = await startTestBroker();
  expect((await run(`https://127.0.0.1:${plain.port}`, "queues", "list")).stderr).toContain("does not use TLS");
});

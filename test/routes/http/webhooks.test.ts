import { randomBytes } from "node:crypto";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import amqplib from "amqplib";
import { Webhook } from "standardwebhooks";
import { expect, test } from "vitest";
import { makeAuthority, writePems } from "../../support/certificates.ts";
import { FakeClock } from "../../support/index.ts";
import { scratchPath } from "../../support/scratch-directory.ts";
import { basic, eventually, listen, OTHER_SECRET, SECRET, serve, start } from "./support.ts";

const calling = (http, more = {}) => ({ from: "queue:in", steps: [{ to: { http } }], ...more });
const enriching = (http) => ({
  from: "queue:in",
  steps: [{ enrich: { from: { http }, into: "more" } }, { to: "queue:out" }],
});

test("the Standard Webhooks library accepts a webhook with either secret", async () => {
  const server = await serve();
  const headers = { "X-Fixed": "a", "X-Market": { property: "market" }, "X-Absent": { property: "absent" } };
  const signature = { secret: [SECRET, OTHER_SECRET] };
  const broker = await start(
    calling({ url: `${server.url}/hook?a=1`, signature, headers, user: "ann", password: "pw" }),
  );

  await broker.client.queue("in").send({ name: "Zoë" }, { properties: { market: "paris" } });

  const call = await server.next();
  for (const secret of signature.secret)
    expect(new Webhook(secret).verify(call.body, call.headers)).toEqual({ name: "Zoë" });
  expect(call).toMatchObject({ method: "POST", url: "/hook?a=1" });
  expect(call.headers).toMatchObject({
    ...basic("ann"),
    "content-type": "application/json",
    "x-fixed": "a",
    "x-market": "paris",
  });
  expect(call.headers).not.toHaveProperty("x-absent");
});

test("a large body is signed and sent whole", async () => {
  const server = await serve();
  const broker = await start(calling({ url: server.url, signature: { secret: SECRET } }));
  const text = randomBytes(2.5 * 2 ** 20).toString("hex");

  await broker.client.queue("in").send(text);

  const { body, headers } = await server.next();
  expect(body === text).toBe(true);
  const at = new Date(headers["webhook-timestamp"] * 1000);
  expect(headers["webhook-signature"]).toBe(new Webhook(SECRET).sign(headers["webhook-id"], at, text));
});

test("a server that agrees before it has read the body still gets all of it", async () => {
  let reading;
  const server = createServer((request, response) => {
    reading = buffer(request);
    response.writeHead(200, { "content-length": 0 }).flushHeaders();
  });
  const broker = await start(calling({ url: `http://127.0.0.1:${await listen(server)}` }));

  await broker.client.queue("in").send(new Uint8Array(12 * 2 ** 20));

  await eventually(() => expect(reading).toBeDefined());
  expect((await reading).length).toBe(12 * 2 ** 20);
});

test("every attempt has the same id, across a restart too, and another message has another", async () => {
  const data = scratchPath();
  const server = await serve((_call, index) => [500, undefined, 200, 200][index]);
  const before = await start(calling({ url: server.url }), { data });
  await before.client.queue("in").send("a");
  await eventually(() => expect(server.calls).toHaveLength(2));
  await before.close();

  const after = await start(calling({ url: server.url }), { data });
  await after.client.queue("in").send("a");

  await eventually(() => expect(server.calls).toHaveLength(4));
  const ids = server.calls.map(({ headers }) => headers["webhook-id"]);
  expect(ids.filter((id) => id === ids[0])).toHaveLength(3);
  expect(server.calls.map(({ headers }) => headers["idempotency-key"])).toEqual(ids);
});

test.each([
  [400, 1, []],
  [404, 1, []],
  [404, 3, [404]],
  [410, 1, []],
  [429, 3, []],
  [503, 3, []],
])(
  "the status %i is tried %i times, and then dead-lettered without the URL's path",
  async (status, attempts, retryOn) => {
    const server = await serve(({ url }) => ({ status, body: `No luck at ${url}` }));
    const broker = await start(calling({ url: `${server.url}/t0ken?key=t0ken`, retryOn }, { maxDeliveries: 3 }));

    await broker.client.queue("in").send("a");

    const letter = await broker.deadLetter();
    expect(letter).toMatch(new RegExp(`answered ${status}.*No luck`));
    expect(letter + JSON.stringify(broker.logged)).not.toMatch("t0ken");
    expect(server.calls).toHaveLength(attempts);
  },
);

test.each([
  ["seconds", () => "120"],
  ["a date", (now) => new Date(now + 121_000).toUTCString()],
])("Retry-After in %s holds back the message, and those behind it", async (_form, retryAfter) => {
  const clock = new FakeClock();
  const began = clock.now();
  const times = [];
  const server = await serve(() =>
    times.push(clock.now() - began) === 1 ? { status: 429, headers: { "retry-after": retryAfter(clock.now()) } } : 200,
  );
  const broker = await start(calling({ url: server.url, timeout: "1h" }), { clock });
  await broker.client.queue("in").send("a");
  await broker.client.queue("in").send("b");
  await server.next();

  await eventually(() => {
    clock.advance(10_000);
    expect(times).toHaveLength(3);
  });

  expect(times[1]).toBeGreaterThanOrEqual(120_000);
});

test("a server that hangs, or cuts its answer short, is tried again", async () => {
  const server = await serve(({ response }, index) => {
    if (index === 0) response.writeHead(200, { "content-length": 9 }).write("a", () => response.destroy());
  });
  const broker = await start(calling({ url: server.url, timeout: "200ms" }, { maxDeliveries: 2 }));

  await broker.client.queue("in").send("a");

  expect(await broker.deadLetter()).toMatch("did not answer within 200 ms");
  expect(server.calls).toHaveLength(2);
});

test("a computed URL is called only within the allow-list, and a redirect is not followed", async () => {
  const other = await serve();
  const server = await serve(({ url }) =>
    url === "/in/moved" ? { status: 307, headers: { location: other.url } } : 200,
  );
  const broker = await start(calling({ url: { property: "url" }, allow: `${server.url}/in` }));
  const send = (url) => broker.client.queue("in").send("a", { properties: { url } });

  const outside = ["/inner", "/in/../out", "/in/%2e%2e/out", "/in/..%2Fout", "/in/..;/out"].map(
    (path) => server.url + path,
  );
  for (const url of [...outside, `${other.url}/in`, `${server.url}@${other.url.slice("http://".length)}/in`]) {
    await send(url);
    expect(await broker.deadLetter(), url).toMatch("not within the setting allow");
  }
  await send("not a URL");
  expect(await broker.deadLetter()).toMatch("does not start with http");
  await send(`${server.url}/in/moved`);
  expect(await broker.deadLetter()).toMatch("redirects are not followed");
  await send(`${server.url}/in/7?a=b`);

  await eventually(() => expect(server.calls.map(({ url }) => url)).toEqual(["/in/moved", "/in/7?a=b"]));
  expect(other.calls).toEqual([]);
});

test("content never becomes a header line", async () => {
  const server = await serve();
  const broker = await start(calling({ url: server.url, headers: { "X-Name": { property: "name" } } }));
  const queue = broker.client.queue("in");

  await queue.send("a", { properties: { name: "a\r\nX-More: 1" } });
  expect(await broker.deadLetter()).toMatch("x-name would have a line break");
  const properties = { contentType: "text/plain\r\nX-More: 1" };
  const connection = await amqplib.connect(broker.url);
  const channel = await connection.createConfirmChannel();
  channel.sendToQueue("in", Buffer.from("a"), properties);
  await channel.waitForConfirms();
  await connection.close();
  expect(await broker.deadLetter()).toMatch("content-type would have a line break");
  await queue.send("a", { properties: { name: "東京" } });

  expect(Buffer.from((await server.next()).headers["x-name"], "latin1").toString()).toBe("東京");
  expect(server.calls).toHaveLength(1);
});

test("enrich takes in the answer, up to maxReplySize", async () => {
  const server = await serve(({ url }) => ({
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ name: url.slice(1) }),
  }));
  const url = { jsonata: `'${server.url}/' & sku` };
  const broker = await start(enriching({ url, allow: server.url, method: "GET", maxReplySize: 20 }));

  await broker.client.queue("in").send({ sku: "pen" });
  await broker.client.queue("in").send({ sku: "a-very-long-name" });

  expect((await broker.take("out")).body).toEqual({ sku: "pen", more: { name: "pen" } });
  expect(await broker.deadLetter("dlq.in")).toMatch("larger than maxReplySize");
  expect(server.calls[0]).toMatchObject({ method: "GET", body: "" });
});

test("over TLS the server's certificate is checked, and the broker can show its own", async () => {
  const authority = await makeAuthority();
  const { ca } = authority;
  const server = await serve(undefined, { ...(await authority.issueForLoopback()), ca, requestCert: true });
  const tls = writePems(scratchPath(), { ca, ...(await authority.issue("CN=broker")) });

  const doubting = await start(calling({ url: server.url }, { maxDeliveries: 1 }));
  await doubting.client.queue("in").send("a");
  expect(await doubting.deadLetter()).toMatch("certificate");

  const trusting = await start(calling({ url: server.url, tls }));
  await trusting.client.queue("in").send("b");
  expect((await server.next()).body).toBe("b");
});

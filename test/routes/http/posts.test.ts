import { createHmac, randomBytes } from "node:crypto";
import { Readable } from "node:stream";
import { Webhook } from "standardwebhooks";
import { expect, test } from "vitest";
import { scratchPath } from "../../support/scratch-directory.ts";
import { basic, OTHER_SECRET, SECRET, start } from "./support.ts";

const JSON_TYPE = { "content-type": "application/json" };
const taking = (http = {}, steps = [{ to: "queue:out" }]) => ({ from: { http: { path: "/orders", ...http } }, steps });
const USERS = {
  users: { ann: { password: "pw" }, bob: { password: "pw" }, eve: { password: "pw" } },
  permissions: ["ann", "bob"].map((user) => ({ user, allow: "send", on: "#" })),
};

test("a post becomes a message, with the chosen headers and parameters and no others", async () => {
  const properties = { tenant: { header: "X-Tenant" }, market: { query: "m" }, absent: { query: "x" } };
  const broker = await start(taking({ properties }));
  const tenant = Buffer.from("Zoë").toString("latin1");

  const response = await broker.post("/orders?m=a%20b&n=1", '{"n":1}', {
    ...JSON_TYPE,
    "x-tenant": tenant,
    "x-b": "1",
  });

  expect([response.status, await response.json()]).toEqual([202, { id: expect.any(String) }]);
  const message = await broker.take("out");
  expect(message.body).toEqual({ n: 1 });
  expect(message.properties).toEqual({ tenant: "Zoë", market: "a b" });
});

test("what was accepted survives a restart, and its Idempotency-Key is still known", async () => {
  const data = scratchPath();
  const before = await start(taking(), { data });
  await before.post("/orders", "first", { "idempotency-key": '"k1"' });
  await before.close();

  const after = await start(taking(), { data });
  expect((await after.post("/orders", "again", { "idempotency-key": "k1" })).status).toBe(202);
  await after.post("/orders", "second", { "idempotency-key": "k2" });

  expect(await after.take("out")).toMatchObject({ body: "first", messageId: "k1" });
  expect((await after.take("out")).body).toBe("second");
});

test("a large body is streamed in, and one past maxSize is refused with nothing stored", async () => {
  const broker = await start(taking({ maxSize: "6MiB" }));
  const bytes = randomBytes(5 * 2 ** 20);

  expect((await broker.post("/orders", Readable.from([bytes]))).status).toBe(202);
  expect(Buffer.compare((await broker.take("out")).body, bytes)).toBe(0);

  const small = await start(taking({ maxSize: 10 }));
  expect((await small.post("/orders", "x".repeat(11))).status).toBe(413);
  expect((await small.post("/orders", Readable.from([Buffer.alloc(11)]))).status).toBe(413);
  await small.post("/orders", "fits");
  expect((await small.take("out")).body).toBe("fits");
});

test("a post needs a login that may send, and carries its name", async () => {
  const broker = await start(taking(), USERS);

  const statuses = [];
  for (const login of [{}, basic("ann", "wrong"), basic("eve"), basic("ann")]) {
    statuses.push((await broker.post("/orders", "x", login)).status);
  }

  expect(statuses).toEqual([401, 401, 403, 202]);
  expect((await broker.take("out", { selector: "JMSXUserID = 'ann'" })).body).toBe("x");
  expect(await broker.isEmpty("out")).toBe(true);
});

test("one user's Idempotency-Key does not drop another's message", async () => {
  const broker = await start(taking(), USERS);
  for (const user of ["ann", "ann", "bob"])
    await broker.post("/orders", user, { ...basic(user), "idempotency-key": "1" });

  expect([(await broker.take("out")).body, (await broker.take("out")).body]).toEqual(["ann", "bob"]);
});

test("a public path needs no login, but takes nothing from another origin's page, or that it cannot read", async () => {
  const broker = await start(taking({ public: true }), USERS);

  expect((await broker.post("/orders", "x", { origin: "https://other.example" })).status).toBe(403);
  expect((await broker.post("/orders", "x", { "content-encoding": "gzip" })).status).toBe(415);
  expect((await broker.post("/orders", "x", { "idempotency-key": "k".repeat(256) })).status).toBe(400);
  expect((await fetch(`${broker.origin}/orders`)).status).toBe(405);
  expect((await broker.post("/orders/more", "x")).status).toBe(404);
  expect((await broker.post("/orders", "taken")).status).toBe(202);
  expect((await broker.take("out")).body).toBe("taken");
});

test("a post that the Standard Webhooks library has signed is taken once, and no other is", async () => {
  const broker = await start(taking({ signature: { secret: [OTHER_SECRET, SECRET] } }), USERS);
  const signed = (id, body, { secret = SECRET, at = new Date() } = {}) => ({
    "webhook-id": id,
    "webhook-timestamp": String(Math.floor(at.getTime() / 1000)),
    "webhook-signature": `v1,AAAA ${new Webhook(secret).sign(id, at, body)}`,
  });
  const refusal = async (body, headers) => (await (await broker.post("/orders", body, headers)).json()).detail;
  const large = "x".repeat(5 * 2 ** 20);

  expect(await refusal("a", {})).toMatch("no header webhook-signature");
  expect(await refusal("changed", signed("1", "a"))).toMatch("does not match");
  expect(await refusal(large, signed("1", "a"))).toMatch("does not match");
  expect(await refusal("a", signed("1", "a", { secret: `whsec_${"A".repeat(32)}` }))).toMatch("does not match");
  expect(await refusal("a", signed("1", "a", { at: new Date(Date.now() - 400_000) }))).toMatch("300 seconds");
  for (const id of ["1", "1", "2"]) expect((await broker.post("/orders", id, signed(id, id))).status).toBe(202);

  expect([(await broker.take("out")).body, (await broker.take("out")).body]).toEqual(["1", "2"]);
});

test("a plain HMAC in a header is checked, in hex or base64", async () => {
  const broker = await start(taking({ signature: { header: "X-Hub-Signature-256", secret: "any text" } }));
  const mac = (encoding) => createHmac("sha256", "any text").update("a").digest(encoding);
  const statusOf = async (body, value) => (await broker.post("/orders", body, { "x-hub-signature-256": value })).status;

  expect(await statusOf("a", `sha256=${mac("hex")}`)).toBe(202);
  expect(await statusOf("a", mac("base64"))).toBe(202);
  expect(await statusOf("b", mac("base64"))).toBe(403);
});

test("the answer can be the route's reply, with the status that it sets", async () => {
  const steps = [{ transform: "{ 'twice': n * 2 }" }, { set: { "x-http-status": 201 } }, { reply: true }];
  const broker = await start(taking({ reply: true }, steps));

  const response = await broker.post("/orders", '{"n":21}', JSON_TYPE);

  expect([response.status, await response.json()]).toEqual([201, { twice: 42 }]);
  expect(response.headers.get("content-security-policy")).toBe("sandbox");
});

test("a repeat of a post that waits for a reply is told at once that it is one", async () => {
  const broker = await start(taking({ reply: true }, [{ reply: true }]));
  const statusOf = async () => (await broker.post("/orders", "x", { "idempotency-key": "k" })).status;

  expect([await statusOf(), await statusOf()]).toEqual([200, 409]);
});

test("a route that fails answers 502 with the cause, and one that never replies 504", async () => {
  const failing = await start(taking({ reply: true }, [{ validate: { that: { jsonata: "n > 0" } } }, { reply: true }]));
  const failed = await failing.post("/orders", '{"n":0}', JSON_TYPE);
  expect([failed.status, (await failed.json()).code]).toEqual([502, "REQUEST_FAILED"]);

  const silent = await start(taking({ reply: true, timeout: "30ms" }));
  expect((await silent.post("/orders", "x")).status).toBe(504);
});

test("a caller that waits for a reply is told when the broker stops", async () => {
  const broker = await start(taking({ reply: true }));
  const waiting = broker.post("/orders", "x");
  await broker.take("out");

  await broker.close();

  expect((await waiting).status).toBe(503);
});

test("while a reload replaces a route its path is never unknown, and what it accepts is kept", async () => {
  const broker = await start(taking());
  const reload = (routes) => broker.reconfigure({ store: "memory", listen: [{ port: 0 }], routes });
  const statuses = [];
  let isReloading = true;
  const posting = (async () => {
    while (isReloading || statuses.at(-1) !== 202) statuses.push((await broker.post("/orders", "x")).status);
  })();

  for (const timeout of ["1s", "2s", "3s"]) await reload({ r: taking({ timeout }) });
  isReloading = false;
  await posting;

  expect(statuses.filter((status) => status !== 202 && status !== 503)).toEqual([]);
  for (const _ of statuses.filter((status) => status === 202)) await broker.take("out");
  await reload({});
  expect((await broker.post("/orders", "x")).status).toBe(404);
});

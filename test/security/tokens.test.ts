import { once } from "node:events";
import { generateKeyPair, UnsecuredJWT } from "jose";
import { expect, onTestFinished, test, vi } from "vitest";
import { checkConfig } from "../../src/config/check-config.ts";
import { http } from "../admin/support.ts";
import { connect as connectAmqplib, openChannel, publish } from "../amqp091/clients.ts";
import { Inbox } from "../stomp/clients.ts";
import { writePems } from "../support/certificates.ts";
import { FakeClock } from "../support/fake-clock.ts";
import { scratchPath } from "../support/scratch-directory.ts";
import { DOORS } from "./doors.ts";
import { inSeconds, startIssuer } from "./issuer.ts";
import { audited, httpAs, login, startGuarded } from "./support.ts";

const SECRET = "a secret of thirty-two bytes, or more";
const SALES = { group: "sales", allow: ["send", "receive", "create"], on: ["topic:sales.#", "queue:sales"] };
const bytes = (text) => new TextEncoder().encode(text);
const statusWith = async (broker, token) =>
  (
    await http(broker, "POST queues/sales/messages", {
      body: "x",
      headers: { authorization: `Bearer ${token}`, "content-type": "text/plain" },
    })
  ).status;

async function setUp(jwt = {}, config = {}) {
  const issuer = await startIssuer();
  const broker = await startGuarded([SALES], { authentication: { jwt: { ...issuer.settings, ...jwt } }, ...config });
  return { issuer, broker };
}

test.each(DOORS)("over $name a long token gives the user and groups, until it expires", async (door) => {
  const clock = new FakeClock();
  const { issuer, broker } = await setUp({}, { clock });
  const token = await issuer.token({ sub: "carol", exp: inSeconds(20), padding: "x".repeat(10_000) });

  const client = await door.enter(broker, { user: "root", password: token });
  const inbox = await client.subscribe("sales.eu");
  await client.send("sales.eu", "hello");
  expect(await inbox.next()).toEqual({ text: "hello", user: "carol" });
  clock.advance(21_000);

  await client.ended;
  expect(audited(broker)).toMatchObject([{ event: "revoked", user: "carol", reason: "it has expired" }]);
});

test("a bad token is refused for its own reason, and is never recorded", async () => {
  const { issuer, broker } = await setUp();
  const { issuer: iss } = issuer.settings;
  const bad = [
    [await issuer.token({ iss: "https://other.example" }), "claim iss is wrong"],
    [await issuer.token({ aud: "billing" }), "claim aud is wrong"],
    [await issuer.token({ aud: undefined }), "claim aud is missing"],
    [await issuer.token({ exp: undefined }), "claim exp is missing"],
    [await issuer.token({ exp: inSeconds(-2) }), "expired"],
    [await issuer.token({ nbf: inSeconds(600) }), "claim nbf is wrong"],
    [await issuer.token({ sub: undefined }), "claim sub"],
    [await issuer.token({}, { key: (await generateKeyPair("ES256")).privateKey }), "signature"],
    [await issuer.token({}, { kid: "unknown" }), "issuer's keys"],
    [await issuer.token({}, { alg: "HS256", key: bytes(await issuer.publicKey()) }), "algorithm"],
    [new UnsecuredJWT({ iss, aud: "posthorn", sub: "root", exp: inSeconds(60) }).encode(), "algorithm"],
  ];

  for (const [token, reason] of bad) {
    expect(await statusWith(broker, token)).toBe(401);
    expect(audited(broker).at(-1).reason).toContain(reason);
    expect(JSON.stringify(broker.logged)).not.toContain(token.split(".")[1]);
  }
  expect(await statusWith(broker, await issuer.token({ nbf: inSeconds(20), exp: inSeconds(4e9) }))).toBe(200);
  expect(issuer.requests).toEqual(["/realm/.well-known/openid-configuration", "/realm/keys"]);
});

test("the key may be a secret, a file or an address", async () => {
  const issuer = await startIssuer("RS256");
  const start = (jwt) => startGuarded([SALES], { authentication: { jwt: { ...issuer.settings, ...jwt } } });
  const tokens = [await issuer.token(), await issuer.token({}, { alg: "HS256", key: bytes(SECRET) })];
  const statuses = async (jwt) => {
    const broker = await start(jwt);
    return Promise.all(tokens.map((token) => statusWith(broker, token)));
  };
  const { publicKey, junk } = writePems(scratchPath(), { publicKey: await issuer.publicKey(), junk: "junk" });

  expect(await statuses({ secret: SECRET })).toEqual([401, 200]);
  expect(await statuses({ publicKey })).toEqual([200, 401]);
  expect(await statuses({ publicKey, algorithms: ["PS256"] })).toEqual([401, 401]);
  expect(await statuses({ jwksUrl: `${issuer.settings.issuer}/keys` })).toEqual([200, 401]);
  expect(issuer.requests).toEqual(["/realm/keys"]);
  await expect(start({ publicKey: junk })).rejects.toThrow(/jwt.publicKey .* no public key/);
});

test.each([
  ["realm_access.roles", { realm_access: { roles: [7, "sales"] } }, 200],
  ["https://example.com/roles", { "https://example.com/roles": "sales" }, 200],
  ["scope", { scope: "openid sales" }, 200],
  ["role", { role: "former sales" }, 403],
  ["realm_access.roles", { realm_access: null }, 403],
])("groups come from the claim %s", async (groupsClaim, claims, status) => {
  const { issuer, broker } = await setUp({ groupsClaim, userClaim: "email" });

  expect(await statusWith(broker, await issuer.token({ email: "carol@example.com", ...claims }))).toBe(status);
});

test("while the issuer is down, tokens are told to try again and passwords work; new keys are found", async () => {
  const { issuer, broker } = await setUp({}, { logger: { info() {}, warn() {}, error() {} } });
  issuer.isDown = true;
  expect(await statusWith(broker, await issuer.token())).toBe(503);
  expect((await httpAs(broker, login("root"), "GET queues")).status).toBe(200);
  issuer.isDown = false;
  for (const discovery of [{ issuer: "another" }, { jwks_uri: "file:///keys" }]) {
    issuer.discovery = discovery;
    expect(await statusWith(broker, await issuer.token())).toBe(503);
  }
  issuer.discovery = {};
  expect(await statusWith(broker, await issuer.token())).toBe(200);

  const old = await issuer.token();
  await issuer.rotate();
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 31_000 });
  onTestFinished(() => void vi.useRealTimers());

  expect([await statusWith(broker, await issuer.token()), await statusWith(broker, old)]).toEqual([200, 401]);
});

test("connection.update-secret prolongs a login, with the new token's groups", async () => {
  const clock = new FakeClock();
  const { issuer, broker } = await setUp({}, { clock });
  const renew = async (claims) =>
    connection.updateSecret(Buffer.from(await issuer.token({ sub: "carol", ...claims })), "");
  const password = await issuer.token({ sub: "carol", exp: inSeconds(20) });
  const connection = await connectAmqplib(broker, { username: "", password });
  const channel = await openChannel(connection);
  await channel.assertQueue("sales");

  await renew({ exp: inSeconds(50) });
  clock.advance(30_000);
  await publish(channel, "", "sales", "still here");
  const inbox = new Inbox();
  await channel.consume("sales", inbox.put);
  await renew({ exp: inSeconds(50), groups: [] });
  expect(await inbox.take(2)).toEqual([expect.anything(), null]);

  const closed = new Promise((resolve) => connection.on("close", resolve));
  clock.advance(23_000);
  expect((await closed).message).toContain("expired");
});

test.each([
  [{ sub: "root" }, "another user's"],
  [{ aud: "billing" }, "not valid"],
])("connection.update-secret with %o ends the connection", async (claims, cause) => {
  const { issuer, broker } = await setUp();
  const connection = await connectAmqplib(broker, { username: "", password: await issuer.token() });
  const failed = once(connection, "error");

  connection.updateSecret(Buffer.from(await issuer.token(claims)), "").catch(() => {});

  expect(await failed).toMatchObject([{ code: 530, message: expect.stringContaining(cause) }]);
});

test.each([
  [{ secret: "hunter2" }, /jwt.secret must have at least 32 bytes\.?$/],
  [{ secret: SECRET, publicKey: "key.pem" }, /only one of/],
  [{ secret: SECRET, algorithms: ["RS256"] }, /RS256, which needs a public key/],
  [{ algorithms: ["HS256"] }, /HS256, which needs a secret/],
  [{ algorithms: ["none"] }, /cannot be "none"/],
  [{ issuer: "http://id.example" }, /jwt.issuer must be an https/],
  [{ jwksUrl: "https://me:hunter2@id.example" }, /jwksUrl must not hold a login\.?$/],
  [{ audience: undefined }, /jwt.audience/],
])("the settings %o are refused", (jwt, cause) => {
  const settings = { issuer: "https://id.example", audience: "posthorn", ...jwt };

  expect(() => checkConfig({ authentication: { jwt: settings } })).toThrow(cause);
});

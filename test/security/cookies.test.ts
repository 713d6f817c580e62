import { expect, test } from "vitest";
import { KEPT_LOGIN_LIFE_MS, MAX_KEPT_LOGINS_PER_USER } from "../../src/security/kept-logins.ts";
import { http } from "../admin/support.ts";
import { openStream } from "../http/support.ts";
import { FakeClock, startTestBroker } from "../support/index.ts";
import { inSeconds, startIssuer } from "./issuer.ts";
import { ADMINS, audited, httpAs, login, startGuarded, USERS } from "./support.ts";
import { startWithTls, tunnelTo } from "./tls-support.ts";

const SALES = { group: "sales", allow: ["send", "receive"], on: ["queue:orders", "topic:prices"] };

async function logIn(broker, credentials, headers = {}) {
  const answer = await http(broker, "POST session", { body: JSON.stringify(credentials), headers });
  const [setCookie = ""] = answer.headers["set-cookie"] ?? [];
  const cookie = setCookie.split(";")[0];
  const call = (line, more = {}) => http(broker, line, { headers: { cookie, ...more } });
  return { ...answer, setCookie, cookie, call, statusNow: async () => (await call("GET session")).status };
}

test("a login gives a cookie that scripts cannot read, and that stands for the user", async () => {
  const vhosts = { staging: { permissions: [{ user: "alice", allow: "manage", on: "#" }] }, secret: {} };
  const broker = await startGuarded([SALES], { name: "paris", vhosts });

  const alice = await logIn(broker, login("alice"));

  expect(alice.setCookie).toMatch(
    new RegExp(`^posthorn-session-${broker.port}=[\\w-]{43}; HttpOnly; SameSite=Strict$`),
  );
  expect(alice.body).toEqual({
    user: "alice",
    groups: ["sales"],
    needsLogin: true,
    managesBroker: false,
    vhosts: [
      { name: "/", manages: false },
      { name: "staging", manages: true },
    ],
    brokerName: "paris",
    version: expect.any(String),
  });
  expect((await alice.call("GET session")).body).toEqual(alice.body);
  expect((await alice.call("POST queues/orders/messages")).status).toBe(200);
  expect((await alice.call("GET queues/orders/messages")).body.items[0].headers.user).toBe("alice");
  expect((await alice.call("GET users")).status).toBe(403);
});

test("the cookie is Secure over TLS, be it the broker's or a proxy's", async () => {
  const direct = await logIn(await tunnelTo(await startWithTls({}, { users: USERS })), login("alice"));
  const proxied = await logIn(await startGuarded(), login("alice"), { host: "localhost", origin: "https://localhost" });

  expect(direct.setCookie).toContain("; Secure");
  expect(proxied.setCookie).toMatch(/^posthorn-session=.*; Secure/);
});

test("two brokers on one host keep their cookies apart, and a page on another port can use neither", async () => {
  const [first, second] = [await startGuarded(), await startGuarded()];
  const [alice, bob] = [await logIn(first, login("alice")), await logIn(second, login("bob"))];
  const both = { cookie: `${alice.cookie}; junk; ${bob.cookie}` };

  expect((await alice.call("GET session", both)).body.user).toBe("alice");
  expect((await bob.call("GET session", both)).body.user).toBe("bob");
  expect((await alice.call("DELETE session", { origin: `http://127.0.0.1:${second.port}` })).status).toBe(403);
  expect((await alice.call("GET session", { "sec-fetch-site": "same-site" })).status).toBe(403);
});

test("a wrong password is refused and audited, and only the console is spared the challenge", async () => {
  const broker = await startGuarded();

  const plain = await logIn(broker, { user: "alice", password: "guess" });
  const fromConsole = await http(broker, "GET session", { headers: { "x-requested-with": "posthorn" } });

  expect(plain).toMatchObject({ status: 401, setCookie: "", headers: { "www-authenticate": expect.any(String) } });
  expect(fromConsole.status).toBe(401);
  expect(fromConsole.headers).not.toHaveProperty("www-authenticate");
  expect(audited(broker)[0]).toMatchObject({ event: "login-refused", user: "alice", protocol: "http" });
});

test("asking whether a login is needed is no failed login, though a guess there is", async () => {
  // The clock stands still, so an answer that was slowed down would never come.
  const broker = await startGuarded([], { clock: new FakeClock() });

  for (let count = 0; count < 25; count++) expect((await http(broker, "GET session")).status).toBe(401);
  expect(audited(broker)).toEqual([]);

  await httpAs(broker, { user: "alice", password: "guess" }, "GET session");
  await http(broker, "GET queues");
  expect(audited(broker).map(({ reason }) => reason)).toEqual(["the password is wrong", "it gave no login"]);
});

test.each([
  ["session?password=secret", "{}", 400],
  ["session", "user=alice&password=secret", 400],
  ["session", '{"user":"alice"}', 400],
  ["session", JSON.stringify({ password: "x".repeat(70_000) }), 413],
])("a login that is malformed is refused (%#)", async (target, body, status) => {
  expect((await http(await startGuarded(), `POST ${target}`, { body })).status).toBe(status);
});

test("logging out ends that session and its streams, and no other", async () => {
  const broker = await startGuarded([SALES]);
  const [here, elsewhere] = [await logIn(broker, login("alice")), await logIn(broker, login("alice"))];
  const stream = await openStream(broker, "GET topics/prices/stream", { headers: { cookie: here.cookie } });

  const { headers } = await here.call("DELETE session");

  expect(headers["set-cookie"][0]).toContain("Max-Age=0");
  expect(await stream.ends.next()).toMatchObject({ status: 401 });
  expect([await here.statusNow(), await elsewhere.statusNow()]).toEqual([401, 200]);
});

test("changed permissions count at once, and a changed password ends the session for good", async () => {
  const broker = await startGuarded([SALES]);
  const alice = await logIn(broker, login("alice"));
  const actions = async () => (await alice.call("GET session/permissions?destination=queue:orders&vhost=/")).body;
  const apply = (users, permissions) =>
    broker.reconfigure({ listen: [{ port: 0 }], store: "memory", users, permissions: [ADMINS, ...permissions] });
  expect(await actions()).toEqual({ actions: ["send", "receive", "browse"] });

  await apply(USERS, [{ ...SALES, allow: "browse" }]);
  expect(await actions()).toEqual({ actions: ["browse"] });
  expect((await alice.call("POST queues/orders/messages")).status).toBe(403);

  await apply({ ...USERS, alice: { password: "new" } }, []);
  await apply(USERS, []);
  expect(await alice.statusNow()).toBe(401);
  const revoked = audited(broker).filter(({ event }) => event === "revoked");
  expect(revoked).toMatchObject([{ user: "alice", reason: "its user has changed" }]);
});

test("deleting a user ends the session", async () => {
  const broker = await startGuarded();
  await httpAs(broker, login("root"), "POST users/carol", { body: JSON.stringify({ password: "carol-secret" }) });
  const carol = await logIn(broker, login("carol"));
  expect(carol.body).toMatchObject({ user: "carol", vhosts: [] });

  await httpAs(broker, login("root"), "DELETE users/carol");

  expect(await carol.statusNow()).toBe(401);
});

test("a session ends with its token, and otherwise after its own life", async () => {
  const [clock, issuer] = [new FakeClock(), await startIssuer()];
  const broker = await startGuarded([], { clock, authentication: { jwt: issuer.settings } });
  const carol = await logIn(broker, { password: await issuer.token({ sub: "carol", exp: inSeconds(60) }) });
  const alice = await logIn(broker, login("alice"));
  expect(carol.body.user).toBe("carol");

  clock.jump(KEPT_LOGIN_LIFE_MS - 1);
  expect([await carol.statusNow(), await alice.statusNow()]).toEqual([401, 200]);
  clock.jump(1);
  expect(await alice.statusNow()).toBe(401);
});

test("one login too many ends that user's oldest, and nobody else's", async () => {
  const broker = await startGuarded();
  const sessions = [await logIn(broker, login("bob"))];
  for (let count = 0; count <= MAX_KEPT_LOGINS_PER_USER; count++) sessions.push(await logIn(broker, login("alice")));

  expect(await Promise.all(sessions.slice(0, 3).map((session) => session.statusNow()))).toEqual([200, 401, 200]);
});

test("a cookie that has ended is not taken for an anonymous client", async () => {
  const broker = await startGuarded([], { allowAnonymous: true });

  const stale = await http(broker, "GET session", { headers: { cookie: `posthorn-session-${broker.port}=old` } });

  expect(stale).toMatchObject({ status: 401, headers: { "set-cookie": [expect.stringContaining("Max-Age=0")] } });
  expect((await http(broker, "GET session")).body).toMatchObject({ user: null, needsLogin: true, vhosts: [] });
});

test("a broker with no users needs no login, and gives no ticket", async () => {
  await using broker = await startTestBroker();

  const visitor = await logIn(broker, login("anyone"));

  expect(visitor.cookie).toMatch(/=$/);
  expect(visitor.body).toMatchObject({ user: null, needsLogin: false, managesBroker: true });
  expect((await visitor.call("GET session/permissions?destination=orders")).body.actions).toContain("manage");
  expect((await visitor.call("GET session/permissions?destination=orders&vhost=none")).status).toBe(404);
});

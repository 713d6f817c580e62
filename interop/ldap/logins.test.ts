import { once } from "node:events";
import { connect, createServer } from "node:net";
import { pipeline } from "node:stream";
import { Attribute, Change } from "ldapts";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { connectMqtt } from "../../test/mqtt/clients.ts";
import { DOORS } from "../../test/security/doors.ts";
import { audited, httpAs, login, startGuarded } from "../../test/security/support.ts";
import { FakeClock } from "../../test/support/fake-clock.ts";
import { RecordingLogger } from "../../test/support/recording-logger.ts";
import { GROUPS, PEOPLE, SEARCHER, startSlapd } from "./slapd.ts";

const slapd = await startSlapd();
afterAll(slapd.stop);

const AWKWARD = "#Zoë (R&D), a*b\\c+$&{dn}";
const dnOf = (uid) => `uid=${Buffer.from(uid).toString("hex").replace(/../g, "\\$&")},${PEOPLE}`;
const addPerson = (uid) =>
  slapd.admin.add(dnOf(uid), {
    objectClass: "inetOrgPerson",
    cn: "Somebody",
    sn: "Else",
    userPassword: login(uid).password,
  });
for (const uid of ["carol", "dave", "erin", "root", AWKWARD]) await addPerson(uid);
await slapd.admin.add(`cn=Ventes\\, é,${GROUPS}`, {
  objectClass: "groupOfNames",
  member: ["carol", AWKWARD].map(dnOf),
});

const SEARCHING = { ...SEARCHER, userBase: PEOPLE };
const TEMPLATE = { userDn: `uid={user},${PEOPLE}` };
const WAYS = [
  ["a search, and memberOf", SEARCHING],
  ["a search for the user and for groups", { ...SEARCHING, groupBase: GROUPS }],
  ["a template, and memberOf", TEMPLATE],
  ["a template, and searches as the user", { ...TEMPLATE, userBase: PEOPLE, groupBase: GROUPS }],
];

async function start(ldap, config = {}) {
  const logger = new RecordingLogger();
  const permissions = [{ group: "Ventes, é", allow: "send", on: "topic:sales" }];
  const authentication = { ldap: { url: slapd.url, ...ldap } };
  return { ...(await startGuarded(permissions, { authentication, logger, ...config })), logged: logger.lines };
}

async function statusOf(broker, { user, password }, topic = "sales") {
  const authorization = `Basic ${Buffer.from(`${user}:${password}`).toString("base64")}`;
  const request = { body: "x", headers: { authorization, "content-type": "text/plain" } };
  return (await httpAs(broker, {}, `POST topics/${topic}/messages`, request)).status;
}

/** Stands where the directory would, and does `serve` with each connection. */
async function standIn(serve) {
  const sockets = [];
  const server = createServer((socket) => {
    sockets.push(socket.on("error", () => {}));
    serve(socket);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return { url: `ldap://127.0.0.1:${server.address().port}`, sockets };
}
const passOn = (socket) => pipeline(socket, connect(new URL(slapd.url).port, "127.0.0.1"), socket, () => {});

test.each(DOORS)("a user of the directory logs in over $name", async (door) => {
  const broker = await start(SEARCHING);

  await (await door.enter(broker, login("carol"))).send("sales", "hello");

  await expect(door.enter(broker, { user: "carol", password: "wrong" })).rejects.toThrow();
});

test.each(WAYS)("%s give the directory's own name and groups", async (_way, ldap) => {
  const broker = await start(ldap);

  expect(await statusOf(broker, login("carol"))).toBe(200);
  expect(await statusOf(broker, login(AWKWARD))).toBe(200);
  expect(await statusOf(broker, { ...login("dave"), user: " DAVE " })).toBe(403);
  expect(audited(broker).at(-1).user).toBe("dave");
});

test.each(WAYS)("with %s, a name is only text and an empty password is none", async (_way, ldap) => {
  const broker = await start(ldap);
  const { password } = login("carol");

  for (const user of ["*", "car*", "carol)(uid=*", "carol,ou=people", "\\63arol", "carol\0x", "nobody", " "]) {
    expect(await statusOf(broker, { user, password }), user).toBe(401);
  }
  expect(await statusOf(broker, { user: "carol", password: "" })).toBe(401);
  expect(await statusOf(broker, { user: "carol", password: "wrong" })).toBe(401);
  expect(JSON.stringify(broker.logged)).not.toContain("-secret");
});

test("another spelling does not make the directory's root the broker's, and nor does a loose filter pick a user", async () => {
  expect(await statusOf(await start(SEARCHING), { ...login("root"), user: "ROOT" })).toBe(401);

  const loose = await start({ ...SEARCHING, userFilter: "(|(uid={user})(sn=Else))" });

  expect(await statusOf(loose, login("carol"))).toBe(401);
  expect(audited(loose).at(-1).reason).toContain("several entries");
});

test.each([
  ["ldaps", { url: slapd.secureUrl }],
  ["StartTLS", { startTls: true }],
])("%s works, with a trusted authority only", async (_name, tls) => {
  expect(await statusOf(await start({ ...SEARCHING, ...tls, ca: slapd.ca }), login("carol"))).toBe(200);

  const untrusting = await start({ ...SEARCHING, ...tls });

  expect(await statusOf(untrusting, login("carol"))).toBe(503);
  expect(JSON.stringify(untrusting.logged)).toContain("certificate");
});

test("with StartTLS no password crosses in the clear", async () => {
  const seen = [];
  const { url } = await standIn((socket) => passOn(socket.on("data", (chunk) => seen.push(chunk))));

  expect(await statusOf(await start({ ...SEARCHING, url, startTls: true, ca: slapd.ca }), login("carol"))).toBe(200);
  expect(String(Buffer.concat(seen))).not.toContain("-secret");
  expect(await statusOf(await start({ ...SEARCHING, url }), login("carol"))).toBe(200);
  expect(String(Buffer.concat(seen))).toContain("carol-secret");
});

test("a changed password counts once the cache has run out, and a live connection stays", async () => {
  const clock = new FakeClock();
  const broker = await start({ ...SEARCHING, cache: "10s" }, { clock, permissions: [{ allow: "send", on: "#" }] });
  const client = await connectMqtt(broker, { username: "erin", password: "erin-secret" });
  const modification = new Attribute({ type: "userPassword", values: ["changed"] });
  await slapd.admin.modify(dnOf("erin"), new Change({ operation: "replace", modification }));

  expect(await statusOf(broker, login("erin"))).toBe(200);
  clock.advance(11_000);

  expect(await statusOf(broker, login("erin"))).toBe(401);
  expect(await statusOf(broker, { user: "erin", password: "changed" })).toBe(200);
  await client.publishAsync("sales", "still here", { qos: 1 });
});

test("a crowd is checked a few at a time, and a fleet with one login asks once", async () => {
  const names = Array.from({ length: 30 }, (_, index) => `crowd${index}`);
  for (const name of names) await addPerson(name);
  let answering = 0;
  let most = 0;
  const { url, sockets } = await standIn((socket) => {
    most = Math.max(most, ++answering);
    setTimeout(() => {
      answering--;
      passOn(socket);
    }, 20);
  });
  const broker = await start({ ...SEARCHING, url, connections: 3 });

  const statuses = await Promise.all(
    [...names, ...Array(30).fill("dave")].map((name) => statusOf(broker, login(name))),
  );

  expect(new Set(statuses)).toEqual(new Set([403]));
  expect(most).toBeLessThanOrEqual(3);
  expect(sockets).toHaveLength(31);
});

test.each([
  ["is silent", (socket) => socket.resume(), {}],
  ["is silent about StartTLS", (socket) => socket.resume(), { startTls: true }],
  ["hangs up", (socket) => socket.destroy(), {}],
  ["is a web server", (socket) => socket.resume().write("HTTP/1.1 400 Bad Request\r\n\r\n"), {}],
  ["refuses the searcher", passOn, { bindPassword: "wrong-secret" }],
  ["is given a broken filter", passOn, { userFilter: "(uid {user})" }],
])("if the directory %s, its users are told to try again, and others get in", async (_name, serve, ldap) => {
  const { url, sockets } = await standIn(serve);
  const broker = await start({ ...SEARCHING, url, timeout: "300ms", ...ldap });

  expect(await statusOf(broker, login("carol"))).toBe(503);
  expect(await statusOf(broker, login("root"))).toBe(200);

  await Promise.all(sockets.map((socket) => socket.closed || new Promise((gone) => socket.once("close", gone))));
  expect(broker.logged.map(({ message }) => message)).toContain("A source of logins failed");
  expect(JSON.stringify(broker.logged)).not.toMatch(/-secret|carol/);
});

test.each([
  [{}, "needs userBase or userDn"],
  [{ userDn: "{user}" }, "must be a name with {user} in it"],
  [{ userDn: "{user}@example.com" }, "needs userBase"],
  [{ userBase: PEOPLE, bindDn: "cn=admin" }, "needs bindPassword"],
  [{ ...SEARCHING, userFilter: "(uid=carol)" }, "with {user} in it"],
  [{ ...SEARCHING, ca: slapd.ca }, "needs ldaps:// or startTls"],
  [{ ...SEARCHING, url: "ldap://me:secret@127.0.0.1" }, "with no login"],
])("mistaken settings stop the start (%#)", async (ldap, cause) => {
  await expect(start(ldap)).rejects.toThrow(cause);
});

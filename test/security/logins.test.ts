import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { connect } from "../../src/client/index.ts";
import { startBroker } from "../../src/index.ts";
import { FakeClock, runProgram, spawnBroker } from "../support/index.ts";
import { scratchPath } from "../support/scratch-directory.ts";
import { ADMINS, audited, clientAs, httpAs, login, startGuarded, USERS, urlFor } from "./support.ts";

const ORDERS = { allow: ["send", "receive"], on: "orders" };

test("a hash from hash-password, in the file, lets its password in and no other", async () => {
  const directory = scratchPath();
  const { stdout } = await runProgram(["hash-password"], { input: "pass wörd\r\n" });
  const config = join(directory, "posthorn.yaml");
  const rules = `permissions: [${JSON.stringify(ADMINS)}]`;
  writeFileSync(
    config,
    `users:\n  root:\n    groups: [admins]\n    password: ${stdout}${rules}\naudit: { file: audit.log }`,
  );
  await using broker = await spawnBroker({ args: ["--config", config, "--store", "memory"] });
  const list = (password) => runProgram(["queues", "list", "--url", urlFor(broker, { user: "root", password })]);

  expect((await list("pass wörd")).status).toBe(0);
  expect(await list(stdout.trim())).toMatchObject({ status: 1, stderr: expect.stringContaining("password is wrong") });

  await expect.poll(() => readFileSync(join(directory, "audit.log"), "utf8")).toContain('"event":"login-refused"');
});

test.each([
  [{ users: { a: { password: "$scrypt$ln=15,r=8,p=1$abc" } } }, /users\.a\.password looks like a hash/],
  [{ users: { a: { password: `$scrypt$ln=30,r=8,p=1$${"A".repeat(22)}$${"A".repeat(43)}` } } }, /256 MiB/],
  [{ permissions: [{ allow: "send", on: "a.{usr}" }] }, /"\{usr\}" is neither/],
  [{ permissions: [{ allow: ["sned"], on: "a" }] }, /permissions\[0\]\.allow/],
  [{ permissions: [{ allow: "send" }] }, /permissions\[0\]\.on/],
  [{ authentication: { order: ["plugins"] } }, /names plugins, which is not set up/],
  [{ plugins: ["./missing.js"] }, /"\.\/missing\.js" cannot be loaded/],
  [{ plugins: [{ authorise() {} }] }, /one of: setup, authenticate, authorize/],
  [{ audit: { file: "." } }, /audit\.file/],
])("%j is refused with its cause", async (config, cause) => {
  await expect(startBroker({ store: "memory", ...config })).rejects.toThrow(cause);
});

test("HTTP asks for a login with 401, and health checks need none", async () => {
  const broker = await startGuarded();

  expect(await httpAs(broker, {}, "GET queues")).toMatchObject({
    status: 401,
    headers: { "www-authenticate": expect.stringMatching(/^Basic/) },
  });
  expect((await httpAs(broker, {}, "GET /health/ready")).status).toBe(200);
});

test("beside users, an anonymous client has its group's permissions, but never manages", async () => {
  const broker = await startGuarded([{ group: "anonymous", allow: "manage", on: "#" }, ORDERS], {
    allowAnonymous: true,
  });

  expect((await httpAs(broker, {}, "POST queues/public/messages")).status).toBe(200);
  expect((await httpAs(broker, {}, "POST queues/public/purge")).status).toBe(403);
  expect((await httpAs(broker, { user: "alice", password: "wrong" }, "POST queues/orders/messages")).status).toBe(401);
});

test("the program that embeds the broker needs no login", async () => {
  const broker = await startGuarded();
  await using client = await connect(broker);

  await client.queue("anything").send("x");

  expect((await client.queue("anything").receive()).body).toBe("x");
});

test("after three failures, attempts at that user take turns, and other users are not held up", async () => {
  const clock = new FakeClock();
  const tried = [];
  const plugins = [{ authenticate: ({ password }) => void tried.push(password) }];
  const broker = await startGuarded([], { clock, plugins });
  const attempt = async (user, password) => (await httpAs(broker, { user, password }, "GET queues")).status;
  for (const guess of ["1", "2", "3"]) expect(await attempt("root", guess)).toBe(401);

  const waiting = [attempt("root", "4"), attempt("root", "5")];
  expect(await attempt("alice", "alice-secret")).toBe(200);
  expect(tried).toEqual(["1", "2", "3", "alice-secret"]);
  clock.advance(250);
  await Promise.race(waiting);
  expect(tried).toHaveLength(5);
  clock.advance(250);
  expect(await Promise.all(waiting)).toEqual([401, 401]);

  clock.advance(1000);
  expect(await attempt("root", "root-secret")).toBe(200);
});

test("sources are tried in the configured order, and the first that knows the user decides", async () => {
  const plugins = [{ authenticate: ({ user, password }) => (password === "open" ? { user } : undefined) }];
  const statusWith = async (order, user) => {
    const broker = await startGuarded([], { plugins, authentication: { order } });
    return (await httpAs(broker, { user, password: "open" }, "GET queues")).status;
  };

  expect(await statusWith(["plugins", "users"], "alice")).toBe(200);
  expect(await statusWith(["users", "plugins"], "alice")).toBe(401);
  expect(await statusWith(["users", "plugins"], "carol")).toBe(200);
  expect(await statusWith(["users"], "carol")).toBe(401);
});

test("a user's connections are limited, and one that closes makes room", async () => {
  const users = { ...USERS, bob: { ...USERS.bob, limits: { connections: "unlimited" } } };
  const broker = await startGuarded([ORDERS], { users, limits: { perUser: { connections: 1 } } });
  const first = await clientAs(broker, "alice");

  await expect(clientAs(broker, "alice")).rejects.toThrow("may have 1 connections");
  await Promise.all([clientAs(broker, "bob"), clientAs(broker, "bob")]);
  await first.close();

  await (await clientAs(broker, "alice")).queue("orders").send("x");
  expect(audited(broker)).toMatchObject([{ user: "alice", attempt: "have more than 1 connections" }]);
});

test("a user's sends wait for the rate, over all connections and in transactions, and nobody else's do", async () => {
  const clock = new FakeClock();
  const users = { ...USERS, alice: { ...USERS.alice, limits: { sendRate: 10 } } };
  const broker = await startGuarded([ORDERS], { users, clock });
  const [one, other, bob] = await Promise.all(["alice", "alice", "bob"].map((user) => clientAs(broker, user)));
  const depth = async () => (await httpAs(broker, login("root"), "GET queues/orders")).body.ready;
  const sendTen = (client) => Promise.all(Array.from({ length: 10 }, () => client.queue("orders").send("x")));

  await sendTen(one);
  const held = sendTen(other);
  await sendTen(bob);
  expect(await depth()).toBe(20);
  clock.advance(500);
  await expect.poll(depth).toBe(25);
  clock.advance(500);
  await held;

  let sent;
  const hasSent = new Promise((resolve) => (sent = resolve));
  const commit = one.transaction(async (transaction) => sent(await sendTen(transaction)));
  await hasSent;
  expect(await depth()).toBe(30);
  clock.advance(1100);
  await commit;
  expect(await depth()).toBe(40);
});

import { expect, test } from "vitest";
import { DOORS } from "../security/doors.ts";
import { ADMINS, audited, httpAs, login, startGuarded, urlFor } from "../security/support.ts";
import { exportLines, importLines } from "../store/support.ts";
import { runProgram } from "../support/index.ts";
import { scratchPath } from "../support/scratch-directory.ts";

const [door] = DOORS;
const SALES = { group: "sales", allow: ["send", "receive"], on: "topic:orders.#" };
const asRoot = (broker, line, fields?) =>
  httpAs(broker, login("root"), line, { body: fields && JSON.stringify(fields) });
const addCarol = (broker) => asRoot(broker, "POST users/carol", { password: "carol-secret", groups: ["sales"] });

test("a user that is made through the API lasts through a restart and an export, and its password is never shown", async () => {
  const [data, copy] = [scratchPath(), scratchPath()];
  const before = await startGuarded([SALES], { data });
  const answers = [await addCarol(before), await asRoot(before, "GET users"), await asRoot(before, "GET audit")];
  await asRoot(before, "POST queues/held/messages");
  await asRoot(before, "POST queues/held/pause");
  await before.close();
  const lines = await exportLines(data);
  await importLines(copy, lines);

  const after = await startGuarded([SALES], { data: copy });

  await (await door.enter(after, login("carol"))).send("orders.new", "x");
  expect((await asRoot(after, "GET queues/held")).body.paused).toBe(true);
  expect(answers[1].body.items.map(({ name, configured }) => [name, configured])).toContainEqual(["carol", false]);
  expect(answers[2].body.items).toMatchObject([{ operation: "users.create", input: expect.stringContaining("carol") }]);
  expect(JSON.stringify([answers, before.logged])).not.toMatch(/-secret|scrypt/);
  expect(JSON.stringify(lines)).not.toContain("-secret");
});

test.for([
  ["deleting it", "DELETE users/carol", undefined],
  ["a new password", "PATCH users/carol", { password: "other" }],
  ["leaving its group", "PATCH users/carol", { groups: [] }],
])("%s takes effect on a user's live connection", async ([, line, fields]) => {
  const broker = await startGuarded([SALES]);
  await addCarol(broker);
  const [carol, alice] = await Promise.all(["carol", "alice"].map((user) => door.enter(broker, login(user))));
  const [, orders] = await Promise.all([carol.subscribe("orders.#"), alice.subscribe("orders.#")]);

  await asRoot(broker, line, fields);

  await carol.ended;
  await alice.send("orders.new", "still here");
  expect((await orders.next()).text).toBe("still here");
});

test("the first user must be able to manage, and nobody can end their own right to", async () => {
  const broker = await startGuarded([], { users: {} });
  const create = (groups) =>
    runProgram(["users", "create", "root", "--groups", groups, "--url", broker.url], { input: "root-secret\n" });

  expect(await create("sales")).toMatchObject({ status: 1, stderr: expect.stringContaining(ADMINS.group) });
  expect((await create("sales,admins")).status).toBe(0);

  expect((await httpAs(broker, {}, "GET users")).status).toBe(401);
  expect((await asRoot(broker, "DELETE users/root")).status).toBe(409);
  expect((await asRoot(broker, "PATCH users/root", { groups: ["sales"] })).status).toBe(409);
  const url = urlFor(broker, login("root"));
  expect((await runProgram(["users", "create", "lamp", "--no-password", "--json", "--url", url])).stdout).toContain(
    '"hasPassword": false',
  );
}, 60_000);

test("a user of the file is not changed through the API, and a password is not taken from an address", async () => {
  const broker = await startGuarded();

  expect((await asRoot(broker, "PATCH users/alice", { groups: ["admins"] })).status).toBe(409);
  expect((await asRoot(broker, "POST users/carol?password=x")).body).toMatchObject({ status: 400, field: "password" });
  expect((await httpAs(broker, login("alice"), "POST users/carol")).status).toBe(403);
  expect(audited(broker).map(({ event, outcome }) => outcome ?? event)).toEqual(["IN_USE", "refused"]);
});

test("it says whether a user may do something, and by which rule", async () => {
  const broker = await startGuarded([SALES]);
  const check = async (path) => (await asRoot(broker, `GET permissions/${path}`)).body;

  expect(await check("alice/browse/topic:orders.*")).toMatchObject({ allowed: true, rule: 2 });
  expect(await check("alice/create/topic:orders.new")).toMatchObject({ allowed: false, rule: null });
  expect(await check("guest/send/topic:orders?groups=sales")).toMatchObject({ allowed: true });
  expect((await asRoot(broker, "GET permissions")).body.items[1]).toEqual({
    ...SALES,
    rule: 2,
    user: [],
    group: ["sales"],
    on: [SALES.on],
  });
});

import { describe, expect, test } from "vitest";
import { FakeClock } from "../support/index.ts";
import { DOORS } from "./doors.ts";
import { audited, login, startGuarded } from "./support.ts";

const RULES = [
  { group: "sales", allow: ["send", "receive"], on: "topic:orders.#" },
  { allow: ["send", "receive"], on: "topic:home.{user}.#" },
  { user: "alice", allow: "receive", on: "topic:news.*" },
];
const [listener] = DOORS;

describe.for(DOORS)("$name", (door) => {
  test("a wrong password, an unknown user and no login are refused, and the password is not logged", async () => {
    const broker = await startGuarded(RULES);

    await expect(door.enter(broker, { user: "alice", password: "bob-secret" })).rejects.toThrow();
    await expect(door.enter(broker, { user: "mallory", password: "bob-secret" })).rejects.toThrow();
    await expect(door.enter(broker, {})).rejects.toThrow();

    expect(audited(broker).map(({ event, user, reason }) => [event, user, reason])).toEqual([
      ["login-refused", "alice", "the password is wrong"],
      ["login-refused", undefined, "no source knows the user"],
      ["login-refused", undefined, "it gave no login"],
    ]);
    expect(JSON.stringify(broker.logged)).not.toContain("secret");
  });

  test("a user sends where a rule allows it and nowhere else, and the message says who it was", async () => {
    const broker = await startGuarded(RULES);
    const heard = await (await listener.enter(broker, login("root"))).subscribe("#");
    const send = async (topic, more) => (await door.enter(broker, login("alice"))).send(topic, topic, more);

    for (const topic of ["payroll", "home.bob.mail", "news.today"]) await expect(send(topic)).rejects.toThrow();
    await send("orders.new", { claim: "root" });
    await send("home.alice.mail");

    expect(await heard.take(2)).toEqual([
      { text: "orders.new", user: "alice" },
      { text: "home.alice.mail", user: "alice" },
    ]);
    expect(audited(broker)[0]).toMatchObject({ event: "refused", user: "alice", attempt: 'send to "topic:payroll"' });
    expect(audited(broker)).toHaveLength(3);
  });
});

describe.for(DOORS)("$name", (door) => {
  test("a pattern is allowed only if all that it could match is", async () => {
    const broker = await startGuarded(RULES);
    const subscribe = async (pattern) => (await door.enter(broker, login("alice"))).subscribe(pattern);

    for (const pattern of ["#", "*.new", "home.*.mail", "news.#", "payroll"]) {
      await expect(subscribe(pattern), pattern).rejects.toThrow();
    }
    const inboxes = await Promise.all(["orders.*.paris", "home.alice.#", "news.*"].map(subscribe));
    const root = await listener.enter(broker, login("root"));
    for (const topic of ["orders.new.paris", "home.alice.mail", "news.today"]) await root.send(topic, "hello");

    for (const inbox of inboxes) expect(await inbox.next()).toEqual({ text: "hello", user: "root" });
    expect(audited(broker)).toHaveLength(5);
  });

  test("a reply cannot be pointed where the sender could not send", async () => {
    const broker = await startGuarded(RULES);
    const ask = async (replyTo) => (await door.enter(broker, login("alice"))).send("orders.quote", "?", { replyTo });

    await expect(ask("payroll")).rejects.toThrow();
    await ask("home.alice.replies");

    expect(audited(broker)).toMatchObject([{ attempt: expect.stringMatching(/payroll", which the message names/) }]);
  });

  test("the connection ends when the login does", async () => {
    const clock = new FakeClock();
    const expiresAt = clock.now() + 5000;
    const authenticate = ({ user }) => ({ user, groups: ["sales"], expiresAt });
    const broker = await startGuarded(RULES, { clock, plugins: [{ authenticate }] });
    const client = await door.enter(broker, login("carol"));
    await client.subscribe("orders.#");

    clock.advance(4999);
    expect(audited(broker)).toEqual([]);
    clock.advance(1);

    await client.ended;
    expect(audited(broker)).toMatchObject([{ event: "revoked", user: "carol", reason: "it has expired" }]);
  });

  test("a permission that is taken away stops a live connection's deliveries and sends", async () => {
    let host;
    let isRevoked = false;
    const plugin = {
      setup: (given) => {
        host = given;
      },
      authorize: ({ user, destination }) =>
        isRevoked && user === "bob" && /^topic:orders/.test(destination) ? false : undefined,
    };
    const broker = await startGuarded(RULES, { plugins: [plugin] });
    const [reader, writer, root] = await Promise.all(
      ["bob", "bob", "root"].map((user) => door.enter(broker, login(user))),
    );
    const orders = await reader.subscribe("orders.#");
    await writer.send("orders.new", "before");
    expect((await orders.next()).text).toBe("before");

    isRevoked = true;
    host.recheck();
    await root.send("orders.new", "after");

    await expect(writer.send("orders.new", "refused")).rejects.toThrow();
    // Either the reader is told, or it stays and a later message overtakes the one that it may not have.
    const later = reader.subscribe("home.bob.#").then(async (home) => {
      await root.send("home.bob.mail", "later");
      return home.next();
    });
    await Promise.race([later.catch(() => {}), reader.ended]);
    expect(orders.items.map(({ text }) => text)).not.toContain("after");
  });
});

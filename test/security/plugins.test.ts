import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { connect } from "../../src/client/index.ts";
import { RecordingLogger, spawnBroker } from "../support/index.ts";
import { scratchPath } from "../support/scratch-directory.ts";
import { httpAs, login, startGuarded, urlFor } from "./support.ts";

test("a module named in the file lets users in, and decides what they may do", async () => {
  const directory = scratchPath();
  const plugin = `export default {
    authenticate: async ({ user, password }) => password === user + "!" && { user, groups: ["staff"] },
    authorize: ({ user, groups, action, destination }) => groups.includes("staff") && destination === "queue:" + user,
  };`;
  writeFileSync(join(directory, "gate.mjs"), plugin);
  writeFileSync(join(directory, "posthorn.yaml"), "plugins: [./gate.mjs]");
  await using broker = await spawnBroker({ args: ["--config", join(directory, "posthorn.yaml"), "--store", "memory"] });
  const send = async (password, queue) =>
    (await httpAs(broker, { user: "ann", password }, `POST queues/${queue}/messages`)).status;

  expect([await send("ann!", "ann"), await send("ann!", "ben"), await send("no", "ann")]).toEqual([200, 403, 401]);
});

test("a send can be changed or refused, and a delivery changed for its consumer alone", async () => {
  const plugin = {
    onSend(message) {
      if (message.body === "rude") throw new Error("Mind your language.");
      message.setProperty("length", message.body.length);
      message.setProperty("secret", undefined);
    },
    onDeliver: (message, { user }) => message.setProperty(`for ${user}`, message.properties.length + 1),
  };
  const broker = await startGuarded([{ allow: ["send", "receive"], on: "topic:chat" }], { plugins: [plugin] });
  await using alice = await connect(urlFor(broker, login("alice")));
  await using bob = await connect(urlFor(broker, login("bob")));
  const subscriptions = [await alice.topic("chat").subscribe(), await bob.topic("chat").subscribe()];

  await expect(alice.topic("chat").publish("rude")).rejects.toThrow("Mind your language.");
  await alice.topic("chat").publish("hello", { properties: { secret: "x" } });

  expect((await subscriptions[0].receive()).properties).toEqual({ length: 5, "for alice": 6 });
  expect((await subscriptions[1].receive()).properties).toEqual({ length: 5, "for bob": 6 });
});

test.for([
  ["throws", () => JSON.parse("")],
  ["is async", async () => true],
])("a plug-in that %s lets nothing through", async ([, hook]) => {
  const statusWith = async (plugin, user = "root") => {
    const broker = await startGuarded([], { plugins: [plugin], logger: new RecordingLogger() });
    return (await httpAs(broker, login(user), "POST queues/orders/messages")).status;
  };

  expect(await statusWith({ authorize: hook })).toBe(403);
  expect(await statusWith({ onSend: hook })).toBe(400);
  expect(await statusWith({ authenticate: hook }, "carol")).toBe(503);
});

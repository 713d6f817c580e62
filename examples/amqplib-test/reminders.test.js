import { startTestBroker } from "posthorn/testing";
import { afterEach, beforeEach, expect, test } from "vitest";
import { startReminders } from "./reminders.js";

let broker;
let app;

beforeEach(async () => {
  broker = await startTestBroker();
  app = await startReminders(broker.url);
});

afterEach(async () => {
  await app.stop();
  await broker.close();
});

test("the reminder goes out after an hour, and not before", async () => {
  await app.signUp("new@example.com");

  await broker.clock.advance("59m");
  await broker.idle({ on: "due" });
  expect(broker.sent("mail")).toEqual([]);

  await broker.clock.advance("1m");
  await broker.idle({ on: "due" });
  expect(broker.sent("mail")).toMatchObject([{ body: { to: "new@example.com" } }]);
});

test("a reminder outlives the program and the broker", async () => {
  await app.signUp("new@example.com");

  await app.stop();
  await broker.crash();
  app = await startReminders(broker.url);

  await broker.clock.advance("1h");
  await broker.idle({ on: "due" });
  expect(broker.sent("mail")).toHaveLength(1);
});

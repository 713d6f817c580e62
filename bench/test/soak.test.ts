import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { makeBody, numberOf } from "../soak/bodies.ts";
import { Account } from "../soak/ledger.ts";
import { judgeLevels } from "../soak/level.ts";

const STEADY = { residentMiB: 200, diskMB: 300, descriptors: 70, confirmP99Ms: 5, deliveryP99Ms: 5 };

function notLevel(changeAt) {
  const samples = Array.from({ length: 240 }, (_, i) => ({ ...STEADY, ...changeAt(i) }));
  return judgeLevels(samples).flatMap(({ title, isLevel }) => (isLevel ? [] : title));
}

test.each([
  ["residentMiB", 0.25, "memory"],
  ["diskMB", 1, "Data folder"],
  ["descriptors", 0.05, "descriptors"],
  ["confirmP99Ms", 0.1, "confirm"],
  ["deliveryP99Ms", 0.1, "delivery"],
])("the soak's rule fails %s that grows by %d a sample", (gauge, growth, title) => {
  expect(notLevel((i) => ({ [gauge]: STEADY[gauge] + growth * i }))).toEqual([expect.stringContaining(title)]);
});

test("the soak's rule passes a warm-up, a backlog's cycles and one stall", () => {
  const changeAt = (i) => ({
    residentMiB: 100 + 2 * Math.min(i, 50),
    diskMB: 100 + 20 * (i % 20),
    confirmP99Ms: i === 230 ? 900 : 5,
  });
  expect(notLevel(changeAt)).toEqual([]);
});

function accountWith(state) {
  const account = new Account("orders");
  account.send(7, 0);
  account.settle(7, state);
  return account;
}

test("the ledger is owed a confirmed message for ever, and a doubtful one once a consumer has failed it", () => {
  const [confirmed, doubtful, failed] = ["owed", "doubtful", "doubtful"].map(accountWith);
  failed.retry(7);
  for (const account of [confirmed, doubtful, failed]) account.forgetBefore(1);
  expect([confirmed.owed, doubtful.owed, failed.owed]).toEqual([1, 0, 1]);
  expect(doubtful.remembered).toBe(0);
});

test("the ledger takes one repeat for each drop, and nothing that was not sent", () => {
  const account = accountWith("owed");
  expect([account.accept(7), account.accept(7), account.accept(8)]).toEqual([true, false, false]);
  account.excuse(7, 0);
  expect([account.accept(7), account.accept(7)]).toEqual([true, false]);
  expect(account).toMatchObject({ arrived: 1, repeated: 1, unexpected: 3, owed: 0, remembered: 0 });
});

test("a body that is changed, cut short or another flow's has no number", () => {
  const body = makeBody("orders", 7, 100);
  const changed = body.map((byte, i) => (i === 99 ? ~byte : byte));
  const bodies = [body, changed, body.subarray(0, 99), makeBody("tasks", 7, 100)];
  expect(bodies.map((each) => numberOf("orders", each))).toEqual([7, undefined, undefined, undefined]);
});

test("a soak on every protocol finds the one message that was taken from it", { timeout: 180_000 }, async () => {
  const options = ["--minutes", "0.1", "--samples", ".cache/bench/soak-test.jsonl"];
  const soak = spawn("npm", ["run", "--silent", "soak", "--", ...options]);
  onTestFinished(() => void soak.kill());
  const ending = Promise.all([text(soak.stdout), once(soak, "exit")]);
  const url = await new Promise((resolve, reject) => {
    const lines = [];
    createInterface(soak.stderr)
      .on("line", (line) => (line.includes("Soaking") ? resolve(/http\S+/.exec(line)[0]) : lines.push(line)))
      .on("close", () => reject(new Error(lines.join("\n"))));
  });

  const post = async (path) => (await fetch(`${url}/api/v1/${path}`, { method: "POST" })).json();
  // This queue's producer never drops, so each of its messages is confirmed.
  const { messages } = await post("queues/mail/receive?wait=30s");
  await post(`leases/${messages[0].lease}/acknowledge`);

  const [report, [status]] = await ending;
  const failures = report.match(/^- (?!Not level).*/gm);
  expect(failures).toEqual(["- mail lost 1", expect.stringMatching(/^- mail counts \d+ in/)]);
  expect(status).toBe(1);
});

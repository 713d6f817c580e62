import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { runShop, SHOP_CONFIG } from "../../src/demo/shop.ts";
import { get, http, until } from "../admin/support.ts";
import { startTestBroker } from "../support/index.ts";
import { PROGRAM } from "../support/program.ts";
import { scratchPath } from "../support/scratch-directory.ts";

const listed = async (broker, list, field) => (await get(broker, list)).items.map((item) => item[field]);

test("the demo prints its address, fills with a shop's troubles, and leaves nothing behind", async () => {
  const cwd = scratchPath();
  const child = spawn(process.execPath, [PROGRAM, "demo"], { cwd, stdio: ["ignore", "pipe", "ignore"] });
  onTestFinished(() => void child.kill("SIGKILL"));
  const [line] = await once(child.stdout, "data");
  const broker = { port: Number(/http:\/\/127\.0\.0\.1:(\d+)\//.exec(String(line))[1]) };

  await until(async () => (await listed(broker, "dead-letters", "reason")).length === 3);

  expect((await listed(broker, "dead-letters", "reason")).sort()).toEqual(["expired", "max-deliveries", "rejected"]);
  expect(await listed(broker, "connections", "protocol")).toEqual(expect.arrayContaining(["amqp", "mqtt", "stomp"]));
  expect(await listed(broker, "scheduled", "destination")).toContain("queue:reports");
  expect((await get(broker, "queues/stock.updates")).counters.enqueued).toBeGreaterThan(0);
  expect(await get(broker, "queues/invoices")).toMatchObject({ unacknowledged: 5, counters: { acknowledged: 0 } });
  child.kill("SIGINT");
  expect(await once(child, "exit")).toEqual([0, null]);
  expect(readdirSync(cwd)).toEqual([]);
});

test("the shop's programs come back when a visitor closes their connections", async () => {
  await using broker = await startTestBroker(SHOP_CONFIG);
  const closing = new AbortController();
  const running = runShop({ host: "127.0.0.1", port: broker.port }, closing.signal);
  const connected = async () => (await get(broker, "connections")).items.filter((each) => each.protocol !== "http");
  await until(async () => (await connected()).length === 8);

  for (const { id } of await connected()) await http(broker, `DELETE connections/${id}`);

  expect(await connected()).toEqual([]);
  await until(async () => (await connected()).length === 8);
  closing.abort();
  await running;
});

import { readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { connect } from "../../src/client/index.ts";
import { SimulatedDisk } from "../../src/store/disk/simulated-disk.ts";
import { http } from "../admin/support.ts";
import { spawnBroker, startTestBroker } from "../support/index.ts";
import { scratch } from "./support.ts";

const BODY_BYTES = 100_000;
const COUNT = 3000;
const AT_ONCE = 50;

function configured(limits: object) {
  const path = scratch();
  writeFileSync(path("posthorn.json"), JSON.stringify({ limits }));
  return { data: path("data"), args: ["--config", path("posthorn.json")] };
}

/** Only Linux tells. */
function expectPeakMemoryBelow({ pid }, bytes: number) {
  if (process.platform !== "linux") return;
  const [, kibibytes] = /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"));
  expect(Number(kibibytes) * 1024).toBeLessThan(bytes);
}

test.each([true, false])(
  "a backlog of many times the memory limit, with persistent: %s, stays out of memory and all comes back",
  { timeout: 120_000 },
  async (persistent) => {
    const setup = configured({ memory: "16MB" });
    await using first = await spawnBroker(setup);
    await using producer = await connect(first.url, { reconnect: false });
    for (let from = 0; from < COUNT; from += AT_ONCE) {
      const bodies = Array.from({ length: AT_ONCE }, (_, index) => Buffer.alloc(BODY_BYTES, `${from + index},`));
      await Promise.all(bodies.map((body) => producer.queue("q").send(body, { persistent })));
      expect((await http(first, "GET /health/live")).status).toBe(200);
    }
    await producer.close();
    expectPeakMemoryBelow(first, COUNT * BODY_BYTES);

    if (persistent) await first.kill("SIGKILL");
    await using broker = persistent ? await spawnBroker(setup) : first;
    if (persistent) expect(broker.stderr()).toContain("Reading the journal");
    await using consumer = await connect(broker.url);
    let received = 0;
    for await (const message of consumer.queue("q").consume({ limit: COUNT })) {
      expect(Buffer.alloc(BODY_BYTES, `${received++},`).equals(message.body)).toBe(true);
      message.ack();
    }
    expect(received).toBe(COUNT);
    expectPeakMemoryBelow(broker, COUNT * BODY_BYTES);
  },
);

test("health checks pass during an alarm", async () => {
  const disk = new SimulatedDisk({ seed: 1, capacityBytes: 10e6 });
  await using broker = await startTestBroker({ disk, limits: { minFreeDisk: "20MB" } });
  expect(broker.logged.map(({ message }) => message)).toContain("Producers are being held back");
  expect((await http(broker, "GET /health/live")).status).toBe(200);
  expect((await http(broker, "GET /health/ready")).status).toBe(200);
});

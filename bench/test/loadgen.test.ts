import { spawn, spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { buildLoadgen } from "../run/loadgen.ts";
import { freeBasePort } from "../run/machine.ts";

const MOCK = fileURLToPath(new URL("mock-broker.js", import.meta.url));
const QUEUES = "--dest q%d --queues 60 --count 600 --window 2 --inflight 10";

let loadgen;
beforeAll(() => {
  loadgen = buildLoadgen();
});

async function runOnMock(options, settings = {}) {
  const folder = mkdtempSync(join(tmpdir(), "loadgen-"));
  const port = String(await freeBasePort());
  const env = { ...process.env, MOCK_REPORT: join(folder, "report.json"), ...settings };
  const mock = spawn(process.execPath, [MOCK, "--port", port], { env });
  onTestFinished(() => {
    mock.kill();
    rmSync(folder, { recursive: true });
  });
  const run = (more) => spawnSync(loadgen, ["stomp", "--port", port, "--timeout", "2", ...more.split(" ")]);
  await vi.waitFor(() => expect(run("--dest ready --count 0").status).toBe(0), 20_000);
  return JSON.parse(run(options).stdout);
}

test("each of many queues has its messages accounted for", async () => {
  expect(await runOnMock(`${QUEUES} --durable`)).toMatchObject({ ok: true, sent: 600, received: 600 });
});

test.each([
  ["lose", { lost: 60 }],
  ["duplicate", { duplicates: 60 }],
  ["reorder", { out_of_order: 60 }],
  ["misroute", { unexpected: 60, lost: 60 }],
])("a broker that should %s a message of each queue is found out", async (fault, counts) => {
  expect(await runOnMock(QUEUES, { MOCK_FAULT: fault })).toMatchObject({ ok: false, ...counts });
});

test("the time to a confirm counts from when the send was due", async () => {
  // With one unconfirmed, the tenth send is due after 9 ms and confirmed after 500.
  const output = await runOnMock("--dest q --durable --count 10 --window 1 --rate 1000", { MOCK_CONFIRM_MS: "50" });

  expect(output.confirm_p99_us).toBeGreaterThan(450_000);
  expect(output.confirm_p99_us).toBeGreaterThan(output.confirm_p50_us);
});

test("sends that are not confirmed have no time to a confirm", async () => {
  expect(await runOnMock("--dest q --count 10")).toMatchObject({ ok: true, confirm_p50_us: null });
});

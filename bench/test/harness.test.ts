import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";

const checkout = mkdtempSync(join(tmpdir(), "bench-mock-"));
const meddling = join(checkout, "meddling");
const report = join(checkout, "report.json");
const ON_MOCK = ["--baseline", checkout, "--broker", "baseline", "--protocol", "stomp", "--row", "durable-100"];
const BRIEFLY = ["--repeat", "1", "--seconds", "0.3", "--warmup", "0", "--timeout", "2"];

beforeAll(() => {
  execFileSync("npm", ["run", "--silent", "bench", "--", "--list"]);
  cpSync(new URL("mock-broker.js", import.meta.url), join(checkout, "dist/cli/main.js"));
  cpSync(new URL("meddling-broker.js", import.meta.url), join(meddling, "dist/cli/main.js"));
  for (const folder of [checkout, meddling]) {
    writeFileSync(join(folder, "package.json"), JSON.stringify({ version: "0.0.0", type: "module" }));
  }
});

afterAll(() => rmSync(checkout, { recursive: true }));

function bench(args, fault = "") {
  const env = { ...process.env, MOCK_FAULT: fault, MOCK_REPORT: report, MOCK_DIST: resolve("dist") };
  const child = spawn(process.execPath, [".cache/bench/js/main.js", ...args], { env });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) {
    child[name].on("data", (chunk) => {
      output[name] += chunk;
    });
  }
  return { child, output, ended: once(child, "close").then(([status]) => ({ status, ...output })) };
}

const mock = () => JSON.parse(readFileSync(report, "utf8"));

function stateOf(pid) {
  const path = `/proc/${pid}/status`;
  return existsSync(path) ? /State:\s*(\w)/.exec(readFileSync(path, "utf8"))[1] : "gone";
}

const brokerEnds = () => vi.waitFor(() => expect(["gone", "Z"]).toContain(stateOf(mock().pid)), 10_000);

async function expectNothingLeft() {
  await brokerEnds();
  expect(existsSync(dirname(dirname(mock().data)))).toBe(false);
}

test("a broker that delivers everything passes, and leaves nothing behind", async () => {
  const { status, stdout } = await bench([...ON_MOCK, ...BRIEFLY, "--seconds", "1", "--json"]).ended;

  expect(status).toBe(0);
  expect(JSON.parse(stdout).cells[0].figures.rate).toBeGreaterThan(0);
  await expectNothingLeft();
});

const FAULTS = [
  ["lose", "lost: 1"],
  ["duplicate", "duplicates: 1"],
  ["damage", "unexpected: 1"],
  ["reorder", "out_of_order: 1"],
];

test.each(FAULTS)("the benchmark fails if a broker should %s one message", async (fault, complaint) => {
  const { status, stdout } = await bench([...ON_MOCK, ...BRIEFLY], fault).ended;

  expect(status).toBe(1);
  expect(stdout).toContain(complaint);
  await expectNothingLeft();
});

test("a loss during the warm-up fails the benchmark too", async () => {
  const { status, stderr } = await bench([...ON_MOCK, ...BRIEFLY, "--warmup", "0.5", "--seconds", "600"], "lose").ended;

  expect(status).toBe(1);
  expect(stderr).toContain("lost: 1");
});

test("a broker that crashes fails the benchmark", async () => {
  const { status, stderr } = await bench([...ON_MOCK, ...BRIEFLY], "crash").ended;

  expect(status).toBe(1);
  expect(stderr).toContain("Baseline stopped by itself (3)");
  await expectNothingLeft();
});

test("a broker that ignores a schedule has its messages counted as early", async () => {
  const { stdout } = await bench([...ON_MOCK, ...BRIEFLY, "--row", "scheduled", "--seconds", "1", "--json"]).ended;

  expect(JSON.parse(stdout).cells.find(({ row }) => row === "scheduled").figures.early).toBeGreaterThan(0);
});

test("a broker is frozen during another's turn, and Ctrl-C still ends it", async () => {
  const { child, output, ended } = bench([...ON_MOCK, "--broker", "posthorn", "--warmup", "600"]);
  try {
    await vi.waitFor(() => expect(output.stderr).toContain("Warming up Posthorn"), 50_000);
    await vi.waitFor(() => expect(stateOf(mock().pid)).toBe("T"));
  } finally {
    child.kill("SIGINT");
  }

  expect((await ended).status).toBe(130);
  await expectNothingLeft();
});

test("the store's rows run to their ends at a small scale", async () => {
  const rows = "backlog-1m,unread,large-message,many-queues,pages";
  const { status, stdout, stderr } = await bench(["--row", rows, "--scale", "0.003", "--json"]).ended;

  expect(status, stderr).toBe(0);
  expect(JSON.parse(stdout).cells.map(({ figures }) => figures)).toMatchObject([
    { messages: 3000, drainRatio: expect.any(Number) },
    { trafficMB: 6, diskMB: expect.any(Number) },
    { sizeMiB: 25, otherP99Ms: expect.any(Number) },
    { queues: 300, descriptors: expect.any(Number) },
    { messages: 3000, queues: 300, searchMs: expect.any(Number) },
  ]);
}, 120_000);

test("the MQTT cases run to their ends at a small scale", async () => {
  const rows = "idle-mqtt,idle-subscribers,unrelated-plain,unrelated-wildcard";
  const { status, stdout, stderr } = await bench(["--row", rows, "--scale", "0.01", "--json"]).ended;

  expect(status, stderr).toBe(0);
  expect(JSON.parse(stdout).cells.map(({ figures }) => figures)).toMatchObject([
    { connections: 100, subscriptions: 0, residentMB: expect.any(Number) },
    { connections: 100, subscriptions: 100 },
    { subscriptions: 1000, manyTopicsRatio: expect.any(Number) },
    { subscriptions: 1000, oneTopicRatio: expect.any(Number) },
  ]);
}, 120_000);

test("the rows of Node libraries run to their ends on Posthorn", async () => {
  const rows = "jobs,jobs-bulk,client-send";
  const { status, stdout, stderr } = await bench(["--row", rows, ...BRIEFLY, "--timeout", "10", "--json"]).ended;

  expect(status, stderr).toBe(0);
  expect(JSON.parse(stdout).cells).toMatchObject([
    { row: "jobs", protocol: "client", figures: { processRate: expect.any(Number) } },
    { row: "jobs-bulk", protocol: "client" },
    { row: "client-send", protocol: "client" },
    { row: "client-send", protocol: "rhea", figures: { rate: expect.any(Number) } },
  ]);
}, 120_000);

describe("the JMS driver", () => {
  beforeAll(() => {
    execFileSync("npm", ["run", "--silent", "build"]);
  });

  test("runs its rows to their ends", async () => {
    const rows = ["jms-1", "jms-32", "jms-transactions", "jms-transient"];
    const { status, stdout, stderr } = await bench([
      "--broker",
      "posthorn",
      "--row",
      rows.join(),
      ...BRIEFLY,
      "--timeout",
      "10",
      "--json",
    ]).ended;

    expect(status, stderr).toBe(0);
    expect(JSON.parse(stdout).cells).toMatchObject(rows.map((row) => ({ row, protocol: "openwire" })));
  }, 120_000);

  test("sends ahead of its confirms at a fixed rate, and to a topic", async () => {
    const onOpenWire = ["--broker", "posthorn", "--protocol", "openwire", "--row", "durable-latency,fan-out"];
    const timing = [...BRIEFLY, "--seconds", "2", "--timeout", "10"];
    const { status, stdout, stderr } = await bench([...onOpenWire, ...timing, "--json"]).ended;

    expect(status, stderr).toBe(0);
    const [paced, topic] = JSON.parse(stdout).cells.map(({ figures }) => figures);
    expect(paced.confirmP50Ms).toBeGreaterThan(0);
    // It may catch up on its lead-in, but is never ahead of the rate.
    expect(paced.rate).toBeLessThan(1500);
    expect(topic.rate).toBeGreaterThan(0);
    expect(topic.confirmP50Ms).toBeUndefined();
  }, 120_000);

  test.each(FAULTS)("fails if a broker should %s one message", async (fault, complaint) => {
    const args = ["--baseline", meddling, "--broker", "baseline", "--row", "jms-1", ...BRIEFLY];
    const { status, stdout } = await bench(args, fault).ended;

    expect(status).toBe(1);
    expect(stdout).toContain(complaint);
  });
});

test("an unknown row is refused with the known ones", async () => {
  const { status, stderr } = await bench(["--row", "durable"]).ended;

  expect(status).toBe(2);
  expect(stderr).toMatch(/no row "durable".*durable-100/);
});

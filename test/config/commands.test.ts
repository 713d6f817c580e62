import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { get, post } from "../admin/support.ts";
import { runProgram, scratchDirectory, spawnBroker } from "../support/index.ts";

test("check, plan, apply, show and SIGHUP work on a file, under the flags of the start", async () => {
  using scratch = scratchDirectory();
  const [own, other] = ["posthorn.yaml", "other.yaml"].map((name) => join(scratch.path, name));
  writeFileSync(own, "name: written\nqueues: { q: {} }");
  writeFileSync(other, "name: other\ncompressLargeBodies: true\nqueues:\n  q:\n    ttl: $".concat("{TTL}"));
  await using broker = await spawnBroker({ args: ["--config", own, "--name", "flagged"] });
  const config = (...args) => runProgram(["config", ...args], { env: { POSTHORN_URL: broker.url, TTL: "1h" } });
  const ttl = async () => (await get(broker, "queues/q")).policy.ttl;
  await post(broker, "queues/q/messages");

  expect((await config("plan", other)).stdout).toBe(`Changes:
  + queues.q.ttl: 3600000

Not applied: these need a restart:
  ~ compressLargeBodies: false -> true

Waiting messages:
  "queue:q": ttl dead-letters 1 message unless consumed within 3600 s.
`);
  expect((await config("apply", other)).status).toBe(0);
  expect((await config("show")).stdout).toMatch(/name: flagged[\s\S]*ttl: 3600000/);

  writeFileSync(own, "queues:\n  q: { ttl: soon }");
  expect(await config("check", own)).toMatchObject({ status: 2, stderr: expect.stringContaining("posthorn.yaml:2:") });
  process.kill(broker.pid, "SIGHUP");
  await vi.waitFor(() => expect(broker.stderr()).toMatch(/cannot be reloaded.*posthorn.yaml:2:/), 10_000);
  expect(await ttl()).toBe(3_600_000);

  writeFileSync(own, "queues:\n  q: { ttl: 2h }");
  process.kill(broker.pid, "SIGHUP");
  await vi.waitFor(() => expect(broker.stderr()).toContain("has been reloaded"), 10_000);
  expect(await ttl()).toBe(7_200_000);
  const audited = broker.stderr().match(/Audit.*signal.*config.reload.*/g);
  expect(audited).toEqual([expect.stringContaining("INVALID_CONFIG"), expect.stringContaining("done")]);
  expect(broker.stderr()).not.toContain("needs a restart");
}, 60_000);

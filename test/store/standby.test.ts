import { expect, onTestFinished, test, vi } from "vitest";
import { connect } from "../../src/client/index.ts";
import { startBroker } from "../../src/index.ts";
import { launch, spawnBroker } from "../support/program.ts";

test("a standby on a shared directory takes over from a broker that is killed", async () => {
  await using active = await spawnBroker();
  await using sender = await connect(active.url, { reconnect: false });
  await sender.queue("orders").send("confirmed");

  const { child, output } = launch(["start", "--standby", "--data", active.data, "--port", "0"], {});
  onTestFinished(() => child.kill("SIGKILL"));
  await vi.waitFor(() => expect(output.stderr).toContain("The broker is a standby"), 20_000);
  expect(output.stderr).not.toContain("ready on");

  await active.kill("SIGKILL");
  const [url] = await vi.waitUntil(() => /amqp:\/\/\S+(?=\n)/.exec(output.stderr), 20_000);
  await using receiver = await connect(url, { reconnect: false });
  expect((await receiver.queue("orders").receive({ timeout: "10s" })).body).toBe("confirmed");
}, 60_000);

test("a standby is not ready, turns clients away, and can give up its wait", async () => {
  await using active = await spawnBroker();
  await using probe = await startBroker({ store: "memory", listen: [{ port: 0 }] });
  await probe.close();
  const { port, url } = probe;
  const waiting = new AbortController();
  const standby = startBroker({ data: active.data, standby: true, listen: [{ port }] }, { signal: waiting.signal });

  await vi.waitFor(async () => {
    const response = await fetch(`http://127.0.0.1:${port}/health/ready`);
    expect([response.status, await response.text()]).toEqual([503, expect.stringContaining("standby")]);
  }, 10_000);
  await using client = await connect([url, active.url]);
  await client.queue("orders").send("to the second address");
  expect(await client.admin.queues.inspect({ name: "orders" })).toMatchObject({ ready: 1 });

  waiting.abort(new Error("No longer wanted"));
  await expect(standby).rejects.toThrow("No longer wanted");
}, 30_000);

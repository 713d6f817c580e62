import { readdirSync } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { connect } from "../../src/client/index.ts";
import { spawnBroker } from "../support/index.ts";
import { RawClient } from "../support/raw-client.ts";

const MAX_OPEN_FILES = 200;
const LOGIN = "CONNECT\naccept-version:1.2\nhost:/\n\n\0";

async function tryToLogIn(port: number) {
  const client = await RawClient.connect(port);
  onTestFinished(() => client[Symbol.dispose]());
  return client.ask(LOGIN, "CONNECTED").then(
    () => client,
    () => undefined,
  );
}

// Only Linux tells a process its limit.
test.runIf(process.platform === "linux")(
  "connections beyond the limit on open files are refused, while the store and other clients carry on",
  async () => {
    await using broker = await spawnBroker({ maxOpenFiles: MAX_OPEN_FILES });
    await using early = await connect(broker.url);
    const tried = await Promise.all(Array.from({ length: 300 }, () => tryToLogIn(broker.port)));
    const admitted = tried.filter((client) => client !== undefined);
    expect(admitted.length).toBeGreaterThan(MAX_OPEN_FILES / 2);
    expect(admitted.length).toBeLessThan(MAX_OPEN_FILES - 64);

    const queue = early.queue("orders");
    const body = "x".repeat(200_000);
    await Promise.all(Array.from({ length: 200 }, () => queue.send(body)));
    expect(readdirSync(broker.data)).toContain("journal-0000000002.log");
    expect((await queue.receive()).body).toBe(body);
    expect(broker.stderr().match(/limit on open files/g)).toHaveLength(10);

    admitted[0][Symbol.dispose]();
    await vi.waitUntil(() => tryToLogIn(broker.port), { timeout: 5000 });
  },
);

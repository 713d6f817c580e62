import { execFile } from "node:child_process";
import { randomInt } from "node:crypto";
import { availableParallelism } from "node:os";
import { promisify } from "node:util";
import { afterAll, beforeAll } from "vitest";
import { scratchDirectory } from "../../test/support/index.ts";

/** Runs another broker for the tests of one file. It refuses to start on a port that is taken. */
export function usePeer(name) {
  const directory = scratchDirectory();
  const basePort = String(22_000 + 10 * randomInt(900));
  const env = {
    ...process.env,
    PEERS_RUN: directory.path,
    PEERS_KEEP: "1",
    PEERS_CPUS: `0-${availableParallelism() - 1}`,
  };
  const run = async (command) =>
    (await promisify(execFile)("bash", ["bench/peers", command, name, basePort], { env })).stdout;
  const peer = {
    ports: {},
    start: async () => Object.assign(peer.ports, JSON.parse(await run("start")).ports),
    stop: () => run("stop"),
  };
  beforeAll(async () => void (await peer.start()));
  afterAll(async () => {
    await peer.stop();
    directory[Symbol.dispose]();
  });
  return peer;
}

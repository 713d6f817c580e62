import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { Benchmark } from "../run/benchmark.ts";

const SERVER = `require("net").createServer((s) => s.on("error", () => {}).write("!")).listen(process.argv[1], "127.0.0.1")`;
const SAMPLE = { sample: { rate: 5 } };

/** Gives a peer three rounds of two rows. `runs` says how each run ends, and those past its end go well. */
async function cellsAfter(runs, program = SERVER) {
  const directory = mkdtempSync(join(tmpdir(), "bench-peer-"));
  const children = [];
  onTestFinished(() => {
    for (const child of children) child.kill("SIGKILL");
    rmSync(directory, { recursive: true });
  });
  const workspace = {
    directory,
    cores: {},
    spawn: (_cores, [command, ...args], stdio) => children[children.push(spawn(command, args, { stdio })) - 1],
    signal: (child, signal) => child.kill(signal),
  };
  const route = { protocol: "stomp" };
  const setup = { id: "peer", title: "Peer", routes: [route] };
  const prepare = (_folder, port) => ({ command: [process.execPath, "-e", program, `${port}`], port: () => port });
  const broker = { ...setup, setups: [setup], prepare };
  const rows = ["first", "second"].map((id) => ({ kind: "load", id, options: [] }));
  const plan = { rows, brokers: [broker], trials: rows.map((row) => ({ row, broker, setup, route })) };
  const loadgen = { run: async () => (runs.shift() ?? (() => SAMPLE))(children.at(-1)) };
  const cells = [];
  const log = { results: { versions: {} }, add: (cell) => cells[cells.push(cell) - 1], save() {}, finish() {} };

  await new Benchmark(plan, { repeat: 3, warmup: 0 }, workspace, loadgen, log).run();
  return cells.map(({ samples, lapses, failure }) => ({ rates: samples.map(({ rate }) => rate), lapses, failure }));
}

const loses = () => ({ failure: "lost: 1" });

test("a peer's failed run is noted, and its others count", async () => {
  expect(await cellsAfter([loses])).toEqual([{ rates: [5, 5], lapses: ["lost: 1"] }, { rates: [5, 5, 5] }]);
});

test("a peer that dies has no figure in that row, and is started again for the next", async () => {
  const dies = async (child) => {
    child.kill("SIGKILL");
    await once(child, "exit");
    return loses();
  };

  expect(await cellsAfter([dies])).toMatchObject([
    { rates: [], failure: "Peer stopped by itself (SIGKILL)" },
    { rates: [5, 5, 5], failure: undefined },
  ]);
});

test("a peer that cannot start does not end the benchmark", async () => {
  const failed = { rates: [], failure: "Peer stopped by itself (3)" };

  expect(await cellsAfter([], "process.exit(3)")).toMatchObject([failed, failed]);
});

test("a run with no delivery is made again, and does not count as a rate of 0", async () => {
  expect((await cellsAfter([() => ({ sample: { rate: 0 } })]))[0].rates).toEqual([5, 5, 5]);
});

import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { createHash, type Hash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { constants, readdirSync, statfsSync } from "node:fs";
import { open, rm } from "node:fs/promises";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { peakResidentMB } from "../run/machine.ts";
import { BenchError, progress } from "../run/tools.ts";
import type { Case, Scene } from "./scene.ts";

const MIB = 2 ** 20;
const FULL_MIB = 8192;
const SHORT_DISK_MIB = 2048;
const PROBE_INTERVAL_MS = 5;
const WATCH_INTERVAL_MS = 50;
const REMOVAL_DEADLINE_MS = 60_000;

/** Random, and no two pieces alike, so that one that is repeated or misplaced changes the hash. */
function* pieces(count: number, hash: Hash): Generator<Buffer> {
  const noise = randomBytes(MIB);
  for (let index = 0; index < count; index++) {
    const piece = Buffer.from(noise);
    piece.writeUInt32BE(index);
    hash.update(piece);
    yield piece;
  }
}

/** Runs `posthorn` with these arguments, feeding or reading it with `transfer`. */
async function runCommand(
  scene: Scene,
  args: readonly string[],
  transfer: (child: ChildProcessWithoutNullStreams, moved: () => void) => Promise<void>,
): Promise<{ seconds: number; peakMB: number }> {
  const { workspace, timeoutSeconds } = scene.tools;
  const program = scene.instance.launch.command.slice(0, 2);
  const command = [...program, ...args, "--url", `amqp://127.0.0.1:${scene.port}`];
  const startedAt = performance.now();
  const child = workspace.spawn(workspace.cores.generator, command, "pipe") as ChildProcessWithoutNullStreams;
  let peakMB = 0;
  const watch = setInterval(() => {
    if (child.pid && child.exitCode === null && child.signalCode === null) {
      peakMB = Math.max(peakMB, peakResidentMB(child.pid));
    }
  }, WATCH_INTERVAL_MS);
  const stall = setTimeout(() => workspace.signal(child, "SIGKILL"), timeoutSeconds * 1000);
  // A broken pipe is explained by the command's own complaint, and a short transfer by the hashes.
  const transferred = transfer(child, () => stall.refresh()).catch(() => {});
  const [complaint] = await Promise.all([text(child.stderr), once(child, "close"), transferred]);
  clearInterval(watch);
  clearTimeout(stall);
  if (child.exitCode !== 0) {
    throw new BenchError(`posthorn ${args[0]} ended with ${child.exitCode ?? child.signalCode}. ${complaint.trim()}`);
  }
  return { seconds: (performance.now() - startedAt) / 1000, peakMB };
}

/** Giving the space back is part of what another client has to live through. */
async function untilBodyIsRemoved(scene: Scene): Promise<void> {
  const deadline = performance.now() + REMOVAL_DEADLINE_MS;
  while (readdirSync(scene.dataDirectory).some((name) => name.startsWith("blob-"))) {
    if (performance.now() > deadline) throw new BenchError("The large body's file stayed after it was acknowledged");
    await sleep(WATCH_INTERVAL_MS);
  }
}

async function sendAndReceive(scene: Scene, sizeMiB: number) {
  const [hashIn, hashOut] = [createHash("sha256"), createHash("sha256")];
  const send = await runCommand(scene, ["send", "large", "--raw"], (child, moved) =>
    pipeline(pieces(sizeMiB, hashIn), child.stdin.on("drain", moved)),
  );
  progress(`Sent ${sizeMiB} MiB`);
  const receive = await runCommand(scene, ["receive", "large", "--count", "1", "--raw"], async (child, moved) => {
    for await (const piece of child.stdout) {
      hashOut.update(piece);
      moved();
    }
  });
  const [sent, received] = [hashIn.digest("hex"), hashOut.digest("hex")];
  if (sent !== received) throw new BenchError(`SHA-256 ${sent} went in, and ${received} came out`);
  progress(`SHA-256 in and out: ${sent}`);
  await untilBodyIsRemoved(scene);
  return {
    sendSeconds: send.seconds,
    receiveSeconds: receive.seconds,
    commandPeakMB: Math.max(send.peakMB, receive.peakMB),
  };
}

/** It does not wait for one probe before the next, so a stall counts for all of its length. */
async function p99MsUntil(end: Promise<unknown>, probe: () => Promise<unknown>): Promise<number | undefined> {
  const waits: Promise<number>[] = [];
  const timed = async (startedAt: number) => probe().then(() => performance.now() - startedAt);
  const ended = Promise.allSettled([end]);
  do {
    const wait = timed(performance.now());
    // Reported with the rest, below.
    wait.catch(() => {});
    waits.push(wait);
  } while (!(await Promise.race([sleep(PROBE_INTERVAL_MS), ended])));
  const ascending = (await Promise.all(waits)).sort((a, b) => a - b);
  return ascending[Math.ceil(ascending.length * 0.99) - 1];
}

async function confirmP99MsUntil(end: Promise<unknown>, scene: Scene): Promise<number | undefined> {
  const client = await scene.connect();
  return p99MsUntil(end, () => client.send("other")).finally(() => client.close());
}

/** The same without the broker: no confirm can be quicker than the disk's own sync. */
async function diskP99MsUntil(end: Promise<unknown>, scene: Scene): Promise<number | undefined> {
  const path = `${scene.dataDirectory}.probe`;
  const file = await open(path, constants.O_WRONLY | constants.O_CREAT | constants.O_DSYNC);
  const sector = Buffer.alloc(512);
  try {
    return await p99MsUntil(end, () => file.write(sector, 0, sector.length, 0));
  } finally {
    await file.close();
    await rm(path);
  }
}

export const LARGE_MESSAGE: Case = {
  settings: { limits: { messageSize: "16GiB" } },
  async run(scene) {
    const { bavail, bsize } = statfsSync(scene.dataDirectory);
    // With room to spare, since one queue may not take the whole disk.
    const fits = (bavail * bsize) / MIB > 3 * scene.scaled(FULL_MIB);
    const sizeMiB = scene.scaled(fits ? FULL_MIB : SHORT_DISK_MIB);
    const transfer = sendAndReceive(scene, sizeMiB);
    const probes = [confirmP99MsUntil(transfer, scene), diskP99MsUntil(transfer, scene)] as const;
    const [figures, otherP99Ms, diskP99Ms] = await Promise.all([transfer, ...probes]);
    return { sizeMiB, ...figures, peakMB: scene.peakMB, otherP99Ms, diskP99Ms };
  },
};

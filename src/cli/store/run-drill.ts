import { randomInt } from "node:crypto";
import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { DEFAULT_DATA } from "../../config/defaults.ts";
import { startConfig } from "../../config/start-config.ts";
import { type DrillResult, runDrill } from "../../drill/drill.ts";
import { measureSyncTime, type SyncTime } from "../../drill/sync-time.ts";
import { BrokerError } from "../../message/errors.ts";
import { isSystemError } from "../../store/disk/disk-errors.ts";
import { NodeDisk } from "../../store/disk/node-disk.ts";

const PROGRESS_EVERY_MS = 2000;
const IMPLAUSIBLE =
  "That is too fast for a write to have reached a disk. Unless this one has a cache that is protected against " +
  "power loss, its syncs are being ignored (as by tmpfs, or a virtual disk that caches writes), and a power cut " +
  "can lose confirmed messages.";

interface Flags {
  readonly seed?: number;
  readonly crashes: number;
  readonly data?: string;
  readonly config?: string;
  readonly json?: boolean;
}

type DiskReport = SyncTime & { readonly directory: string };

export async function drill(flags: Flags): Promise<void> {
  const { crashes, seed = randomInt(2 ** 32) } = flags;
  const { config } = await startConfig({ data: flags.data, config: flags.config });
  const disk = await timeDisk(config.data ?? DEFAULT_DATA);
  console.error(`Starting the simulation from seed ${seed}`);
  const result = await runDrill({ seed, crashes, onProgress: progressPrinter(crashes) });

  console.log(flags.json ? asJson(result, disk) : asText(result, disk));
  if (disk.isImplausible) console.error(`warning: A sync adds less than 0.1 ms here. ${IMPLAUSIBLE}`);
  if (result.failure === undefined) return;
  const { seed: failedSeed, problem, replay } = result.failure;
  const advice = `This is a fault in Posthorn, not in your disk. Please report it with this command: ${replay}`;
  throw new BrokerError("INTERNAL", `The drill failed at seed ${failedSeed}: ${problem}\n${advice}`);
}

/** A data directory that does not exist yet would be on the disk of the nearest one that does. */
async function timeDisk(data: string): Promise<DiskReport> {
  let directory = resolve(data);
  while (!existsSync(directory) && dirname(directory) !== directory) directory = dirname(directory);
  try {
    return { directory, ...(await measureSyncTime(new NodeDisk(directory))) };
  } catch (error) {
    if (!isSystemError(error)) throw error;
    const remedy = "Give --data a directory that this user may write to.";
    throw new BrokerError("STORE_FAILED", `Syncs cannot be timed in ${directory} (${error.message}). ${remedy}`);
  }
}

function progressPrinter(total: number): (crashes: number) => void {
  let printedAt = performance.now();
  return (crashes) => {
    if (performance.now() - printedAt < PROGRESS_EVERY_MS) return;
    printedAt = performance.now();
    console.error(`${count(crashes)} of ${count(total)} crashes`);
  };
}

function asJson({ firstSeed, lastSeed, tally, failure }: DrillResult, disk: DiskReport): string {
  const simulation = { firstSeed, lastSeed, ...tally, crashes: tally.crashes, failure };
  return JSON.stringify({ passed: failure === undefined, simulation, disk }, undefined, 2);
}

function asText({ firstSeed, lastSeed, tally, failure }: DrillResult, disk: DiskReport): string {
  const crashKinds = `${count(tally.powerCuts)} by power cut, ${count(tally.kills)} by kill`;
  const syncTimes = `${disk.medianMs.toFixed(2)} ms (median of ${disk.samples}; slowest ${disk.slowestMs.toFixed(2)} ms)`;
  return [
    `Seeds            ${firstSeed} to ${lastSeed}`,
    `Crashes          ${count(tally.crashes)} (${crashKinds}; ${count(tally.duringRecovery)} during recovery)`,
    `Disk faults      ${count(tally.diskFailures)} by a failed write or sync, ${count(tally.fullDisks)} by filling up`,
    `Confirmed sends  ${count(tally.confirmedSends)}`,
    `Simulation       ${failure ? `FAILED at seed ${failure.seed}` : "passed: every message is accounted for"}`,
    `Real sync time   ${syncTimes} in ${disk.directory}`,
  ].join("\n");
}

function count(value: number): string {
  return value.toLocaleString("en-US");
}

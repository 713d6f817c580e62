import { createHash, randomBytes } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { scratchDirectory, startTestBroker } from "../../support/index.ts";
import { blobsIn } from "../../support/large-bodies.ts";

export const MiB = 2 ** 20;
export const BYTES = randomBytes(6 * MiB + 11);
export const TEXT = "Grüße, 世界 📯!".repeat(450_000);

/** For what no event tells of, such as the deletion of a file. */
export const eventually = (look: () => unknown) => expect.poll(look, { timeout: 20_000 });

export async function hashOfStream(stream) {
  const digest = createHash("sha256");
  for await (const piece of stream) digest.update(piece);
  return digest.digest("hex");
}

/** A broker on a directory of its own, and both go when the test ends. */
export async function startOnFiles(config = {}) {
  const scratch = scratchDirectory();
  const start = () => startTestBroker({ ...config, data: scratch.path });
  const bodyFiles = () => blobsIn(scratch.path);
  const rig = {
    broker: await start(),
    bodyFiles,
    async restart() {
      await rig.broker.close();
      rig.broker = await start();
    },
    damageBody() {
      const path = join(scratch.path, bodyFiles()[0]);
      const bytes = readFileSync(path);
      bytes[bytes.length - MiB / 2] ^= 1;
      writeFileSync(path, bytes);
    },
  };
  onTestFinished(async () => {
    await rig.broker.close();
    scratch[Symbol.dispose]();
  });
  return rig;
}
